package repo

import (
	"cmp"
	"strings"
)

// Change is a file that differs. An absent side is "", and the two sides are
// equal when only the mode changed.
type Change struct {
	Path          string
	Before, After ID
}

// Diff lists the files that differ between two commits, sorted by path.
// The commit "" holds nothing.
func (r *Repo) Diff(from, to ID) ([]Change, error) {
	after, err := r.treesAt(to)
	if err != nil {
		return nil, err
	}
	return after.changesSince(from)
}

// Staged lists the files in which the index differs from HEAD, sorted by path.
func (r *Repo) Staged() ([]Change, error) {
	head, err := r.Head()
	if err != nil {
		return nil, err
	}
	return r.StagedSince(head)
}

// StagedSince lists the files in which the index differs from a commit, sorted by path.
func (r *Repo) StagedSince(commit ID) ([]Change, error) {
	staged, err := r.stagedTrees()
	if err != nil {
		return nil, err
	}
	return staged.changesSince(commit)
}

func (t *trees) changesSince(commit ID) (changes []Change, err error) {
	before, err := t.repo.treesAt(commit)
	if err == nil && before.top != t.top {
		err = t.diffFolder("", before.top, t.top, &changes)
	}
	return changes, err
}

func (t *trees) diffFolder(prefix string, before, after ID, changes *[]Change) error {
	olds, err := t.read(before)
	if err != nil {
		return err
	}
	news, err := t.read(after)
	for err == nil && len(olds)+len(news) > 0 {
		order := len(news) - len(olds)
		if len(olds) > 0 && len(news) > 0 {
			order = strings.Compare(olds[0].name, news[0].name)
		}
		var old, now treeEntry
		if order <= 0 {
			old, olds = olds[0], olds[1:]
		}
		if order >= 0 {
			now, news = news[0], news[1:]
		}
		path := prefix + cmp.Or(old.name, now.name)
		switch {
		case old == now:
		case old.mode == modeFolder || now.mode == modeFolder:
			err = t.diffFolder(path, old.id, now.id, changes)
		case now.name != "" && now.id == "":
			err = conflictError(path)
		default:
			*changes = append(*changes, Change{path, old.id, now.id})
		}
	}
	return err
}
