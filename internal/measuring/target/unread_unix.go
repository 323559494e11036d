//go:build unix

package target

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// hasData reports whether a pipe holds bytes that nobody has read.
func hasData(readEnd *os.File) bool {
	fionread := uint(0x4004667f)
	if runtime.GOOS == "linux" {
		fionread = 0x541b
	}
	pipe, err := readEnd.SyscallConn()
	if err != nil {
		return false
	}
	var waiting int
	_ = pipe.Control(func(fd uintptr) { waiting, _ = unix.IoctlGetInt(int(fd), fionread) })
	return waiting > 0
}
