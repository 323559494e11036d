package recording

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/record"
)

// Set is a set of objects.
type Set map[Digest]bool

// AddUsed adds the objects that a run vouches for: its lists, and the calls of those that are in the store.
// run may be nil.
func (s *Store) AddUsed(set Set, run *record.Run) {
	if run == nil {
		return
	}
	s.AddListed(set, run.SharedCalls())
	for _, samples := range run.Calls() {
		s.AddListed(set, samples)
	}
}

// AddListed adds lists and their calls.
func (s *Store) AddListed(set Set, lists []string) {
	for _, text := range lists {
		var digest Digest
		if digest.UnmarshalText([]byte(text)) != nil || set[digest] {
			continue
		}
		set[digest] = true
		if list := s.ReadList(text); list != nil {
			for _, ref := range list.Calls {
				if ref.IsStored() {
					set[ref.Call] = true
				}
			}
		}
	}
}

// Object is a file of the store.
type Object struct {
	Digest Digest
	Bytes  int64
	// Stored is when it came into this folder.
	Stored time.Time
}

// Objects gives those that can be listed, and reads none.
func (s *Store) Objects() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		if s.root == nil {
			return
		}
		_ = fs.WalkDir(s.root.FS(), "objects", func(file string, entry fs.DirEntry, err error) error {
			var digest Digest
			name := strings.ReplaceAll(strings.TrimPrefix(file, "objects/"), "/", "")
			if err != nil || digest.UnmarshalText([]byte(name)) != nil || digest.Path() != file {
				return nil //nolint:nilerr // what cannot be listed cannot be replayed
			}
			info, err := s.root.Lstat(file)
			if err == nil && !entry.IsDir() && !yield(Object{digest, info.Size(), info.ModTime()}) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// Has does not verify the object.
func (s *Store) Has(digest Digest) bool { return s.isReadable(digest.Path()) }

// Remove takes an object out of the store.
func (s *Store) Remove(digest Digest) error {
	if err := s.root.Remove(digest.Path()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CopyFrom brings in the objects of a set that are whole in another store, and not in this one.
func (s *Store) CopyFrom(other *Store, set Set) error {
	for digest := range set {
		if s.Get(digest) != nil {
			continue
		}
		if data := other.Get(digest); data != nil {
			if _, err := s.Put(data); err != nil {
				return err
			}
		}
	}
	return nil
}

// FormatIndex gives the file of an index.
func FormatIndex(entries []Entry) []byte {
	var text bytes.Buffer
	for _, entry := range entries {
		text.Write(entry.line())
	}
	return text.Bytes()
}

// ReplaceIndex writes a whole index. No run may be adding to it.
func (s *Store) ReplaceIndex(name string, data []byte) error {
	if len(data) > 0 {
		return s.write(indexFolder+"/"+name, data)
	}
	if err := s.root.Remove(indexFolder + "/" + name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CompactIndexes drops the lines of calls that are gone. No run may be under way.
func (s *Store) CompactIndexes() error {
	for _, name := range append(s.Imported(), s.Clone) {
		entries := slices.Collect(s.Entries(name))
		before := len(entries)
		held := Set{}
		entries = slices.DeleteFunc(entries, func(e Entry) bool {
			if e.Call == (Digest{}) { // a withdrawal matters as long as what it withdraws
				return !held[e.Key]
			}
			present := s.Has(e.Call)
			held[e.Key] = held[e.Key] || present
			return !present
		})
		if len(entries) < before {
			if err := s.ReplaceIndex(name, FormatIndex(entries)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Note gives what SetNote last stored in this clone under a name, or "".
func (s *Store) Note(name string) string { return string(s.read("state/" + s.Clone + "." + name)) }

// SetNote stores a short text that only this clone reads.
func (s *Store) SetNote(name, text string) error {
	return s.write("state/"+s.Clone+"."+name, []byte(text))
}
