package repo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// identify returns the id that `git add` would give each file.
func (d *disk) identify(files []diskFile) ([]oid, error) {
	ids := make([]oid, len(files))
	err := parallel.Each(context.Background(), len(files), runtime.GOMAXPROCS(0), func(_ context.Context, i int) (err error) {
		ids[i], err = d.unconvertedID(files[i])
		return err
	})
	var converted []string
	for i, id := range ids {
		if id == "" {
			converted = append(converted, files[i].path)
		}
	}
	if err != nil || len(converted) == 0 {
		return ids, err
	}
	fromGit, err := d.convertedIDs(converted)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		if ids[i] == "" {
			if ids[i] = fromGit[f.path]; ids[i] == "" {
				return nil, fmt.Errorf("git will not stage a file named %s; rename it", f.path)
			}
		}
	}
	return ids, nil
}

// unconvertedID returns "" for a file whose content git would convert.
func (d *disk) unconvertedID(f diskFile) (_ oid, err error) {
	mode, rule := d.modeOf(f), never
	switch {
	case f.isSparse():
		return f.entry.id, nil
	case mode == ModeSubmodule:
		return d.submoduleID(f)
	case d.isUntouched(f):
		return f.entry.id, nil
	case mode.isRegular():
		if rule, err = d.conversionOf(f.path); err != nil || rule == always {
			return "", err
		}
	}
	id, seen, err := d.hashFile(f)
	if seen.cr && (rule == ifCR || rule == ifTextIsCR && !seen.nul) {
		return "", err
	}
	return id, err
}

// telltales are the bytes that decide whether line ends are converted.
type telltales struct{ cr, nul bool }

func (t *telltales) Write(p []byte) (int, error) {
	t.cr = t.cr || bytes.IndexByte(p, '\r') >= 0
	t.nul = t.nul || bytes.IndexByte(p, 0) >= 0
	return len(p), nil
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// hashFile hashes a file as it is on disk. One that grows meanwhile, such as a
// log, is hashed as it was when it was opened.
func (d *disk) hashFile(f diskFile) (id oid, seen telltales, err error) {
	file, err := d.openFile(f)
	if err != nil {
		return "", seen, err
	}
	defer file.Close()
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	h := d.hash.start(plumbing.BlobObject, file.size)
	_, err = io.CopyBuffer(io.MultiWriter(h, &seen), io.LimitReader(file, file.size), buffer[:])
	return oid(h.Sum(nil)), seen, err
}

func (d *disk) submoduleID(f diskFile) (oid, error) {
	if f.entry != nil && !d.isRepository(f.path) {
		return f.entry.id, nil
	}
	sub, err := openAt(d.abs(f.path))
	if err != nil {
		return "", err
	}
	defer sub.Close()
	head, err := sub.refValue("HEAD")
	if err != nil {
		return "", err
	}
	// Not isDirty: the application also reads what git status was told to pass over.
	everything := Selection{Roots: []string{"."}}
	committed, err := sub.At(head.hex()).Files(everything)
	if err != nil {
		return "", err
	}
	files, err := sub.Worktree().Files(everything)
	if err != nil || head != "" && slices.Equal(files, committed) {
		return head, err
	}
	digest := d.hash.new()
	for _, file := range files {
		fmt.Fprintf(digest, "%o %s %s\x00", file.Mode, file.Blob, file.Path)
	}
	return oid(digest.Sum(nil)), nil
}
