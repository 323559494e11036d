package repo

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/utils/ioutil"
)

func loosePath(dir string, id oid) string {
	name := string(id.hex())
	return filepath.Join(dir, name[:2], name[2:])
}

func openLoose(file *os.File) (kind plumbing.ObjectType, _ content, err error) {
	var size int64
	reader, err := objfile.NewReader(file)
	if err == nil {
		kind, size, err = reader.Header()
	}
	if err != nil {
		return kind, content{}, errors.Join(err, file.Close())
	}
	return kind, content{ioutil.NewReadCloserWithCloser(reader, file.Close), size}, nil
}

func readLoose(file *os.File, id oid) (rawObject, error) {
	kind, loose, err := openLoose(file)
	if err != nil {
		return rawObject{}, err
	}
	defer loose.Close()
	data, err := io.ReadAll(loose)
	if err == nil && sha1Kind.sum(kind, data) != id {
		err = errDamagedObject
	}
	return rawObject{kind, data}, err
}

// write stores a loose object. Unlike go-git's storage it syncs the file, since a ref will point at it.
func (s *objectStore) write(id oid, kind plumbing.ObjectType, data content) error {
	path, now := loosePath(s.dirs[0], id), time.Now()
	if os.Chtimes(path, now, now) == nil { // stored already, and now safe from pruning
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return replaceFile(path, 0o444, func(file io.Writer) error {
		buffered := bufio.NewWriter(file)
		writer := objfile.NewWriter(buffered)
		err := writer.WriteHeader(kind, data.size)
		if err == nil {
			_, err = io.Copy(writer, io.LimitReader(data, data.size))
		}
		if err == nil && writer.Hash() != id.hash() {
			err = fmt.Errorf("%w: a file changed while it was being committed", errBusy)
		}
		return errors.Join(err, writer.Close(), buffered.Flush())
	})
}

// save encodes and stores one of go-git's trees or commits.
func (s *objectStore) save(encode func(plumbing.EncodedObject) error) (oid, error) {
	encoded := &plumbing.MemoryObject{}
	if err := encode(encoded); err != nil {
		return "", err
	}
	reader, _ := encoded.Reader() // it cannot fail
	id := oidOf(encoded.Hash())
	return id, s.write(id, encoded.Type(), content{reader, encoded.Size()})
}
