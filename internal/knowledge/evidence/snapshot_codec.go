package evidence

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"strings"
)

// stored is a unit as a row of texts. A part of a snapshot is such rows, each text
// after its length, and then a checksum. Every command reads them all, and a
// general codec would allocate each text.
type stored struct {
	parsed
	tags, refs string
	support    Support
}

func (s *stored) texts() [12]*string {
	u := &s.Unit
	return [...]*string{
		&s.Hash, &s.FileHash, &s.Terms, &u.ID, &u.Kind, &u.Title, &u.Original, &u.Statement,
		&s.tags, &s.refs, &s.support.Source, &s.support.Excerpt,
	}
}

func encodeUnits(w io.Writer, units []*parsed) error {
	var row []byte
	var sum uint32
	for _, unit := range units {
		s := stored{parsed: *unit, tags: strings.Join(unit.Unit.Tags, "\n"), refs: strings.Join(unit.Unit.Refs, "\n")}
		if unit.Unit.Support != nil {
			s.support = *unit.Unit.Support
		}
		row = row[:0]
		for _, text := range s.texts() {
			row = append(binary.AppendUvarint(row, uint64(len(*text))), *text...)
		}
		sum = crc32.Update(sum, crc32.IEEETable, row)
		if _, err := w.Write(row); err != nil {
			return err
		}
	}
	_, err := w.Write(binary.BigEndian.AppendUint32(nil, sum))
	return err
}

// readUnits gives nil for a part that is missing or damaged.
func readUnits(name string) []*parsed {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	return decodeUnits(file, info.Size())
}

// decodeUnits gives nil for damaged data. The units' texts share one copy of it.
func decodeUnits(r io.Reader, size int64) (units []*parsed) {
	var rows strings.Builder
	var want uint32
	sum := crc32.NewIEEE()
	rows.Grow(int(size))
	_, err := io.CopyN(io.MultiWriter(&rows, sum), r, size-crc32.Size)
	if err != nil || binary.Read(r, binary.BigEndian, &want) != nil || sum.Sum32() != want {
		return nil
	}
	for rest := rows.String(); rest != ""; {
		s := &stored{}
		for _, text := range s.texts() {
			length, width := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen64)]))
			if width <= 0 || length > uint64(len(rest)-width) {
				return nil
			}
			*text, rest = rest[width:width+int(length)], rest[width+int(length):]
		}
		// Every command goes over these several times, which is slow while they lie far apart.
		s.Hash, s.FileHash, s.Unit.ID = strings.Clone(s.Hash), strings.Clone(s.FileHash), strings.Clone(s.Unit.ID)
		lineBreak := func(r rune) bool { return r == '\n' }
		s.Unit.Tags, s.Unit.Refs = strings.FieldsFunc(s.tags, lineBreak), strings.FieldsFunc(s.refs, lineBreak)
		if s.support.Source != "" {
			s.Unit.Support = &s.support
		}
		units = append(units, &s.parsed)
	}
	return units
}
