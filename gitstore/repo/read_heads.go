package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// ErrNotPlainFile reports a folder, a submodule, a symlink or a path through one.
var ErrNotPlainFile = errors.New("not a plain file; symlinks are not followed")

// largestInflated bounds memory: git's deltas are put together whole.
const largestInflated = 64 << 20

// ReadHeads reads the first size bytes of many files. The paths are clean,
// and no symlink is followed. It calls visit concurrently.
func ReadHeads(
	ctx context.Context, s Snapshot, paths []string, size int,
	visit func(i int, head []byte, err error),
) error {
	own, ok := s.(snapshot)
	if !ok {
		return fmt.Errorf("%T is not a snapshot of this package", s)
	}
	src, err := own.load()
	if err != nil {
		return err
	}
	own.load = func() (source, error) { return src, nil }
	folders := map[string]func() (place, error){}
	for _, file := range paths {
		if dir, _ := path.Split(file); folders[dir] == nil {
			folders[dir] = sync.OnceValues(func() (place, error) { return own.plainFolder(dir) })
		}
	}
	return parallel.Each(ctx, len(paths), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
		var head []byte
		dir, name := path.Split(paths[i])
		folder, err := folders[dir]()
		if err == nil {
			head, err = folder.readHead(name, size)
		}
		visit(i, head, err)
		return nil
	})
}

func (s snapshot) plainFolder(dir string) (place, error) {
	at, err := s.resolve(dir)
	if err == nil && at.path != strings.TrimSuffix(dir, "/") {
		err = ErrNotPlainFile
	}
	return at, err
}

func (p place) readHead(name string, size int) ([]byte, error) {
	at, err := p.child(name)
	if err != nil {
		return nil, err
	}
	if !at.mode.isRegular() {
		return nil, ErrNotPlainFile
	}
	file, err := at.source.open(at.inner)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, onDisk := at.source.(*disk); !onDisk && file.size > largestInflated {
		return nil, fmt.Errorf("larger than the limit of %d MiB", largestInflated>>20)
	}
	head := make([]byte, min(file.size, int64(size)))
	_, err = io.ReadFull(file, head)
	return head, err
}
