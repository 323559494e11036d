package evidence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// snapshotPrefix changes whenever parsed, or the way that terms are made, does.
const snapshotPrefix = "v3-"

// A snapshot holds the units of a manifest with their search terms, so text and
// index cannot drift apart. It is split by id, so that an edit rewrites one part.
const snapshotParts = 16

func partOf(id string) uint32 { return crc32.ChecksumIEEE([]byte(id)) % snapshotParts }

// partFiles names the file of each part by the units in it. A part with none has no name.
type partFiles [snapshotParts]string

func (m manifest) parts() (files partFiles) {
	var hashes [snapshotParts]bytes.Buffer
	for i := range hashes {
		hashes[i].Grow(40 * len(m) / snapshotParts)
	}
	for i := range m {
		hashes[partOf(m[i].ID)].WriteString(m[i].Hash) // a suppressed entry has none
	}
	for i := range hashes {
		if hashes[i].Len() > 0 {
			files[i] = snapshotFolder + "/" + snapshotPrefix + hashOf(hashes[i].Bytes())
		}
	}
	return files
}

func (m manifest) live() manifest {
	return slices.DeleteFunc(slices.Clone(m), func(e entry) bool { return e.Suppressed })
}

// readSnapshot gives the units, by id, of the parts that are there and intact, and whether those are all.
func (a *Archive) readSnapshot(m manifest) (units []*parsed, whole bool) {
	files := m.parts()
	var parts [snapshotParts][]*parsed
	_ = parallel.Each(context.Background(), snapshotParts, runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
		if files[i] != "" {
			parts[i] = readUnits(a.onDisk(files[i]))
		}
		for _, unit := range parts[i] {
			unit.part = files[i]
		}
		return nil
	})
	units, whole = make([]*parsed, 0, len(m)), true
	for i := range m { // each part is in the manifest's order
		switch part := &parts[partOf(m[i].ID)]; {
		case m[i].Suppressed:
		case len(*part) > 0 && (*part)[0].Unit.ID == m[i].ID:
			units, *part = append(units, (*part)[0]), (*part)[1:]
		default:
			whole = false
		}
	}
	return units, whole
}

// holds reports whether units are exactly those that the manifest names.
func (m manifest) holds(units []*parsed) bool {
	return slices.EqualFunc(m.live(), units, func(e entry, unit *parsed) bool { return e.Hash == unit.Unit.hash() })
}

// writeSnapshot writes the parts that the units were not read from.
func (a *Archive) writeSnapshot(files partFiles, units []*parsed) error {
	var parts [snapshotParts][]*parsed
	for _, unit := range units {
		parts[partOf(unit.Unit.ID)] = append(parts[partOf(unit.Unit.ID)], unit)
	}
	for i, file := range files {
		if !slices.ContainsFunc(parts[i], func(unit *parsed) bool { return unit.part != file }) {
			continue
		}
		if err := disk.Write(a.onDisk(file), 0o666, func(w io.Writer) error { return encodeUnits(w, parts[i]) }); err != nil {
			return fmt.Errorf("write %s: %w", a.named(file), err)
		}
	}
	return nil
}

// dropSnapshots removes every part but those kept.
func (a *Archive) dropSnapshots(kept partFiles) error {
	files, err := os.ReadDir(a.onDisk(snapshotFolder))
	for _, file := range files {
		name := snapshotFolder + "/" + file.Name()
		if !slices.Contains(kept[:], name) && (file.Name()[0] != '.' || strings.HasPrefix(file.Name(), disk.TemporaryPrefix)) {
			err = errors.Join(err, disk.Remove(a.onDisk(name)))
		}
	}
	return err
}

// survey is the archive as it is now: its files, its manifest, and that manifest's snapshot.
type survey struct {
	*contents
	manifest    manifest
	snapshot    []*parsed
	hasSnapshot bool
	pending     []Change
	// leftovers are the temporary files of a command that was killed.
	leftovers []string
}

func (a *Archive) survey() (*survey, error) {
	if err := a.checkFolders(); err != nil {
		return nil, err
	}
	s := &survey{}
	var names []string
	var errList, errManifest error
	_ = parallel.All(
		func() error { names, s.leftovers, errList = a.list(); return nil },
		func() error {
			if s.manifest, errManifest = a.readManifest(); s.manifest != nil {
				s.snapshot, s.hasSnapshot = a.readSnapshot(s.manifest)
			}
			return nil
		},
	)
	err := errors.Join(errList, errManifest)
	if err != nil {
		return nil, err
	}
	if s.contents, err = readContents(repo.Folder(a.top), a.folder, names, s.snapshot, a.Flags); err != nil {
		return nil, err
	}
	s.pending = s.changes(s.manifest, a.folder)
	return s, nil
}

// unmatched names the files that keep the manifest's units from being rebuilt.
func (s *survey) unmatched() (files []string) {
	for _, change := range s.pending {
		if change.Kind != SourceChanged {
			files = append(files, change.File)
		}
	}
	return files
}

// indexed gives the units, which must all be valid, by id and ready to be searched.
func (c *contents) indexed() []*parsed {
	units := make([]*parsed, 0, len(c.units))
	var fresh []*parsed
	for _, id := range c.ids {
		unit := c.units[id]
		if units = append(units, unit); unit.Terms == "" {
			fresh = append(fresh, unit)
		}
	}
	_ = parallel.Each(context.Background(), len(fresh), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
		fresh[i].Terms = termsOf(&fresh[i].Unit)
		return nil
	})
	return units
}

// surveyAndKeep is for a command that will change units: in a fresh clone it
// first builds the snapshot, while the files still match the manifest.
func (a *Archive) surveyAndKeep() (*survey, error) {
	s, err := a.survey()
	if err == nil && s.manifest != nil && !s.hasSnapshot && s.unmatched() == nil {
		err = a.writeSnapshot(s.manifest.parts(), s.indexed())
	}
	return s, err
}

// Clear removes the snapshot, which the next reader rebuilds. It refuses while
// that holds the only copy of a consolidated unit.
func (a *Archive) Clear() error {
	return a.locked(func() error {
		s, err := a.survey()
		if err != nil {
			return err
		}
		if files := s.unmatched(); s.hasSnapshot && files != nil {
			return fmt.Errorf("the snapshot could not be rebuilt, because of changes to %s: type %s first", words.Some(files), a.Command("consolidate"))
		}
		return a.dropSnapshots(partFiles{})
	})
}
