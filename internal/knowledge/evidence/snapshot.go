package evidence

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// snapshotPrefix changes whenever parsed, or the way that terms are made, does.
const snapshotPrefix = "v4-"

// snapshotFile holds the manifest's units with their search terms, so text and index cannot drift apart.
func (m manifest) snapshotFile() string { return snapshotFolder + "/" + snapshotPrefix + m.digest() }

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x\n", crc32.ChecksumIEEE(data)) }

// readSnapshot gives the manifest's units by id. It is not ok when the file is missing or damaged.
func (a *Archive) readSnapshot(m manifest) (units []*parsed, ok bool) {
	data, err := os.ReadFile(a.onDisk(m.snapshotFile()))
	if err != nil {
		return nil, false
	}
	body := data[:max(0, len(data)-len(checksum(nil)))]
	if !bytes.HasSuffix(data, checksum(body)) || gob.NewDecoder(bytes.NewReader(body)).Decode(&units) != nil {
		return nil, false
	}
	return units, true
}

// holds reports whether units are exactly those that the manifest names.
func (m manifest) holds(units []*parsed) bool {
	live := slices.DeleteFunc(slices.Clone(m), func(e entry) bool { return e.Suppressed })
	return slices.EqualFunc(live, units, func(e entry, unit *parsed) bool { return e.Hash == unit.Unit.hash() })
}

func (a *Archive) writeSnapshot(m manifest, units []*parsed) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(units); err != nil {
		return err
	}
	data.Write(checksum(data.Bytes()))
	return a.write(m.snapshotFile(), data.Bytes())
}

// dropSnapshots removes every snapshot but the one kept.
func (a *Archive) dropSnapshots(kept string) error {
	files, err := os.ReadDir(a.onDisk(snapshotFolder))
	for _, file := range files {
		name := snapshotFolder + "/" + file.Name()
		if name != kept && (file.Name()[0] != '.' || strings.HasPrefix(file.Name(), disk.TemporaryPrefix)) {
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
		return a.dropSnapshots("")
	})
}
