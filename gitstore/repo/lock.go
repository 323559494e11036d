package repo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// lockPatience is how long to wait for another process to release a lock.
const lockPatience = 15 * time.Second

// errBusy marks a failure that another attempt may not meet.
var errBusy = errors.New("another git process is at work")

// retryWhileBusy repeats attempt until it succeeds, fails for good or runs out of patience.
func retryWhileBusy(ctx context.Context, attempt func() error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 2 * time.Millisecond, MaxInterval: 40 * time.Millisecond,
		Multiplier: 1.5, RandomizationFactor: 0.5,
	}
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = attempt()
		if errors.Is(last, errBusy) {
			return struct{}{}, last
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(lockPatience))
	if err != nil && !errors.Is(err, errBusy) {
		return err
	}
	return last
}

// lock takes git's lock on path: the file path.lock, made exclusively.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	path += ".lock"
	take := func() error {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%w; if none is, remove %s", errBusy, path)
		}
		if err != nil {
			return err
		}
		return file.Close()
	}
	// Patience is for one holder. A queue that moves is waited out, however long it is.
	for {
		before, _ := lstat(path)
		err = retryWhileBusy(ctx, take)
		if after, _ := lstat(path); !errors.Is(err, errBusy) || after == before {
			return func() { os.Remove(path) }, err
		}
	}
}

// scratchName is an unused name beside path. Git takes no name that ends in
// .lock for a ref, and prunes tmp_obj_ files that a crash leaves among objects.
func scratchName(path string) string {
	return filepath.Join(filepath.Dir(path), "tmp_obj_"+rand.Text()+".lock")
}

// replaceFile puts new content at path in one step, once that content is on disk.
func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(scratchName(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func replaceBytes(path string, mode fs.FileMode, data []byte) error {
	return replaceFile(path, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
