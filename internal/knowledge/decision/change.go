package decision

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
)

// Scope chooses a change. At most one field is set; with none, the change is
// all that is not yet committed.
type Scope struct {
	// Files are files or folders of the working tree.
	Files []string
	// Base is a revision: the change is what HEAD has added since it left it.
	Base   string
	Staged bool
}

// change is some files, sorted, and their two sides.
type change struct {
	files []string
	// before is nil outside git.
	before, after repo.Snapshot
	// base holds the records in force without the change. It is nil for named
	// files, which are held to the records of the working tree.
	base repo.Snapshot
}

func (c *change) touches(file string) bool { return inSet(c.files, file) }

func (l *Log) changeOf(scope Scope) (*change, error) {
	named := len(scope.Files) > 0
	if named && (scope.Staged || scope.Base != "") || scope.Staged && scope.Base != "" {
		return nil, errors.New("choose one change: files, --base or --staged")
	}
	if l.repo == nil && !named {
		return nil, fmt.Errorf("%w, so there is no change to find; name the files to check", repo.ErrNotRepository)
	}
	c := &change{after: l.files}
	var head repo.ID
	var err error
	if l.repo != nil {
		head, err = l.repo.Head()
		if err != nil {
			return nil, err
		}
		c.before = l.repo.At(head)
	}
	var changes []repo.Change
	switch {
	case named:
		c.files = make([]string, len(scope.Files))
		for i := 0; i < len(c.files) && err == nil; i++ {
			c.files[i], err = l.fromTop(scope.Files[i])
		}
	case scope.Base != "":
		changes, err = c.since(l.repo, scope.Base, head)
	case scope.Staged:
		c.base, c.after = c.before, l.repo.Index()
		changes, err = l.repo.Staged()
	default:
		c.base = c.before
		c.files, err = differing(c.before, c.after)
	}
	for _, changed := range changes {
		c.files = append(c.files, changed.Path)
	}
	c.files = sortedSet(c.files)
	return c, err
}

func (c *change) since(r *repo.Repo, base string, head repo.ID) ([]repo.Change, error) {
	tip, err := r.Resolve(base)
	if err != nil {
		return nil, err
	}
	fork, err := r.MergeBase(tip, head)
	if errors.Is(err, repo.ErrNoMergeBase) && r.Shallow() {
		return nil, fmt.Errorf("%s and HEAD: %w in this shallow clone; run: git fetch --unshallow", base, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s and HEAD: %w", base, err)
	}
	c.base, c.before, c.after = r.At(tip), r.At(fork), r.At(head)
	return r.Diff(fork, head)
}

// differing lists the files that two snapshots do not share, some of them twice.
func differing(a, b repo.Snapshot) (paths []string, err error) {
	unpaired := map[repo.File]bool{}
	for _, side := range []repo.Snapshot{a, b} {
		files, err := side.Files(repo.Selection{Roots: []string{"."}})
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			unpaired[file] = !unpaired[file]
		}
	}
	for file, differs := range unpaired {
		if differs {
			paths = append(paths, file.Path)
		}
	}
	return paths, nil
}

// openFolders replaces each folder among the candidates with its files.
func (c *change) openFolders(candidates []string) (changed bool, err error) {
	var folders []string
	for _, name := range candidates {
		if isDir, _ := c.after.IsDir(name); isDir { // what cannot be read stays listed as that
			folders = append(folders, name)
		}
	}
	if len(folders) == 0 {
		return false, nil
	}
	files := slices.DeleteFunc(c.files, func(name string) bool { return slices.Contains(folders, name) })
	_, err = c.after.Files(repo.Selection{Roots: folders, Keep: func(file string) bool {
		files = append(files, file)
		return false
	}})
	c.files = sortedSet(files)
	return true, err
}

// records gives the corpus as it will be once the change is merged, and the
// accepted records that the change edits or removes, as the base holds them.
func (l *Log) records(ctx context.Context, c *change) (merged corpus, former []*entry, err error) {
	if c.base == nil {
		merged, err = l.read(ctx)
		return merged, nil, err
	}
	ours, errOurs := l.find(c.after)
	theirs, errTheirs := l.find(c.base)
	for _, err := range []error{errOurs, errTheirs} {
		_, missing := errors.AsType[missingFolder](err)
		if err != nil && !missing && !errors.Is(err, ErrNoRecords) {
			return merged, nil, err
		}
	}
	if errOurs != nil && errTheirs != nil {
		return merged, nil, errOurs
	}
	// A change that points at another folder replaces every record.
	replaced := func(file string) bool { return c.touches(file) || ours.dir != "" && ours.dir != theirs.dir }
	changed := slices.DeleteFunc(ours.records, func(file string) bool { return !replaced(file) })
	entries, err := readEntries(ctx, c.after, changed)
	if err != nil {
		return merged, nil, err
	}
	inBase, err := readEntries(ctx, c.base, theirs.records)
	if err != nil {
		return merged, nil, err
	}
	for _, e := range inBase {
		if !replaced(e.path) {
			entries = append(entries, e)
		} else if e.status == Accepted {
			former = append(former, e)
		}
	}
	return newCorpus(entries, ours.strays), former, nil
}
