package evidence

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Consolidation is what became active.
type Consolidation struct {
	Digest  string   `json:"digest"`
	Units   int      `json:"units"`
	Changes []Change `json:"changes"`
	// Corrected names the units that no longer say what their source does, and are now manual.
	Corrected []string `json:"corrected"`
	// Examples names the units that still say what `new` wrote.
	Examples []string `json:"examples"`
	// Conflicts names the units that await a decision.
	Conflicts []string `json:"conflicts"`
}

// Consolidate validates the working files and makes them what readers see.
// Renaming the manifest into place is the one step that activates them.
func (a *Archive) Consolidate() (result *Consolidation, err error) {
	err = a.locked(func() error {
		s, err := a.readState()
		if err != nil {
			return err
		}
		corrected, problems := a.validate(s)
		if problems != nil {
			return problemsError(problems, fmt.Sprintf("%s, so nothing was consolidated: fix the files, then type %s",
				words.Count(len(problems), "problem"), a.Command("consolidate")))
		}
		result = &Consolidation{Units: len(s.units), Corrected: corrected}
		return a.activate(s, result)
	})
	return result, err
}

// validate checks what no single file can show, and finds the units that were corrected by hand.
func (a *Archive) validate(s *state) (corrected []string, problems []Problem) {
	problems = slices.Clone(s.problems)
	for id, unit := range s.units {
		if unit == nil {
			continue
		}
		report := func(format string, args ...any) {
			problems = append(problems, problemIn(a.named(unitFile(id)), format, args...))
		}
		for _, ref := range unit.Unit.Refs {
			if _, ok := s.units[ref]; !ok {
				report("refs names %q, and there is no such unit: remove it from refs, or create the unit", ref)
			}
		}
		support := unit.Unit.Support
		if support == nil {
			continue
		}
		if was, _ := s.manifest.find(id); was == s.entryOf(unit) {
			continue
		}
		switch acquired := s.acquiredDraft(id); {
		case acquired == nil && s.conflicts[id] != "":
			report("it differs from its source: type %s with --keep or --take", a.Command("resolve", id))
		case acquired == nil:
			report("its source was not acquired into %s: type %s, or write `support: manual`",
				a.named(sourceFile(id)), a.Command("refresh", id))
		case acquired.Statement != unit.Unit.Statement:
			corrected = append(corrected, id)
		case !strings.Contains(oneLine(s.acquired[id]), support.Excerpt):
			report("the excerpt is not in %s: quote that file, or write `support: manual`", a.named(sourceFile(id)))
		}
	}
	slices.Sort(corrected)
	return corrected, sorted(problems)
}

func (a *Archive) activate(s *state, result *Consolidation) (err error) {
	saved, again := 0, a.Command("consolidate")
	notActivated := func(err error) error {
		if saved > 0 {
			err = fmt.Errorf("%w\npartly done: %s saved as manual", err, words.Count(saved, "corrected unit"))
		}
		return fmt.Errorf("%w\nnothing was activated, and no edit is lost: type %s again", err, again)
	}
	for _, id := range result.Corrected {
		unit := s.units[id].Unit
		unit.Support, unit.Original = nil, unit.Support.Source
		s.units[id], err = a.rewrite(s.units[id], unit)
		if err != nil {
			return notActivated(err)
		}
		saved++
	}
	units := s.indexed()
	next := s.nextManifest(units)
	result.Digest, result.Changes = next.digest(), s.pending
	for _, unit := range units {
		if unit.Unit.Statement == exampleStatement {
			result.Examples = append(result.Examples, unit.Unit.ID)
		}
	}
	for i := range next {
		if next[i].Conflict != "" {
			result.Conflicts = append(result.Conflicts, next[i].ID)
		}
	}
	if err := a.mergeByUnion(); err != nil {
		return notActivated(err)
	}
	if err := a.writeSnapshot(next, units); err != nil {
		return notActivated(err)
	}
	text := next.encode()
	if !a.manifestIs(text) {
		if err = a.write(gitstore.EvidenceManifest, text); err != nil && !a.manifestIs(text) {
			return notActivated(err)
		}
	}
	for _, name := range s.leftovers {
		err = cmp.Or(err, disk.Remove(a.onDisk(name)))
	}
	if err == nil {
		err = a.dropSnapshots(next)
	}
	if err != nil {
		return fmt.Errorf("%w\npartly done: the new units are active; to finish, type %s again", err, again)
	}
	return nil
}

// manifestIs passes over the line endings that git may have checked the file out with.
func (a *Archive) manifestIs(text []byte) bool {
	data, err := os.ReadFile(a.onDisk(gitstore.EvidenceManifest))
	return err == nil && bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), text)
}

// nextManifest lists the units, and suppresses every id that once had one.
func (s *state) nextManifest(units []*parsed) manifest {
	next := make(manifest, len(units))
	for i, unit := range units {
		next[i] = s.entryOf(unit)
	}
	gone := map[string]string{}
	for id := range s.acquired { // also a unit that was deleted before it was ever consolidated
		if s.units[id] == nil {
			gone[id] = ""
		}
	}
	for i := range s.manifest {
		if was := &s.manifest[i]; s.units[was.ID] == nil && gone[was.ID] == "" {
			gone[was.ID] = was.Source
		}
	}
	for id, source := range gone {
		next = append(next, entry{ID: id, Source: source, Suppressed: true})
	}
	slices.SortFunc(next, byID)
	return next
}
