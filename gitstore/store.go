package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

// Store is one suite's files in a working tree.
type Store struct {
	Layout
	top string
	// repo is nil unless git is to be asked about the committed files.
	repo *repo.Repo
	// assumed, unless nil, stands in for the working tree's baseline.
	assumed *record.Run
}

// DamageError is a file of a store that cannot be used as it is.
type DamageError struct {
	Path   string
	Cause  error
	Remedy string
}

func (e *DamageError) Error() string { return fmt.Sprintf("%s: %v; %s", e.Path, e.Cause, e.Remedy) }

func (e *DamageError) Unwrap() error { return e.Cause }

// Open gives the store at layout below the folder top. It creates nothing, but
// finishes an Apply that a crash cut short.
func Open(top string, layout Layout) (*Store, error) { return OpenIn(nil, top, layout) }

// OpenIn is Open in the working tree of r, which may be nil. Such a store neither
// reads nor writes a committed file that git ignores, or tracks and finds missing.
func OpenIn(r *repo.Repo, top string, layout Layout) (*Store, error) {
	for _, name := range []string{layout.Tenant, layout.Suite} {
		if !record.IsName(name) {
			return nil, fmt.Errorf("%q cannot name a tenant or suite: use %s", name, record.NameRule)
		}
	}
	s := &Store{Layout: layout, top: top, repo: r}
	if err := s.refuseLargeBooks(); err != nil {
		return nil, err
	}
	switch _, err := s.stat(s.intentFile()); {
	case errors.Is(err, fs.ErrNotExist):
		return s, nil
	case err != nil:
		return nil, err
	}
	return s, s.Locked(func() error { return nil })
}

// refuseLargeBooks comes first, because a book is hashed whole, as git does, before it is read.
func (s *Store) refuseLargeBooks() error {
	books, ledger := []string{s.Register()}, s.inTenant("ledger")
	entries, _ := s.ReadFolder(ledger) // whoever reads a book reports its other faults
	for _, entry := range entries {
		books = append(books, path.Join(ledger, entry.Name()))
	}
	for _, book := range books {
		if info, err := s.stat(book); err == nil && info.Size() > record.MaxDocumentBytes {
			return &DamageError{Path: book, Cause: errTooLarge, Remedy: "restore it from git"}
		}
	}
	return nil
}

// Locked runs task while holding the tenant's lock. It must not be nested.
func (s *Store) Locked(task func() error) error {
	if err := s.hideRuns(); err != nil {
		return err
	}
	file, err := s.Locate(s.inTenant("runs", ".lock"))
	if err != nil {
		return err
	}
	lock := flock.New(file, flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock the store: %w", err)
	}
	defer lock.Close()
	if err := s.finishIntent(); err != nil {
		return err
	}
	return task()
}

func (s *Store) hideRuns() error { return s.hide(s.inTenant("runs")) }

// hide makes a folder ignore itself, whatever other ignore files say.
func (s *Store) hide(folder string) error {
	const everything = "*\n"
	file := path.Join(folder, ".gitignore")
	if current, err := s.ReadFile(file); err != nil || string(current) == everything {
		return err
	}
	return s.write(file, disk.Bytes([]byte(everything)))
}

// Locate gives the place on disk of a path of the Layout, and refuses one that
// a symbolic link leads out of the store. The store itself may be a link.
func (s *Store) Locate(file string) (string, error) {
	folder := s.onDisk(s.folder())
	full := s.onDisk(file)
	if !within(folder, full) {
		return "", fmt.Errorf("%s is outside the store", file)
	}
	for step := full; step != folder; step = filepath.Dir(step) {
		if info, err := os.Lstat(step); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		target, errTarget := filepath.EvalSymlinks(step)
		inside, errInside := filepath.EvalSymlinks(folder)
		if errTarget != nil || errInside != nil || !within(inside, target) {
			return "", fmt.Errorf("%s is a symbolic link that leaves the store: replace it with a real file or folder",
				step)
		}
	}
	return full, nil
}

func (s *Store) onDisk(file string) string { return filepath.Join(s.top, filepath.FromSlash(file)) }

func within(folder, file string) bool {
	return strings.HasPrefix(file, folder+string(filepath.Separator))
}

func (s *Store) stat(file string) (fs.FileInfo, error) {
	full, err := s.Locate(file)
	if err != nil {
		return nil, err
	}
	return os.Stat(full)
}

// ReadFile reads a file of the store. One that does not exist gives nil and no error.
func (s *Store) ReadFile(file string) ([]byte, error) {
	data, err := s.readDisk(file)
	switch {
	case err != nil || !isCommitted(file):
	case data == nil:
		err = s.refuseMissing(file)
	default:
		err = s.RefuseIgnored(file)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (s *Store) readDisk(file string) ([]byte, error) {
	info, err := s.stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", file)
	case info.Size() > record.MaxDocumentBytes:
		return nil, fmt.Errorf("%s: %w", file, errTooLarge)
	}
	data, err := os.ReadFile(s.onDisk(file))
	if errors.Is(err, fs.ErrNotExist) { // deleted since the stat
		return nil, nil
	}
	return data, err
}

// ReadFolder lists a folder of the store. One that does not exist is empty;
// one that cannot be read is an error.
func (s *Store) ReadFolder(folder string) ([]fs.DirEntry, error) {
	full, err := s.Locate(folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(full)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func (s *Store) write(file string, content disk.Content) error {
	full, err := s.Locate(file)
	if err != nil {
		return err
	}
	if err := disk.Write(full, modeOf(file), content); err != nil {
		return fmt.Errorf("write %s: %w", file, err)
	}
	return nil
}

func modeOf(file string) fs.FileMode {
	// Whoever can run git here must be able to read what hides the rest.
	if IsPrivate(file) && !strings.HasSuffix(file, "/.gitignore") {
		return 0o600
	}
	return 0o666
}
