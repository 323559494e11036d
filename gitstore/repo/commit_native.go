package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

func (p *commitPlan) commitNatively(ctx context.Context) (ID, error) {
	r := p.repo
	staged, err := p.writeBlobs()
	if err != nil {
		return "", err
	}
	id, err := p.writeCommit(staged)
	if err != nil {
		return "", err
	}
	unlockHead, err := lock(ctx, under(r.gitDir, "HEAD"))
	if err != nil {
		return "", err
	}
	defer unlockHead()
	ref, _, err := r.followRef("HEAD")
	if err != nil {
		return "", err
	}
	refPath := under(r.refDir(ref), ref)
	if ref != "HEAD" {
		unlockRef, err := lock(ctx, refPath)
		if err != nil {
			return "", err
		}
		defer unlockRef()
	}
	if head, err := r.Head(); err != nil || head != p.head {
		return "", cmp.Or(err, errBusy)
	}
	// The index goes first: whoever sees the new HEAD must see the new index.
	if err := replaceFile(r.indexPath, 0o666, p.indexWith(staged).encode); err != nil {
		return "", err
	}
	err = p.writeReflogs(ref, id)
	if err == nil {
		err = replaceBytes(refPath, 0o666, []byte(id+"\n"))
	}
	if err != nil {
		return "", errors.Join(err, replaceFile(r.indexPath, 0o666, p.indexWith(nil).encode))
	}
	return id, nil
}

// writeBlobs returns the files' new index entries. A deleted file's has no id.
func (p *commitPlan) writeBlobs() ([]indexEntry, error) {
	var staged []indexEntry
	for _, path := range p.deleted {
		staged = append(staged, indexEntry{path: path})
	}
	for _, f := range p.found {
		if p.isSkipped(f) {
			staged = append(staged, *f.entry)
			continue
		}
		e, err := p.writeBlob(f)
		if err != nil {
			return nil, err
		}
		staged = append(staged, e)
	}
	return staged, nil
}

func (p *commitPlan) writeBlob(f diskFile) (e indexEntry, err error) {
	e = indexEntry{path: f.path, stat: f.stat}
	e.stat.mode = p.modeOf(f)
	e.id, _, err = p.hashFile(f)
	if err != nil {
		return e, err
	}
	file, err := p.openFile(f)
	if err != nil {
		return e, err
	}
	defer file.Close()
	if int64(e.stat.size) != file.size {
		e.stat.size = 0 // it changed since it was found; this makes git look at its content
	}
	return e, openObjectFolder(p.repo.objects.dir).write(e.id, plumbing.BlobObject, file)
}

func byPath(a, b indexEntry) int { return strings.Compare(a.path, b.path) }

// writeTrees stores the trees that differ once HEAD has the staged entries, and returns the top one.
func (p *commitPlan) writeTrees(staged []indexEntry) (ID, error) {
	before, err := p.repo.treesAt(p.head)
	if err != nil {
		return "", err
	}
	files, err := before.files(roots{""}, Selection{})
	entries := make([]indexEntry, len(files))
	for i, f := range files {
		entries[i] = indexEntry{path: f.Path, id: f.Blob, stat: fileStat{mode: f.Mode}}
	}
	after := p.repo.treesOf(withStaged(entries, staged))
	for id, tree := range after.known.Range {
		if _, isStored := before.known.Load(id); !isStored && err == nil {
			_, err = p.repo.saveTree(tree.([]treeEntry))
		}
	}
	if after.top == "" && err == nil {
		return p.repo.saveTree(nil)
	}
	return after.top, err
}

func (p *commitPlan) writeCommit(staged []indexEntry) (ID, error) {
	tree, err := p.writeTrees(staged)
	if err != nil {
		return "", err
	}
	commit := object.Commit{
		Author:    object.Signature(p.author),
		Committer: object.Signature(p.committer),
		Message:   p.Message,
		TreeHash:  tree.hash(),
	}
	if p.head != "" {
		commit.ParentHashes = []plumbing.Hash{p.head.hash()}
	}
	return p.repo.objects.save(commit.Encode)
}

// withStaged returns entries with the staged ones in place of those they displace.
func withStaged(entries, staged []indexEntry) (next []indexEntry) {
	displaced := map[string]bool{}
	for _, e := range staged {
		displaced[e.path] = true
		if e.id == "" {
			continue
		}
		next = append(next, e)
		for dir := path.Dir(e.path); dir != "."; dir = path.Dir(dir) {
			displaced[dir] = true // a file there has become a folder
		}
	}
	for _, e := range entries {
		if !displaced[e.path] {
			next = append(next, e)
		}
	}
	slices.SortFunc(next, byPath)
	return next
}

func (p *commitPlan) indexWith(staged []indexEntry) *index {
	entries := slices.Clone(p.index.entries)
	for i := range entries {
		// Git distrusts an entry that is as new as the index. In a newer index it needs the mark for "look again".
		if stat := &entries[i].stat; stat.mtime.seconds >= p.index.written.seconds {
			stat.size = 0
		}
	}
	return &index{version: p.index.version, entries: withStaged(entries, staged)}
}

func (p *commitPlan) writeReflogs(ref string, id ID) error {
	subject, _, _ := strings.Cut(p.Message, "\n")
	from, action := p.head, "commit"
	if from == "" {
		from, action = ID(strings.Repeat("0", len(id))), "commit (initial)"
	}
	who, subject := p.committer, strings.Join(strings.Fields(subject), " ")
	line := fmt.Sprintf("%s %s %s <%s> %s\t%s: %s\n", from, id, who.Name, who.Email, who.date(), action, subject)
	for _, name := range slices.Compact([]string{ref, "HEAD"}) {
		log := under(p.repo.refDir(name), "logs/"+name)
		if !p.config.flag("core.logallrefupdates", true) && !exists(log) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(log), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(line)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
