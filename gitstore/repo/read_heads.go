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

// ReadHeads reads the first size bytes of many files, far faster than Open
// would. The paths are clean, and no symlink is followed. It calls visit
// concurrently, with bytes that are valid during that call only.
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
	buffers := sync.Pool{New: func() any { return new(make([]byte, size)) }}
	return parallel.Each(ctx, len(paths), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		dir, name := path.Split(paths[i])
		n := 0
		folder, err := folders[dir]()
		if err == nil {
			n, err = folder.readHead(name, *buffer)
		}
		visit(i, (*buffer)[:n], err)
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

func (p place) readHead(name string, buffer []byte) (int, error) {
	_, onDisk := p.source.(*disk)
	if d, ok := p.source.(*disk); ok && p.mode == modeFolder {
		if n, ok := readPlainFile(d.top+"/"+p.inner+"/"+name, buffer); ok {
			return n, nil
		}
	}
	at, err := p.child(name)
	if err != nil {
		return 0, err
	}
	if !at.mode.isRegular() {
		return 0, ErrNotPlainFile
	}
	file, err := at.source.open(at.inner)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if !onDisk && file.size > largestInflated {
		return 0, fmt.Errorf("larger than the limit of %d MiB", largestInflated>>20)
	}
	return io.ReadFull(file, buffer[:min(file.size, int64(len(buffer)))])
}
