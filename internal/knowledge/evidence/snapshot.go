package evidence

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// snapshotPrefix changes whenever parsed, or the way that terms are made, does.
const snapshotPrefix = "v4-"

// A snapshot holds the units of a manifest with their search terms, so text and
// index cannot drift apart. It is split by id, so that an edit rewrites one part.
const snapshotParts = 16

func partOf(id string) uint32 { return crc32.ChecksumIEEE([]byte(id)) % snapshotParts }

// partFiles names the file of each part by the units in it. A part with none has no name.
func (m manifest) partFiles() []string {
	files := make([]string, snapshotParts)
	var parts [snapshotParts]manifest
	for _, e := range m.live() {
		parts[partOf(e.ID)] = append(parts[partOf(e.ID)], e)
	}
	for i, part := range parts {
		if part != nil {
			files[i] = snapshotFolder + "/" + snapshotPrefix + part.digest()
		}
	}
	return files
}

func (m manifest) live() manifest {
	return slices.DeleteFunc(slices.Clone(m), func(e entry) bool { return e.Suppressed })
}

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x\n", crc32.ChecksumIEEE(data)) }

// readSnapshot gives the units, by id, of the parts that are there and intact, and whether those are all.
func (a *Archive) readSnapshot(m manifest) (units []*parsed, whole bool) {
	files, parts := m.partFiles(), make([][]*parsed, snapshotParts)
	_ = parallel.Each(context.Background(), snapshotParts, snapshotParts, func(_ context.Context, i int) error {
		parts[i] = a.readPart(files[i])
		return nil
	})
	units = slices.Concat(parts...)
	slices.SortFunc(units, func(a, b *parsed) int { return strings.Compare(a.Unit.ID, b.Unit.ID) })
	return units, len(units) == len(m.live())
}

// readPart gives nil for a part that is missing or damaged.
func (a *Archive) readPart(file string) (units []*parsed) {
	data, _ := os.ReadFile(a.onDisk(file))
	body := data[:max(0, len(data)-len(checksum(nil)))]
	if !bytes.HasSuffix(data, checksum(body)) || gob.NewDecoder(bytes.NewReader(body)).Decode(&units) != nil {
		return nil
	}
	for _, unit := range units {
		unit.part = file
	}
	return units
}

// holds reports whether units are exactly those that the manifest names.
func (m manifest) holds(units []*parsed) bool {
	return slices.EqualFunc(m.live(), units, func(e entry, unit *parsed) bool { return e.Hash == unit.Unit.hash() })
}

// writeSnapshot writes the parts that the units were not read from.
func (a *Archive) writeSnapshot(m manifest, units []*parsed) error {
	var parts [snapshotParts][]*parsed
	for _, unit := range units {
		parts[partOf(unit.Unit.ID)] = append(parts[partOf(unit.Unit.ID)], unit)
	}
	for i, file := range m.partFiles() {
		if !slices.ContainsFunc(parts[i], func(unit *parsed) bool { return unit.part != file }) {
			continue
		}
		var data bytes.Buffer
		if err := gob.NewEncoder(&data).Encode(parts[i]); err != nil {
			return err
		}
		if err := a.write(file, append(data.Bytes(), checksum(data.Bytes())...)); err != nil {
			return err
		}
	}
	return nil
}

// dropSnapshots removes every part but those of a manifest.
func (a *Archive) dropSnapshots(kept manifest) error {
	parts := kept.partFiles()
	files, err := os.ReadDir(a.onDisk(snapshotFolder))
	for _, file := range files {
		name := snapshotFolder + "/" + file.Name()
		isOurs := file.Name()[0] != '.' || strings.HasPrefix(file.Name(), disk.TemporaryPrefix)
		if isOurs && !slices.Contains(parts, name) {
			err = errors.Join(err, disk.Remove(a.onDisk(name)))
		}
	}
	return err
}

// Clear removes the snapshot, which the next reader rebuilds. It refuses while
// that holds the only copy of a consolidated unit.
func (a *Archive) Clear() error {
	return a.locked(func() error {
		s, err := a.readState()
		if err != nil {
			return err
		}
		if files := s.unmatched(); s.hasSnapshot && files != nil {
			return fmt.Errorf("the snapshot could not be rebuilt, because of changes to %s: type %s first",
				words.Some(files), a.Command("consolidate"))
		}
		return a.dropSnapshots(nil)
	})
}
