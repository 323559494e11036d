package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// ReadFile reads a file of a snapshot, refusing one of more than limit bytes.
func ReadFile(s Snapshot, path string, limit int64) ([]byte, error) {
	file, err := s.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if known, ok := file.(content); ok {
		if known.size > limit {
			return nil, tooLarge(path, limit)
		}
		data := make([]byte, known.size)
		_, err := io.ReadFull(file, data)
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(file, max(limit, limit+1)))
	if int64(len(data)) > limit {
		return nil, tooLarge(path, limit)
	}
	return data, err
}

// ReadIfPresent is ReadFile, but gives nil for an absent file, and only for that.
func ReadIfPresent(s Snapshot, path string, limit int64) ([]byte, error) {
	data, err := ReadFile(s, path, limit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// RefuseLarger fails as ReadFile would on a file that is too large, without reading any.
func RefuseLarger(s Snapshot, path string, limit int64) error {
	file, err := s.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if known, ok := file.(content); ok && known.size > limit {
		return tooLarge(path, limit)
	}
	return nil
}

func tooLarge(path string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %d bytes", path, limit)
}

// content is an open file whose size is known before it is read.
type content struct {
	io.ReadCloser
	size int64
}

// lazyReader does its work at the first read, so that a file that is never read costs nothing.
type lazyReader func() (io.Reader, error)

func (open lazyReader) Read(p []byte) (int, error) {
	reader, err := open()
	if err != nil {
		return 0, err
	}
	return reader.Read(p)
}

func lazyContent(size int64, read func() (rawObject, error)) content {
	open := sync.OnceValues(func() (io.Reader, error) {
		found, err := read()
		return bytes.NewReader(found.data), err
	})
	return content{io.NopCloser(lazyReader(open)), size}
}
