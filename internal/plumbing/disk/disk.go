// Package disk changes files so that a crash leaves the old content or the
// new: temporary file, fsync, rename, fsync of the folder.
package disk

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// TemporaryPrefix starts the name of every file that is not yet in place.
const TemporaryPrefix = ".tmp-"

// BeforeStep is called before each "write", "sync", "rename" and "remove".
// Tests replace it to make that step fail.
var BeforeStep = func(_ string) error { return nil }

// Content writes what a file is to hold.
type Content func(io.Writer) error

// Bytes is the Content of data.
func Bytes(data []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Write replaces the file at path, making its folder if needed.
func Write(path string, mode fs.FileMode, content Content) error {
	temporary, err := Stage(path, mode, content)
	if err != nil {
		return err
	}
	if err := Rename(temporary, path); err != nil {
		_ = os.Remove(temporary)
		return err
	}
	return nil
}

// Stage writes content durably beside path and returns the temporary file's name.
func Stage(path string, mode fs.FileMode, content Content) (string, error) {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return "", err
	}
	temporary := filepath.Join(filepath.Dir(path), TemporaryPrefix+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", Fault(err)
	}
	if err := errors.Join(Append(file, content), file.Close()); err != nil {
		_ = os.Remove(temporary)
		return "", err
	}
	return temporary, nil
}

// Append writes content to an open file and syncs it.
func Append(file *os.File, content Content) error {
	if err := BeforeStep("write"); err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err := content(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return Fault(err)
	}
	return sync(file)
}

// Rename moves a file durably, replacing what is at the new path.
func Rename(from, to string) error {
	if err := BeforeStep("rename"); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return Fault(err)
	}
	return SyncFolder(filepath.Dir(to))
}

// Remove deletes a file durably. A file that is already gone is no error.
func Remove(path string) error {
	if err := BeforeStep("remove"); err != nil {
		return err
	}
	err := os.Remove(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) { // whoever removed it may not have synced
		err = SyncFolder(filepath.Dir(path))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return Fault(err)
}

// MakeFolder makes a folder and its parents durably.
func MakeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MakeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return Fault(err)
	}
	return SyncFolder(filepath.Dir(dir))
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" { // it cannot sync a folder
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(sync(folder), folder.Close())
}

func sync(file *os.File) error {
	if err := BeforeStep("sync"); err != nil {
		return err
	}
	return Fault(file.Sync())
}
