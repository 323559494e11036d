package repo

import (
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
)

var (
	errNoObject      = errors.New("not in this repository")
	errDamagedObject = errors.New("it is damaged; run: git fsck")
)

// largePackIndex is about 600,000 objects. go-git loads a whole pack index
// before the first lookup, so git reads a larger one, where it is installed.
var largePackIndex int64 = 16 << 20

// rawObject's data may be shared with a cache and must not be changed.
type rawObject struct {
	kind plumbing.ObjectType
	data []byte
}

// encoded is the object as go-git's decoders take it.
func (o rawObject) encoded() *plumbing.MemoryObject {
	made := &plumbing.MemoryObject{}
	made.SetType(o.kind)
	_, _ = made.Write(o.data) // it cannot fail
	return made
}

// objectStore finds the pack or loose file that holds an object, in alternates too.
type objectStore struct {
	repo            *Repo
	dirs            []string // the first is the repository's own
	contents, sizes catFile
	hasLargePack    atomic.Bool

	mu    sync.RWMutex
	packs []*pack
}

func newObjectStore(r *Repo, dir string) *objectStore {
	return &objectStore{
		repo:     r,
		dirs:     withAlternates(dir),
		contents: catFile{repo: r, mode: "--batch"},
		sizes:    catFile{repo: r, mode: "--batch-check"},
	}
}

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

// location is where an object is: in a pack, in a loose file, or where only git can read it.
type location struct {
	pack     *pack
	offset   int64
	loose    *os.File
	needsGit string
}

func (s *objectStore) locate(id oid) (location, error) {
	if s.repo.format.foreign != "" {
		return location{needsGit: s.repo.format.foreign}, nil
	}
	if at := s.findPacked(id); at.pack != nil {
		return at, nil
	}
	for _, dir := range s.dirs {
		if file, err := os.Open(loosePath(dir, id)); !isAbsent(err) {
			return location{loose: file}, err
		}
	}
	// Packs are opened at the first miss, and git may have repacked since.
	err := s.openNewPacks()
	if at := s.findPacked(id); at.pack != nil || err != nil {
		return at, err
	}
	if s.hasLargePack.Load() {
		return location{needsGit: "a very large pack"}, nil
	}
	c, err := s.repo.config()
	if err == nil && (c.has("remote.", ".promisor") || c.text("extensions.partialclone") != "") {
		return location{needsGit: "a partial clone"}, nil
	}
	return location{}, errNoObject
}

func (s *objectStore) findPacked(id oid) location {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.packs {
		if offset := p.find(id); offset != 0 {
			return location{pack: p, offset: offset}
		}
	}
	return location{}
}

func (s *objectStore) openNewPacks() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range s.dirs {
		files, err := os.ReadDir(under(dir, "pack"))
		if err != nil && !isAbsent(err) {
			return err
		}
		for _, file := range files {
			path := filepath.Join(dir, "pack", file.Name())
			isOpen := func(p *pack) bool { return p.indexPath == path }
			if !strings.HasSuffix(path, ".idx") || slices.ContainsFunc(s.packs, isOpen) {
				continue
			}
			if info, err := file.Info(); err == nil && info.Size() > largePackIndex && gitProgram() != "" {
				s.hasLargePack.Store(true)
				continue
			}
			p, err := openPack(path)
			if err == nil {
				s.packs = append(s.packs, p)
			} else if !isAbsent(err) { // git is still writing or removing an absent one
				return fmt.Errorf("%s is damaged: %w; run: git fsck", path, err)
			}
		}
	}
	return nil
}

// read returns a whole object of the given kind, or of any for plumbing.AnyObject.
func (s *objectStore) read(id oid, kind plumbing.ObjectType) (found rawObject, err error) {
	at, err := s.locate(id)
	switch {
	case err != nil:
	case at.pack != nil:
		found, err = at.pack.read(at.offset, 0)
	case at.loose != nil:
		found, err = readLoose(at.loose, id)
	default:
		found, _, err = s.contents.read(id, at.needsGit)
	}
	if err != nil {
		return found, fmt.Errorf("git object %s: %w", id.hex(), err)
	}
	if kind != plumbing.AnyObject && found.kind != kind {
		return found, fmt.Errorf("git object %s is a %s, not a %s", id.hex(), found.kind, kind)
	}
	return found, nil
}

// openBlob inflates nothing before the first read, so a blob that is too large is refused at no cost.
func (s *objectStore) openBlob(id oid) (blob content, err error) {
	at, err := s.locate(id)
	switch {
	case err != nil:
	case at.pack != nil:
		blob, err = at.pack.open(at.offset)
	case at.loose != nil:
		_, blob, err = openLoose(at.loose)
	default:
		_, blob.size, err = s.sizes.read(id, at.needsGit)
		blob = lazyContent(blob.size, func() (rawObject, error) { return s.read(id, plumbing.BlobObject) })
	}
	if err != nil {
		return content{}, fmt.Errorf("git object %s: %w", id.hex(), err)
	}
	sum := s.repo.format.hash.start(plumbing.BlobObject, blob.size)
	return content{&checkedBlob{blob, id, sum}, blob.size}, nil
}

// checkedBlob withholds the end of a blob that does not match its id. Its size counts down.
type checkedBlob struct {
	content
	id  oid
	sum hash.Hash
}

func (b *checkedBlob) Read(p []byte) (int, error) {
	n, err := b.content.Read(p)
	b.sum.Write(p[:n])
	b.size -= int64(n)
	if (b.size <= 0 || errors.Is(err, io.EOF)) && oid(b.sum.Sum(nil)) != b.id {
		return 0, fmt.Errorf("git object %s: %w", b.id.hex(), errDamagedObject)
	}
	return n, err
}

// withPrefix lists the objects whose id starts with prefix, at least two hex digits.
func (s *objectStore) withPrefix(prefix string) (ids []oid, err error) {
	for _, dir := range s.dirs {
		files, _ := os.ReadDir(under(dir, prefix[:2])) // most are absent
		for _, file := range files {
			id, err := sha1Kind.parse(ID(prefix[:2] + file.Name()))
			if err == nil && strings.HasPrefix(file.Name(), prefix[2:]) {
				ids = append(ids, id)
			}
		}
	}
	err = s.openNewPacks()
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.packs {
		packed, packErr := p.withPrefix(prefix)
		ids, err = append(ids, packed...), errors.Join(err, packErr)
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func (s *objectStore) close() (err error) {
	s.contents.close()
	s.sizes.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.packs {
		err = errors.Join(err, p.file.Close())
	}
	s.packs = nil
	return err
}

// Blob returns the content of a blob.
func (r *Repo) Blob(id ID) ([]byte, error) {
	raw, err := r.format.hash.parse(id)
	if err != nil {
		return nil, err
	}
	found, err := r.objects.read(raw, plumbing.BlobObject)
	return slices.Clone(found.data), err
}
