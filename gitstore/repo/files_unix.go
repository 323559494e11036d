//go:build unix

package repo

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const hasExecutableBit = true

// folder is an open folder. Asking it about a name spares the kernel a walk
// down the whole path.
type folder struct {
	*os.File
	fd int
}

func openFolder(path string) (folder, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err == nil {
			return folder{os.NewFile(uintptr(fd), path), fd}, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return folder{}, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

func lstat(path string) (fileStat, error) { return folder{fd: unix.AT_FDCWD}.lstat(path) }

func (f folder) lstat(name string) (fileStat, error) {
	var s unix.Stat_t
	for {
		err := unix.Fstatat(f.fd, name, &s, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil {
			break
		}
		if !errors.Is(err, unix.EINTR) {
			return fileStat{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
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

// readPlainFile fills buffer from a file in a third of the system calls that
// an os.File makes. It leaves every failure for the general way to explain.
func readPlainFile(path string, buffer []byte) (filled int, ok bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	defer unix.Close(fd)
	for filled < len(buffer) {
		n, err := unix.Read(fd, buffer[filled:])
		if n <= 0 {
			return filled, err == nil && filled > 0 // a pipe reads as empty
		}
		filled += n
	}
	return filled, true
}
