package repo

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitindex "github.com/go-git/go-git/v5/plumbing/format/index"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

const (
	indexHeaderSize = 12
	statSize        = 40
	extendedVersion = 3 // allows a second word of flags
	prefixedVersion = 4 // stores each path relative to the one before
)

var errDamagedIndex = errors.New("the index is damaged; remove it, then run: git reset")

// decodeIndex stands in for go-git's decoder, which loses the assume-unchanged
// flag and refuses an index without a checksum.
func decodeIndex(data []byte, kind hashKind) (*index, error) {
	if len(data) < indexHeaderSize+int(kind) || string(data[:4]) != "DIRC" {
		return nil, errDamagedIndex
	}
	idx := &index{version: binary.BigEndian.Uint32(data[4:])}
	if idx.version < 2 || idx.version > prefixedVersion {
		return &index{foreign: true}, nil
	}
	count := int(binary.BigEndian.Uint32(data[8:]))
	text := string(data[indexHeaderSize : len(data)-int(kind)]) // the entries share this one copy
	if count > len(text)/(statSize+int(kind)) {
		return nil, errDamagedIndex
	}
	idx.entries = make([]indexEntry, count)
	previous, ordered := "", true
	for i := range idx.entries {
		e := &idx.entries[i]
		size := e.decode(text, kind, idx.version, previous)
		if size == 0 {
			return nil, errDamagedIndex
		}
		ordered = ordered && e.path != "" && e.path >= previous
		text, previous = text[size:], e.path
	}
	for len(text) >= 8 && int(word(text, 1)) <= len(text)-8 {
		// A reader may skip an extension only if its name starts with a capital.
		idx.foreign = idx.foreign || text[0] < 'A' || text[0] > 'Z'
		text = text[8+word(text, 1):]
	}
	if text != "" || !ordered && !idx.foreign {
		return nil, errDamagedIndex
	}
	return idx, nil
}

func word(text string, i int) uint32 { return binary.BigEndian.Uint32([]byte(text[4*i : 4*i+4])) }

// decode returns the size of the entry at the start of text, or 0 if it is cut short.
func (e *indexEntry) decode(text string, kind hashKind, version uint32, previous string) int {
	at := statSize + int(kind) + 2
	if len(text) < at+2 {
		return 0
	}
	e.stat = fileStat{
		ctime: timestamp{word(text, 0), word(text, 1)}, mtime: timestamp{word(text, 2), word(text, 3)},
		dev: word(text, 4), ino: word(text, 5), mode: canonicalMode(word(text, 6)),
		uid: word(text, 7), gid: word(text, 8), size: word(text, 9),
	}
	e.id = oid(text[statSize : at-2])
	flags := word(text[at-2:], 0)
	e.flags = flags >> 16
	if e.flags&hasExtended != 0 {
		e.flags |= flags << 16
		at += 2
	}
	e.flags &= keptFlags
	shared := ""
	if version == prefixedVersion {
		reader := strings.NewReader(text[at:])
		dropped, err := gitbinary.ReadVariableWidthInt(reader)
		if err != nil || dropped < 0 || dropped > int64(len(previous)) {
			return 0
		}
		shared, at = previous[:len(previous)-int(dropped)], len(text)-reader.Len()
	}
	length := strings.IndexByte(text[at:], 0)
	size := at + length + 1
	if version != prefixedVersion {
		size = (size + 7) &^ 7
	}
	if length < 0 || size > len(text) {
		return 0
	}
	e.path = shared + text[at:at+length]
	return size
}

// encode writes an index that has no conflict and no assume-unchanged flag. It
// leaves out the extensions: git rebuilds its caches.
func (idx *index) encode(file io.Writer) error {
	out := &gitindex.Index{Version: max(idx.version, 2)}
	if idx.hasFlag(intentToAdd | skipWorktree) {
		out.Version = max(out.Version, extendedVersion)
	}
	for _, e := range idx.entries {
		s := e.stat
		out.Entries = append(out.Entries, &gitindex.Entry{
			Name: e.path, Hash: e.id.hash(), Mode: filemode.FileMode(s.mode), Size: s.size,
			CreatedAt:  time.Unix(int64(s.ctime.seconds), int64(s.ctime.nanos)),
			ModifiedAt: time.Unix(int64(s.mtime.seconds), int64(s.mtime.nanos)),
			Dev:        s.dev, Inode: s.ino, UID: s.uid, GID: s.gid,
			IntentToAdd: e.flags&intentToAdd != 0, SkipWorktree: e.flags&skipWorktree != 0,
		})
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(gitindex.NewEncoder(buffered).Encode(out), buffered.Flush())
}
