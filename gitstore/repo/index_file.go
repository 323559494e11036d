package repo

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitindex "github.com/go-git/go-git/v5/plumbing/format/index"
)

// extendedVersion is the first that allows a second word of flags.
const extendedVersion = 3

func decodeIndex(data []byte) (*index, error) {
	var decoded gitindex.Index
	err := gitindex.NewDecoder(bytes.NewReader(data)).Decode(&decoded)
	switch {
	case errors.Is(err, gitindex.ErrUnknownExtension), errors.Is(err, gitindex.ErrUnsupportedVersion):
		return &index{foreign: true}, nil
	case errors.Is(err, gitindex.ErrInvalidChecksum) && bytes.HasSuffix(data, plumbing.ZeroHash[:]): // index.skipHash
	case err != nil:
		return nil, err
	}
	idx := &index{version: decoded.Version, entries: make([]indexEntry, len(decoded.Entries))}
	for i, e := range decoded.Entries {
		// go-git loses assume-unchanged, which is the first bit after the entry's id.
		data = data[bytes.Index(data, e.Hash[:])+len(e.Hash):]
		flags := uint32(e.Stage)<<12 | uint32(data[0])<<8&assumeUnchanged
		if e.IntentToAdd {
			flags |= intentToAdd
		}
		if e.SkipWorktree {
			flags |= skipWorktree
		}
		idx.entries[i] = indexEntry{e.Name, idOf(e.Hash), fileStat{
			ctime: timestampOf(e.CreatedAt), mtime: timestampOf(e.ModifiedAt), mode: canonicalMode(uint32(e.Mode)),
			dev: e.Dev, ino: e.Inode, uid: e.UID, gid: e.GID, size: e.Size,
		}, flags}
	}
	if !slices.IsSortedFunc(idx.entries, byPath) {
		return nil, errors.New("its entries are out of order")
	}
	return idx, nil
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
