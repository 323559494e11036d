package repo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

var (
	errNoObject      = plumbing.ErrObjectNotFound
	errDamagedObject = errors.New("it is damaged; run: git fsck")
)

// objectStore reads objects through go-git's storage, and asks git for those that go-git cannot read.
type objectStore struct {
	repo *Repo
	dir  string

	mu      sync.Mutex     // go-git's storage serves one goroutine at a time
	folders []objectFolder // dir, then its alternates
	foreign string         // what leaves every object to git, if anything
	git     *catFile
}

// reopen forgets which packs there were.
func (s *objectStore) reopen() {
	_ = s.closeFolders() // they were only read
	s.foreign = s.repo.format.foreign
	for _, dir := range withAlternates(s.dir) {
		s.folders = append(s.folders, openObjectFolder(dir))
		if s.foreign == "" && hasLargePack(dir) && gitProgram() != "" {
			s.foreign = "a very large pack"
		}
	}
}

// use calls read with an object of the given kind, or of any for plumbing.AnyObject. It may call it again.
func (s *objectStore) use(id ID, kind plumbing.ObjectType, read func(plumbing.EncodedObject) error) error {
	if _, err := s.repo.format.hash.parse(string(id)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	attempt := func(found plumbing.EncodedObject, err error) error {
		if err == nil && kind != plumbing.AnyObject && found.Type() != kind {
			err = fmt.Errorf("it is a %s, not a %s", found.Type(), kind)
		}
		if err != nil {
			return err
		}
		return read(found)
	}
	err := attempt(s.find(id, kind))
	if err != nil { // git may have repacked
		s.reopen()
		err = attempt(s.find(id, kind))
	}
	if err != nil && s.foreign == "" {
		if because := s.reasonToAskGit(err); because != "" {
			err = attempt(s.fromGit(id, because))
		}
	}
	if err != nil {
		return fmt.Errorf("git object %s: %w", id, err)
	}
	return nil
}

func (s *objectStore) find(id ID, kind plumbing.ObjectType) (plumbing.EncodedObject, error) {
	if s.foreign != "" {
		return s.fromGit(id, s.foreign)
	}
	for _, folder := range s.folders {
		if found, err := folder.find(id, kind); !errors.Is(err, errNoObject) {
			return found, err
		}
	}
	return nil, errNoObject
}

// reasonToAskGit is "" where git would do no better.
func (s *objectStore) reasonToAskGit(failure error) string {
	if !errors.Is(failure, errNoObject) && !errors.Is(failure, errDamagedObject) && gitProgram() != "" {
		return "a pack that go-git cannot read"
	}
	c, _ := s.repo.config() // if unreadable, the failure stands
	if c.has("remote.", ".promisor") || c.text("extensions.partialclone") != "" {
		return "a partial clone"
	}
	return ""
}

// openBlob puts a large blob together only at the first read, so that one that is too large is refused at no cost.
func (s *objectStore) openBlob(id ID) (blob content, err error) {
	open := func() (reader io.ReadCloser, err error) {
		err = s.use(id, plumbing.BlobObject, func(found plumbing.EncodedObject) error {
			reader, err = found.Reader()
			return err
		})
		return reader, err
	}
	err = s.use(id, plumbing.BlobObject, func(found plumbing.EncodedObject) (err error) {
		blob = content{&lazyReader{open: open}, found.Size()}
		if _, inMemory := found.(*plumbing.MemoryObject); inMemory {
			blob.ReadCloser, err = found.Reader()
		}
		return err
	})
	return blob, err
}

// withPrefix lists the objects whose id starts with these bytes.
func (s *objectStore) withPrefix(prefix []byte) (ids []ID, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopen()
	if s.foreign != "" {
		return nil, errors.ErrUnsupported
	}
	for _, folder := range s.folders {
		hashes, failure := folder.whole.HashesWithPrefix(prefix)
		err = cmp.Or(err, failure)
		for _, h := range hashes {
			ids = append(ids, idOf(h))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// save encodes and stores one of go-git's trees or commits.
func (s *objectStore) save(encode func(plumbing.EncodedObject) error) (ID, error) {
	encoded := &plumbing.MemoryObject{}
	if err := encode(encoded); err != nil {
		return "", err
	}
	reader, _ := encoded.Reader() // it cannot fail
	id := idOf(encoded.Hash())
	return id, openObjectFolder(s.dir).write(id, encoded.Type(), content{reader, encoded.Size()})
}

func (s *objectStore) closeFolders() (err error) {
	for _, folder := range s.folders {
		err = errors.Join(err, folder.whole.Close())
	}
	s.folders = nil
	return err
}

func (s *objectStore) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopGit()
	return s.closeFolders()
}

// Blob returns the content of a blob.
func (r *Repo) Blob(id ID) ([]byte, error) {
	blob, err := r.objects.openBlob(id)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return blob.readAll()
}
