package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
		return known.readAll()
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

// readAll reads to the very end, where a damaged object's checksum is found wrong.
func (c content) readAll() ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, c.size+bytes.MinRead))
	_, err := data.ReadFrom(c)
	return data.Bytes(), err
}

// lazyReader opens a file at the first read, so that one that is never read costs nothing.
type lazyReader struct {
	open func() (io.ReadCloser, error)
	file io.ReadCloser
}

func (l *lazyReader) Read(p []byte) (n int, err error) {
	if l.file == nil {
		l.file, err = l.open()
		if err != nil {
			return 0, err
		}
	}
	return l.file.Read(p)
}

func (l *lazyReader) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
