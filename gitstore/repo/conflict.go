package repo

import (
	"os"
	"slices"
)

// Stage is one of the versions that the index holds of a file in conflict.
type Stage uint32

// Ours is HEAD's, and Theirs that of the commit which is being merged, picked or rebased.
const (
	Ancestor Stage = 1
	Ours     Stage = 2
	Theirs   Stage = 3
)

func (e *indexEntry) stage() Stage { return Stage(e.flags & stageBits >> 12) }

// Conflicts lists the files that the index holds in conflict, in order.
func (r *Repo) Conflicts() ([]string, error) {
	idx, err := r.index()
	if err != nil {
		return nil, err
	}
	var files []string
	for i := range idx.entries {
		if entry := &idx.entries[i]; entry.isConflicted() {
			files = append(files, entry.path)
		}
	}
	return slices.Compact(files), nil
}

// Rebasing reports whether a rebase has stopped part of the way. Unlike Unfinished work, it allows commits.
func (r *Repo) Rebasing() bool {
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply/rebasing"}, func(state string) bool {
		_, err := os.Stat(under(r.gitDir, state))
		return err == nil
	})
}

// IndexAt is the index with each file in conflict as one stage has it.
func (r *Repo) IndexAt(stage Stage) Snapshot {
	return snapshot{r.top, func() (source, error) {
		idx, err := r.index()
		if err != nil {
			return nil, err
		}
		var entries []indexEntry
		for _, entry := range idx.entries {
			if !entry.isConflicted() || entry.stage() == stage {
				entry.flags &^= stageBits
				entries = append(entries, entry)
			}
		}
		t := &trees{repo: r}
		t.top = t.build("", entries)
		return t, nil
	}}
}
