package evidence

import (
	"maps"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
)

// Uncommitted lists the files that a child of commit must take along with the
// working manifest, for its clones to rebuild the units that judges read here.
// Those in lacking cannot be taken: they were changed after they were
// consolidated, or git ignores them.
func (a *Archive) Uncommitted(commit repo.Snapshot) (along, lacking []string, err error) {
	worktree, selection := a.repo.Worktree(), repo.Selection{Roots: []string{a.folder}}
	before, err := commit.Files(selection)
	if err != nil {
		return nil, nil, err
	}
	now, err := worktree.Files(selection)
	if err != nil {
		return nil, nil, err
	}
	changed := setOf(gitstore.Inputs(before).Changed(now))
	present := setOf(namesIn(a.folder, now))
	if len(changed) == 0 || !present[gitstore.EvidenceManifest] { // no commit holds a manifest that git ignores
		return nil, nil, nil
	}
	m, err := a.readManifest()
	if err != nil {
		return nil, nil, err
	}
	working, err := a.readable(worktree, now, nil)
	if err != nil {
		return nil, nil, err
	}
	isInvalid := func(unit *parsed) bool { return unit == nil }
	valid := slices.DeleteFunc(slices.Collect(maps.Values(working.units)), isInvalid)
	committed, err := a.readable(commit, before, valid)
	if err != nil {
		return nil, nil, err
	}

	pending := map[string]bool{}
	for _, change := range working.changes(m, a.folder) {
		pending[change.ID] = true
	}
	for _, change := range committed.changes(m, a.folder) {
		if pending[change.ID] {
			lacking = append(lacking, change.File)
			continue
		}
		along = append(along, change.File)
		entry, _ := m.find(change.ID)
		copies := map[string]string{sourceFile(change.ID): entry.Acquired, conflictFile(change.ID): entry.Conflict}
		for name, hash := range copies {
			if hash != "" || !present[name] {
				along = append(along, a.named(name))
			}
		}
	}
	for _, problem := range committed.problems { // such as a misnamed unit, which has been renamed
		if !present[problem.File[len(a.folder)+1:]] {
			along = append(along, problem.File)
		}
	}
	if len(along) > 0 || changed[a.named(gitstore.EvidenceManifest)] {
		along = append(along, a.named(attributesFile))
	}
	slices.Sort(along)
	return slices.DeleteFunc(slices.Compact(along), func(file string) bool { return !changed[file] }), lacking, nil
}

// readable takes a file that cannot be read for an absent one, which matters only if the manifest names it.
func (a *Archive) readable(files repo.Snapshot, listed []repo.File, known []*parsed) (*contents, error) {
	c, err := a.readContents(files, namesIn(a.folder, listed), known)
	if c.unreadable != nil {
		return c, nil
	}
	return c, err
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
