package repo

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// The flags of an index entry, with the extended ones in the upper half.
const (
	stageBits       = 0x3000
	assumeUnchanged = 0x8000
	intentToAdd     = 0x2000 << 16
	skipWorktree    = 0x4000 << 16
	keptFlags       = stageBits | assumeUnchanged | intentToAdd | skipWorktree
)

// fileStat is what the index remembers of a file, cut to 32 bits as git does.
type fileStat struct {
	ctime, mtime   timestamp
	dev, ino       uint32
	mode           Mode
	uid, gid, size uint32
}

type timestamp struct{ seconds, nanos uint32 }

func timestampOf(t time.Time) timestamp {
	if t.IsZero() { // go-git's form of an entry without stat data
		return timestamp{}
	}
	return timestamp{uint32(t.Unix()), uint32(t.Nanosecond())}
}

func (t timestamp) before(u timestamp) bool {
	return t.seconds < u.seconds || t.seconds == u.seconds && t.nanos < u.nanos
}

type indexEntry struct {
	path  string
	id    ID
	stat  fileStat
	flags uint32
}

func (e *indexEntry) isConflicted() bool { return e.flags&stageBits != 0 }

func conflictError(path string) error {
	return fmt.Errorf("%s has a merge conflict; resolve it, then run: git add %[1]s", path)
}

// index is the staging area. Once read it is shared and never changed.
type index struct {
	version uint32
	entries []indexEntry // by path, then stage
	trees   func() *trees
	written timestamp
	foreign bool // split, sparse or SHA-256, so listed by git
}

func (idx *index) hasFlag(flags uint32) bool {
	return slices.ContainsFunc(idx.entries, func(e indexEntry) bool { return e.flags&flags != 0 })
}

// indexVersion tells one content of the index file from another.
type indexVersion struct {
	stat     fileStat
	checksum string
}

// index returns the index as it is on disk now.
func (r *Repo) index() (*index, error) {
	stat, _ := lstat(r.indexPath) // readIndex reports any failure
	checksum := fileEnd(r.indexPath, r.format.hash.Size())
	if strings.Trim(checksum, "\x00") == "" { // index.skipHash
		data, _ := os.ReadFile(r.indexPath)
		checksum = fmt.Sprint(crc32.ChecksumIEEE(data))
	}
	return r.indexes.get(indexVersion{stat, checksum}, func() (*index, error) { return r.readIndex(r.indexPath) })
}

// fileEnd returns the last n bytes of a file, or "".
func fileEnd(path string, n int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if _, err := file.Seek(int64(-n), io.SeekEnd); err != nil {
		return ""
	}
	end, _ := io.ReadAll(file)
	return string(end)
}

// readWithInfo reads a file and its stat data from one descriptor.
func readWithInfo(path string) ([]byte, fs.FileInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, info, err
}

func (r *Repo) readIndex(path string) (*index, error) {
	data, info, err := readWithInfo(path)
	if isAbsent(err) {
		return &index{trees: func() *trees { return r.treesOf(nil) }}, nil
	}
	if err != nil {
		return nil, err
	}
	idx := &index{foreign: true}
	if r.format.hash == sha1Kind {
		idx, err = decodeIndex(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; remove it, then run: git reset", path, err)
	}
	if idx.foreign {
		idx.entries, err = r.entriesFromGit(path)
	}
	idx.written = timestampOf(info.ModTime())
	idx.trees = sync.OnceValue(func() *trees { return r.treesOf(idx.entries) })
	return idx, err
}

func (r *Repo) entriesFromGit(path string) ([]indexEntry, error) {
	out, err := r.git(context.Background(), gitCall{
		because: cmp.Or(r.format.foreign, "a split or sparse index"),
		args:    []string{"ls-files", "--stage", "--debug", "-z"},
		env:     []string{"GIT_INDEX_FILE=" + path},
	})
	var entries []indexEntry
	for err == nil && out != "" {
		var e indexEntry
		var line, details, flags string
		line, out, _ = strings.Cut(out, "\x00")
		line, e.path, _ = strings.Cut(line, "\t")
		details, out, _ = strings.Cut(out, "flags: ")
		flags, out, _ = strings.Cut(out, "\n")
		s := &e.stat
		_, err = fmt.Sscanf(line+strings.ReplaceAll(details, "\n", " ")+flags,
			"%o %s %d ctime: %d:%d mtime: %d:%d dev: %d ino: %d uid: %d gid: %d size: %d %x",
			&s.mode, &e.id, new(int), &s.ctime.seconds, &s.ctime.nanos, &s.mtime.seconds, &s.mtime.nanos,
			&s.dev, &s.ino, &s.uid, &s.gid, &s.size, &e.flags)
		if err != nil {
			return nil, fmt.Errorf("cannot read what git ls-files says of %s: %w", e.path, err)
		}
		e.flags &= keptFlags
		entries = append(entries, e)
	}
	return entries, err
}

// startingAt drops the entries that sort before path.
func startingAt(entries []indexEntry, path string) []indexEntry {
	return entries[sort.Search(len(entries), func(i int) bool { return entries[i].path >= path }):]
}

// withPrefix returns the entries whose path starts with prefix.
func withPrefix(entries []indexEntry, prefix string) []indexEntry {
	entries = startingAt(entries, prefix)
	isPast := func(i int) bool { return !strings.HasPrefix(entries[i].path, prefix) }
	return entries[:sort.Search(len(entries), isPast)]
}

// entryAt returns the first entry for path, or nil.
func entryAt(entries []indexEntry, path string) *indexEntry {
	entries = startingAt(entries, path)
	if len(entries) > 0 && entries[0].path == path {
		return &entries[0]
	}
	return nil
}

// indexChildren groups the entries below prefix by their next name. A folder's
// name ends in a slash; a file has several entries when it is in conflict.
func indexChildren(prefix string, entries []indexEntry) iter.Seq2[string, []indexEntry] {
	return func(yield func(string, []indexEntry) bool) {
		for len(entries) > 0 {
			path := entries[0].path
			name, n := path[len(prefix):], 1
			if slash := strings.IndexByte(name, '/'); slash >= 0 {
				name = name[:slash+1]
				n = len(withPrefix(entries, path[:len(prefix)+len(name)]))
			}
			for n < len(entries) && entries[n].path == path {
				n++
			}
			if !yield(name, entries[:n]) {
				return
			}
			entries = entries[n:]
		}
	}
}
