package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Corpus is the consolidated units. It never changes, and is safe for concurrent use.
type Corpus struct {
	// Digest names the content, alike in every clone.
	Digest  string
	units   []*parsed
	index   func() *index
	archive *Archive
}

// Corpus gives what was last consolidated. Without a snapshot it builds one,
// but only from files that match the manifest.
func (a *Archive) Corpus() (*Corpus, error) {
	if err := a.checkFolders(); err != nil {
		return nil, unavailable(err)
	}
	m, err := a.readManifest()
	if err != nil {
		return nil, unavailable(err)
	} else if m == nil {
		return nil, a.neverConsolidated()
	}
	if units, ok := a.readSnapshot(m); ok && m.holds(units) {
		return a.newCorpus(m, units), nil
	}
	s, err := a.readState()
	if err != nil {
		return nil, unavailable(err)
	}
	return a.corpusOf(s)
}

func unavailable(cause error) error { return fmt.Errorf("evidence is unavailable: %w", cause) }

func (a *Archive) neverConsolidated() error {
	return unavailable(fmt.Errorf("nothing was consolidated yet: type %s", a.Command("consolidate")))
}

// corpusOf is Corpus for an archive that was read whole.
func (a *Archive) corpusOf(s *state) (*Corpus, error) {
	if s.manifest == nil {
		return nil, a.neverConsolidated()
	}
	if s.hasSnapshot && s.manifest.holds(s.snapshot) {
		return a.newCorpus(s.manifest, s.snapshot), nil
	}
	if files := s.unmatched(); files != nil {
		return nil, unavailable(fmt.Errorf("the manifest does not match %s: review the changes, then type %s",
			words.Some(files), a.Command("consolidate")))
	}
	units := s.indexed()
	if !s.manifest.holds(units) {
		return nil, unavailable(fmt.Errorf("the snapshot or the manifest is damaged: type %s, then %s",
			a.Command("clear"), a.Command("consolidate")))
	}
	// A checkout that cannot be written to is only slower.
	_ = a.locked(func() error { return a.keepOnly(s.manifest, units) })
	return a.newCorpus(s.manifest, units), nil
}

func (a *Archive) newCorpus(m manifest, units []*parsed) *Corpus {
	for _, unit := range units {
		unit.Unit.File = a.onDisk(unitFile(unit.Unit.ID))
	}
	index := sync.OnceValue(func() *index { return newIndex(units) })
	return &Corpus{Digest: m.digest(), units: units, index: index, archive: a}
}

// keepOnly replaces the snapshots with a rebuilt one, unless a consolidation came in between.
func (a *Archive) keepOnly(m manifest, units []*parsed) error {
	now, err := a.readManifest()
	if err != nil || !slices.Equal(now, m) {
		return err
	}
	if err := a.writeSnapshot(m, units); err != nil {
		return err
	}
	return a.dropSnapshots(m)
}

// Filter chooses units. Its zero value chooses all.
type Filter struct {
	Kind string
	// Tags chooses the units that have any of them.
	Tags []string
}

func (f Filter) normal() (Filter, error) {
	normal := Filter{Kind: normalName(f.Kind)}
	if normal.Kind != "" && !slices.Contains(Kinds(), normal.Kind) {
		return f, fmt.Errorf("the kind is %q, not one of %s", f.Kind, strings.Join(Kinds(), ", "))
	}
	for _, tag := range f.Tags {
		normal.Tags = append(normal.Tags, normalName(tag))
	}
	return normal, nil
}

func (f Filter) keeps(u *Unit) bool {
	return (f.Kind == "" || f.Kind == u.Kind) &&
		(f.Tags == nil || slices.ContainsFunc(f.Tags, func(tag string) bool { return slices.Contains(u.Tags, tag) }))
}

// List gives the units that the filter chooses, by id.
func (c *Corpus) List(filter Filter) (units []Unit, err error) {
	filter, err = filter.normal()
	if err != nil {
		return nil, err
	}
	for _, unit := range c.units {
		if filter.keeps(&unit.Unit) {
			units = append(units, unit.Unit)
		}
	}
	return units, nil
}

// Unit gives one unit.
func (c *Corpus) Unit(id string) (Unit, error) {
	byID := func(unit *parsed, id string) int { return cmp.Compare(unit.Unit.ID, id) }
	if i, found := slices.BinarySearchFunc(c.units, normalName(id), byID); found {
		return c.units[i].Unit, nil
	}
	ids := make([]string, len(c.units))
	for i, unit := range c.units {
		ids[i] = unit.Unit.ID
	}
	return Unit{}, fmt.Errorf("no consolidated evidence unit has the id %q%s: type %s",
		id, form.Suggest(id, ids), c.archive.Command("status"))
}
