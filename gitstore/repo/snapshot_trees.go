package repo

import (
	"context"
	"encoding/hex"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// Index is what is staged now, without the files that are only intended to be
// added. Selecting a file in conflict is an error.
func (r *Repo) Index() Snapshot {
	return snapshot{r.top, func() (source, error) { return r.stagedTrees() }}
}

// At is what a commit holds. The commit "" holds nothing.
func (r *Repo) At(commit ID) Snapshot {
	return snapshot{r.top, sync.OnceValues(func() (source, error) { return r.treesAt(commit) })}
}

// trees are the folders of a commit, or those that the index would become.
type trees struct {
	repo  *Repo
	top   ID
	known sync.Map // ID to []treeEntry
}

func (r *Repo) treesAt(commit ID) (*trees, error) {
	if commit == "" {
		return &trees{repo: r}, nil
	}
	c, err := graph{repo: r}.read(commit)
	if err != nil {
		return nil, err
	}
	return &trees{repo: r, top: c.tree}, nil
}

func (r *Repo) stagedTrees() (*trees, error) {
	idx, err := r.index()
	if err != nil {
		return nil, err
	}
	return idx.trees(), nil
}

// treesOf makes in memory the trees that index entries would become.
func (r *Repo) treesOf(entries []indexEntry) *trees {
	t := &trees{repo: r}
	t.top = t.build("", entries)
	return t
}

// build makes the tree of the index entries below prefix. It returns "" for an empty one.
func (t *trees) build(prefix string, staged []indexEntry) ID {
	entries := make([]treeEntry, 0, min(len(staged), 32))
	text := make([]byte, 0, 64*cap(entries))
	for name, group := range indexChildren(prefix, staged) {
		first := &group[0]
		e := treeEntry{name, first.id, first.stat.mode}
		switch {
		case strings.HasSuffix(name, "/"):
			e.id, e.mode = t.build(prefix+name, group), modeFolder
			if e.id == "" {
				continue
			}
		case first.flags&intentToAdd != 0:
			continue
		case first.isConflicted():
			e.id = ""
		}
		entries = append(entries, e)
		text = append(strconv.AppendUint(text, uint64(e.mode), 8), ' ')
		text = append(append(text, e.bareName()...), 0)
		text, _ = hex.AppendDecode(text, []byte(e.id)) // an id is hex
	}
	if len(entries) == 0 {
		return ""
	}
	sum := t.repo.format.hash.start(plumbing.TreeObject, int64(len(text)))
	sum.Write(text)
	id := idOfSum(sum)
	t.known.Store(id, entries)
	return id
}

// read returns a tree's entries, which the caller must not change.
func (t *trees) read(id ID) ([]treeEntry, error) {
	if entries, ok := t.known.Load(id); ok {
		return entries.([]treeEntry), nil
	}
	entries, err := t.repo.tree(id)
	if err == nil {
		t.known.Store(id, entries)
	}
	return entries, err
}

func (t *trees) files(roots roots, selection Selection) (files []File, err error) {
	var list func(prefix string, tree ID) error
	list = func(prefix string, tree ID) error {
		entries, err := t.read(tree)
		for _, e := range entries {
			path := prefix + e.bareName()
			switch {
			case err != nil, !roots.include(path, e.mode):
			case e.mode == modeFolder:
				err = list(path+"/", e.id)
			case !selection.keeps(path, e.mode):
			case e.id == "":
				err = conflictError(path)
			default:
				files = append(files, File{path, e.id, e.mode})
			}
		}
		return err
	}
	err = list("", t.top)
	return files, err
}

func (t *trees) find(path string) (treeEntry, error) {
	e := treeEntry{id: t.top, mode: modeFolder}
	for name := range strings.SplitSeq(path, "/") {
		entries, err := t.read(e.id)
		e = findEntry(entries, name)
		switch {
		case err != nil:
			return e, err
		case e.name == "":
			return e, fs.ErrNotExist
		case e.id == "":
			return e, conflictError(path)
		}
	}
	return e, nil
}

func (t *trees) modeAt(path string) (Mode, error) {
	e, err := t.find(path)
	return e.mode, err
}

func (t *trees) idAt(path string) (ID, error) {
	e, err := t.find(path)
	return e.id, err
}

func (t *trees) open(path string) (content, error) {
	id, err := t.idAt(path)
	if err != nil {
		return content{}, err
	}
	return t.repo.objects.openBlob(id)
}

func (t *trees) enter(path string) (source, error) {
	commit, err := t.idAt(path)
	if err != nil {
		return nil, err
	}
	sub, err := t.repo.submodule(path)
	if err != nil {
		return nil, err
	}
	return sub.treesAt(commit)
}

// openFiltered opens a file as a checkout would write it, or gives nil when no
// filter changes it. Git LFS, for one, stores only a pointer.
func (t *trees) openFiltered(path string) (io.ReadCloser, error) {
	c, err := t.repo.config()
	if err != nil || !c.has("filter.", "") {
		return nil, err
	}
	filter, err := t.repo.filterOf(path)
	if err != nil || c.text("filter."+filter+".smudge")+c.text("filter."+filter+".process") == "" {
		return nil, err
	}
	id, err := t.idAt(path)
	return &lazyReader{open: func() (io.ReadCloser, error) {
		text, err := t.repo.git(context.Background(), gitCall{
			because: "a filter (on " + path + ")",
			args:    []string{"cat-file", "--filters", "--path=" + path, string(id)},
		})
		if err != nil {
			return nil, err
		}
		return io.NopCloser(strings.NewReader(text)), nil
	}}, err
}
