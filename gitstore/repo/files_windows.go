package repo

import (
	"os"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const hasExecutableBit = false

// lstat fills in what Git for Windows does, whose ctime is the time of creation.
func lstat(path string) (fileStat, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return fileStat{}, err
	}
	mode, _ := filemode.NewFromOSFileMode(info.Mode()) // on failure modeOther
	stat := fileStat{mtime: timestampOf(info.ModTime()), mode: Mode(mode), size: uint32(info.Size())}
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		stat.ctime = timestampOf(time.Unix(0, data.CreationTime.Nanoseconds()))
	}
	return stat, nil
}
