//go:build unix

package repo

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

const hasExecutableBit = true

func lstat(path string) (fileStat, error) {
	var s unix.Stat_t
	for {
		err := unix.Lstat(path, &s)
		if err == nil {
			break
		}
		if !errors.Is(err, unix.EINTR) {
			return fileStat{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
		}
	}
	return fileStat{
		ctime: timestamp{uint32(s.Ctim.Sec), uint32(s.Ctim.Nsec)},
		mtime: timestamp{uint32(s.Mtim.Sec), uint32(s.Mtim.Nsec)},
		dev:   uint32(s.Dev),
		ino:   uint32(s.Ino),
		mode:  canonicalMode(uint32(s.Mode)), //nolint:unconvert // 16 bits on macOS
		uid:   s.Uid,
		gid:   s.Gid,
		size:  uint32(s.Size),
	}, nil
}
