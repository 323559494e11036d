package repo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/helper/polyfill"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// largeBlob is the size above which a blob is streamed.
const largeBlob = 4 << 20

// objectFolder is go-git's storage over one folder of objects.
type objectFolder struct {
	dir string
	// whole reads into memory. streaming does not, but would read a delta's base again at each step backward.
	whole, streaming *filesystem.ObjectStorage
}

func openObjectFolder(dir string) objectFolder {
	open := func(options filesystem.Options) *filesystem.ObjectStorage {
		files := dotgit.New(objectFiles{polyfill.New(osfs.Default), dir})
		return filesystem.NewObjectStorageWithOptions(files, cache.NewObjectLRU(16*cache.MiByte), options)
	}
	whole := open(filesystem.Options{KeepDescriptors: true})
	return objectFolder{dir, whole, open(filesystem.Options{LargeObjectThreshold: largeBlob})}
}

func (f objectFolder) loosePath(id ID) string { return under(f.dir, string(id[:2]+"/"+id[2:])) }

func (f objectFolder) find(id ID, kind plumbing.ObjectType) (plumbing.EncodedObject, error) {
	storage, hash := f.whole, id.hash()
	if kind == plumbing.BlobObject && exists(f.loosePath(id)) {
		storage = f.streaming
	}
	found, err := storage.EncodedObject(plumbing.AnyObject, hash)
	switch {
	case err != nil:
		return nil, err
	case found.Hash() != hash:
		return nil, errDamagedObject
	case found.Size() > largeBlob && storage == f.whole:
		if stored, err := f.streaming.DeltaObject(plumbing.BlobObject, hash); err == nil { // a delta is no blob
			return stored, nil
		}
	}
	return found, nil
}

// write stores a loose object.
func (f objectFolder) write(id ID, kind plumbing.ObjectType, data content) error {
	now := time.Now()
	if os.Chtimes(f.loosePath(id), now, now) == nil { // stored already, and now safe from pruning
		return nil
	}
	writer, writeHeader, err := f.whole.LazyWriter()
	if err != nil {
		return err
	}
	err = writeHeader(kind, data.size)
	if err == nil {
		_, err = io.Copy(writer, io.LimitReader(data, data.size))
	}
	if err := errors.Join(err, writer.Close()); err != nil || exists(f.loosePath(id)) {
		return err
	}
	return fmt.Errorf("%w: a file changed while it was being committed", errBusy)
}

// objectFiles shows go-git a folder of objects as it expects to find one.
type objectFiles struct {
	billy.Filesystem
	dir string
}

// Join puts the folder in place of "objects", since an alternate may have any name.
func (f objectFiles) Join(names ...string) string {
	if names[0] == "objects" {
		return filepath.Join(f.dir, filepath.Join(names[1:]...))
	}
	return filepath.Join(names...)
}

// ReadDir lists the packs that git has finished writing, with the loose-*.pack of `git maintenance` as pack-*.pack.
func (f objectFiles) ReadDir(dir string) (listed []fs.FileInfo, err error) {
	files, err := f.Filesystem.ReadDir(f.Join(dir))
	if filepath.Base(dir) != "pack" {
		return files, err
	}
	for _, file := range files {
		name, isPack := strings.CutSuffix(file.Name(), ".pack")
		if isPack && exists(under(dir, name+".idx")) {
			listed = append(listed, renamedFile{file, strings.Replace(file.Name(), "loose-", "pack-", 1)})
		}
	}
	return listed, err
}

// Open finds the packs that ReadDir renamed, and hides the alternates: go-git misses relative ones.
func (f objectFiles) Open(path string) (billy.File, error) {
	dir, name := filepath.Split(path)
	if name == "alternates" {
		return nil, fs.ErrNotExist
	}
	if rest, isPack := strings.CutPrefix(name, "pack-"); isPack && !exists(path) {
		path = dir + "loose-" + rest
	}
	return f.Filesystem.Open(path)
}

// TempFile makes the file of a new object, which go-git does not sync although a ref will point at it.
func (f objectFiles) TempFile(_, prefix string) (billy.File, error) {
	file, err := f.OpenFile(scratchName(under(f.dir, prefix)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	return syncedFile{file}, err
}

type syncedFile struct{ billy.File }

func (f syncedFile) Close() error {
	return errors.Join(f.File.(interface{ Sync() error }).Sync(), f.File.Close())
}

type renamedFile struct {
	fs.FileInfo
	name string
}

func (f renamedFile) Name() string { return f.name }

// withAlternates lists dir and the folders that it borrows objects from.
func withAlternates(dir string) []string {
	dirs := []string{dir}
	for i := 0; i < len(dirs); i++ {
		text, _ := readOptional(under(dirs[i], "info/alternates")) // if unreadable, its objects are reported missing
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if unquoted, err := strconv.Unquote(line); err == nil {
				line = unquoted
			}
			if other, err := realPath(under(dirs[i], line)); err == nil && !slices.Contains(dirs, other) {
				dirs = append(dirs, other)
			}
		}
	}
	return dirs
}

// largePackIndex is about 600,000 objects. go-git loads a whole pack index
// before the first lookup, so git reads a larger one, where it is installed.
var largePackIndex int64 = 16 << 20

func hasLargePack(dir string) bool {
	files, _ := osfs.Default.ReadDir(under(dir, "pack")) // go-git reports any failure
	return slices.ContainsFunc(files, func(file fs.FileInfo) bool {
		return strings.HasSuffix(file.Name(), ".idx") && file.Size() > largePackIndex
	})
}
