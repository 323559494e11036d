package evidence

import (
	"fmt"
	"slices"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/form"
)

// Refresh reads again the sources of the given units, or of all. It changes
// only working files, and none if a source cannot be read.
func (a *Archive) Refresh(ids []string) (done []Acquisition, err error) {
	err = a.changeUnits(func(s *state) error {
		for _, id := range ids {
			if s.sourceOf(id) == "" {
				return fmt.Errorf("no imported unit has the id %q%s: type %s",
					id, form.Suggest(id, s.ids), a.Command("list"))
			}
		}
		var drafts []draft
		var problems []Problem
		for _, id := range s.ids {
			if source := s.sourceOf(id); source != "" && (len(ids) == 0 || slices.Contains(ids, id)) {
				d, faults := a.readDraft(source)
				d.ID = id
				drafts, problems = append(drafts, d), append(problems, faults...)
			}
		}
		if problems != nil {
			return problemsError(problems, "nothing was refreshed: restore the sources, "+
				"correct their paths in the units, or name the others: "+a.Command("refresh", "ID").String())
		}
		for _, d := range drafts {
			outcome, err := a.refresh(s, &d)
			if err != nil {
				return fmt.Errorf("%w\npartly done: type the same command again", err)
			}
			done = append(done, Acquisition{ID: d.ID, Source: d.Support.Source, Outcome: outcome})
		}
		return nil
	})
	return done, err
}

func (a *Archive) refresh(s *state, now *draft) (Outcome, error) {
	unit, was := &s.units[now.ID].Unit, s.acquiredDraft(now.ID)
	// An edit counts as a correction before it is consolidated, too.
	unedited := was != nil && unit.Support != nil && unit.Statement == was.Statement
	saysTheSame := was != nil && was.Statement == now.Statement
	switch {
	case saysTheSame && (!unedited || withNewLabels(*unit, was, now).hash() == unit.hash()):
		return Unchanged, a.keep(s, now)
	case unedited || unit.Statement == now.Statement:
		return Updated, a.take(s, now)
	}
	return InConflict, a.write(conflictFile(now.ID), []byte(now.text))
}

// keep notes that a version of the source was seen, which ends any conflict.
func (a *Archive) keep(s *state, seen *draft) error {
	if s.acquired[seen.ID] != seen.text {
		if err := a.write(sourceFile(seen.ID), []byte(seen.text)); err != nil {
			return err
		}
	}
	if _, open := s.conflicts[seen.ID]; open {
		return disk.Remove(a.onDisk(conflictFile(seen.ID)))
	}
	return nil
}

// withNewLabels follows a source's changes to title, kind and tags, except where someone chose otherwise.
func withNewLabels(unit Unit, was, now *draft) *Unit {
	if was == nil {
		return &unit
	}
	if unit.Title == was.Title {
		unit.Title = now.Title
	}
	if unit.Kind == was.Kind {
		unit.Kind = now.Kind
	}
	tags := slices.DeleteFunc(slices.Concat(unit.Tags, now.Tags), func(tag string) bool {
		return slices.Contains(was.Tags, tag) && (!slices.Contains(unit.Tags, tag) || !slices.Contains(now.Tags, tag))
	})
	slices.Sort(tags)
	unit.Tags = slices.Compact(tags)
	return &unit
}

// take gives a unit its source's statement.
func (a *Archive) take(s *state, now *draft) error {
	unit := withNewLabels(s.units[now.ID].Unit, s.acquiredDraft(now.ID), now)
	unit.Statement, unit.Support, unit.Original = now.Statement, now.Support, ""
	if _, err := a.rewrite(s.units[now.ID], *unit); err != nil {
		return err
	}
	return a.keep(s, now)
}

// Resolve settles a conflict in the working files: it takes the source's new statement, or keeps the correction.
func (a *Archive) Resolve(id string, take bool) error {
	return a.changeUnits(func(s *state) error {
		text, open := s.conflicts[id]
		if !open || s.sourceOf(id) == "" {
			return fmt.Errorf("no unit with the id %q is in conflict: type %s", id, a.Command("status"))
		}
		incoming, problems := parseDraft(s.sourceOf(id), []byte(text))
		if problems != nil {
			return fmt.Errorf("%s is damaged: type %s", a.named(conflictFile(id)), a.Command("refresh", id))
		}
		incoming.ID = id
		if take {
			return a.take(s, &incoming)
		}
		return a.keep(s, &incoming)
	})
}
