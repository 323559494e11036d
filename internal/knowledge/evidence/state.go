package evidence

import (
	"context"
	"runtime"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// state is the archive as it is now: its files, its manifest, and that manifest's snapshot.
type state struct {
	*contents
	manifest    manifest
	snapshot    []*parsed
	hasSnapshot bool
	pending     []Change
	// leftovers are the temporary files of a command that was killed.
	leftovers []string
}

func (a *Archive) readState() (*state, error) {
	if err := a.checkFolders(); err != nil {
		return nil, err
	}
	s := &state{}
	var names []string
	err := parallel.All(func() (err error) {
		names, s.leftovers, err = a.list()
		return err
	}, func() (err error) {
		s.manifest, err = a.readManifest()
		if s.manifest != nil {
			s.snapshot, s.hasSnapshot = a.readSnapshot(s.manifest)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.contents, err = a.readContents(repo.Folder(a.top), names, s.snapshot)
	if err != nil {
		return nil, err
	}
	s.pending = s.changes(s.manifest, a.folder)
	return s, nil
}

// beforeEdit is readState for a command that will change units: in a fresh clone it
// first builds the snapshot, while the files still match the manifest.
func (a *Archive) beforeEdit() (*state, error) {
	s, err := a.readState()
	if err == nil && s.manifest != nil && !s.hasSnapshot && s.unmatched() == nil {
		err = a.writeSnapshot(s.manifest, s.indexed())
	}
	return s, err
}

// unmatched names the files that keep the manifest's units from being rebuilt.
func (s *state) unmatched() (files []string) {
	for _, change := range s.pending {
		if change.Kind != SourceChanged {
			files = append(files, change.File)
		}
	}
	return files
}

// indexed gives the units, which must all be valid, by id and ready to be searched.
func (c *contents) indexed() []*parsed {
	units := make([]*parsed, len(c.ids))
	_ = parallel.Each(context.Background(), len(units), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
		units[i] = c.units[c.ids[i]]
		if units[i].Terms == "" {
			units[i].Terms = termsOf(&units[i].Unit)
		}
		return nil
	})
	return units
}
