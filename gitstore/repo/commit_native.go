package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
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
	slices.SortFunc(staged, byPath)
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
	return e, p.repo.objects.write(e.id, plumbing.BlobObject, file)
}

func byPath(a, b indexEntry) int { return strings.Compare(a.path, b.path) }

func (p *commitPlan) writeCommit(staged []indexEntry) (ID, error) {
	r := p.repo
	before, err := r.treesAt(p.head)
	if err != nil {
		return "", err
	}
	tree, err := r.graft(before.top, "", staged)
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
		commit.ParentHashes = []plumbing.Hash{plumbing.NewHash(string(p.head))}
	}
	id, err := r.objects.save(commit.Encode)
	return id.hex(), err
}

// graft writes tree with the edits below prefix applied. It returns "" for a subfolder left empty.
func (r *Repo) graft(tree oid, prefix string, edits []indexEntry) (oid, error) {
	old, err := r.tree(tree)
	if err != nil {
		return "", err
	}
	byName := make(map[string]treeEntry, len(old))
	for _, e := range old {
		byName[e.name] = e
	}
	for name, group := range indexChildren(prefix, edits) {
		name, isFolder := strings.CutSuffix(name, "/")
		e := treeEntry{name, group[0].id, group[0].stat.mode}
		sameKind := isFolder == (byName[name].mode == modeFolder)
		if isFolder {
			var base oid
			if sameKind {
				base = byName[name].id
			}
			e.mode = modeFolder
			e.id, err = r.graft(base, prefix+name+"/", group)
			if err != nil {
				return "", err
			}
		}
		if e.id != "" {
			byName[name] = e
		} else if sameKind {
			delete(byName, name)
		}
	}
	if len(byName) == 0 && prefix != "" {
		return "", nil
	}
	var next object.Tree
	for _, e := range slices.SortedFunc(maps.Values(byName), compareEntries) {
		entry := object.TreeEntry{Name: e.name, Mode: filemode.FileMode(e.mode), Hash: e.id.hash()}
		next.Entries = append(next.Entries, entry)
	}
	return r.objects.save(next.Encode)
}

// indexWith returns the index with the staged entries in place of those they displace.
func (p *commitPlan) indexWith(staged []indexEntry) *index {
	next := *p.index
	next.entries = nil
	displaced := map[string]bool{}
	for _, e := range staged {
		displaced[e.path] = true
		if e.id == "" {
			continue
		}
		next.entries = append(next.entries, e)
		for dir := path.Dir(e.path); dir != "."; dir = path.Dir(dir) {
			displaced[dir] = true // a file there has become a folder
		}
	}
	for _, e := range p.index.entries {
		if !displaced[e.path] {
			if p.hidesEdit(&e) {
				e.stat.size = 0
			}
			next.entries = append(next.entries, e)
		}
	}
	slices.SortFunc(next.entries, byPath)
	return &next
}

// hidesEdit reports an entry that git distrusts only for being as new as the
// index, and rightly. In a newer index it would pass for unchanged.
func (p *commitPlan) hidesEdit(e *indexEntry) bool {
	if e.stat.mtime.seconds < p.index.written.seconds || e.stat.mode == ModeSubmodule {
		return false
	}
	f, err := p.inspect(e.path)
	if err != nil || f.stat.mode == modeOther || f.stat.mode == modeFolder || f.stat.size != e.stat.size {
		return err != nil
	}
	id, _, err := p.hashFile(f)
	return err != nil || id != e.id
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
