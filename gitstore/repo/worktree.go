package repo

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// Worktree is the disk at the time of each call: the tracked files that exist
// and the untracked ones that are not ignored, each with the id that `git add`
// would give it. A file that a sparse checkout left out counts as it is staged.
// A submodule or nested repository is one file: its commit or, when it is
// dirty, a digest of what it holds.
func (r *Repo) Worktree() Snapshot {
	return snapshot{r.top, func() (source, error) { return r.disk() }}
}

// Folder is like Worktree for a folder outside git. It honours .gitignore files.
func Folder(dir string) Snapshot {
	top, err := realPath(dir)
	return snapshot{top, func() (source, error) { return newDisk(nil, top, sha1Kind, config{}, &index{}), err }}
}

// disk is the working tree during one operation.
type disk struct {
	repo       *Repo // nil outside git
	top        string
	hash       hashKind
	config     config
	index      *index
	attributes attributes
	emptyBlob  ID
	folded     func() map[string]string

	foldCase, precompose  bool
	trustMode, trustLinks bool
}

func (r *Repo) disk() (*disk, error) {
	c, err := r.config()
	if err != nil {
		return nil, err
	}
	idx, err := r.index()
	if err != nil {
		return nil, err
	}
	return newDisk(r, r.top, r.format.hash, c, idx), nil
}

func newDisk(r *Repo, top string, hash hashKind, c config, idx *index) *disk {
	d := &disk{
		repo: r, top: top, hash: hash, config: c, index: idx,
		emptyBlob:  idOfSum(hash.start(plumbing.BlobObject, 0)),
		foldCase:   c.flag("core.ignorecase", false),
		precompose: runtime.GOOS == "darwin" && c.flag("core.precomposeunicode", false),
		trustMode:  c.flag("core.filemode", hasExecutableBit),
		trustLinks: c.flag("core.symlinks", true),
	}
	d.attributes.disk = d
	d.folded = sync.OnceValue(d.foldedPaths)
	return d
}

func (d *disk) abs(path string) string { return filepath.Join(d.top, filepath.FromSlash(path)) }

// diskFile is a path that is tracked, on disk, or both.
type diskFile struct {
	path   string
	entry  *indexEntry // nil when untracked
	stat   fileStat
	absent bool
}

// isSparse reports a file that exists in the index alone, on purpose.
func (f diskFile) isSparse() bool {
	return f.absent && f.entry != nil && f.entry.flags&skipWorktree != 0
}

// isSkipped reports a file that git does not look at. In a sparse checkout it
// does look at a skip-worktree file that is on disk after all.
func (d *disk) isSkipped(f diskFile) bool {
	if f.entry == nil || f.entry.flags&skipWorktree == 0 {
		return false
	}
	isSparse := d.config.flag("core.sparsecheckout", false)
	return f.absent || !isSparse || d.config.flag("sparse.expectfilesoutsideofpatterns", false)
}

// modeOf returns the mode that `git add` would record.
func (d *disk) modeOf(f diskFile) Mode {
	staged := modeOther
	if f.entry != nil {
		staged = f.entry.stat.mode
	}
	switch {
	case f.absent:
		return staged
	case f.stat.mode == modeFolder:
		return ModeSubmodule
	case !f.stat.mode.isRegular():
		return f.stat.mode
	case staged == ModeSymlink && !d.trustLinks, staged.isRegular() && !d.trustMode:
		return staged
	case !d.trustMode:
		return ModeRegular
	}
	return f.stat.mode
}

// isUntouched reports whether stat data proves that a file is as it was staged.
func (d *disk) isUntouched(f diskFile) bool {
	e := f.entry
	if e == nil || e.flags&(stageBits|intentToAdd) != 0 || e.stat.mode != d.modeOf(f) {
		return false
	}
	was, now := e.stat, f.stat
	if was.size != now.size || was.size == 0 && e.id != d.emptyBlob { // size 0 is git's mark for "look again"
		return false
	}
	// A file as new as the index may have changed again within the same tick.
	return was.mtime == now.mtime && was.mtime.before(d.index.written) && was.ctime == now.ctime &&
		was.ino == now.ino && was.uid == now.uid && was.gid == now.gid
}

// inspect looks at one path. A folder has an entry only if it is a submodule.
func (d *disk) inspect(path string) (f diskFile, err error) {
	f = diskFile{path: path, entry: entryAt(d.index.entries, path)}
	f.stat, err = lstat(d.abs(path))
	if isAbsent(err) {
		f.absent, err = true, nil
	}
	return f, err
}

func (d *disk) modeAt(path string) (Mode, error) {
	f, err := d.inspect(path)
	if err != nil {
		return modeOther, err
	}
	below := withPrefix(d.index.entries, path+"/")
	switch {
	case f.absent && slices.ContainsFunc(below, func(e indexEntry) bool { return e.flags&skipWorktree != 0 }):
		return modeFolder, nil
	case f.absent && !f.isSparse():
		return modeOther, fs.ErrNotExist
	case f.stat.mode == modeFolder && (d.repo == nil || len(below) > 0 || !d.isRepository(path)):
		return modeFolder, nil
	}
	return d.modeOf(f), nil
}

func (d *disk) isRepository(path string) bool {
	dotGit := d.abs(path + "/.git")
	return exists(dotGit) && followGitFile(dotGit) != ""
}

func (d *disk) idAt(path string) (ID, error) {
	f, err := d.inspect(path)
	if err != nil {
		return "", err
	}
	// The disk finds a file in upper or lower case, and a commit in one alone.
	if f.entry == nil && d.foldCase {
		sameName := func(e indexEntry) bool { return strings.EqualFold(e.path, path) }
		if i := slices.IndexFunc(d.index.entries, sameName); i >= 0 {
			tracked := d.index.entries[i].path
			return "", fmt.Errorf("git has %s as %s; spell it so, or run: git mv %[2]s %[1]s", path, tracked)
		}
	}
	ids, err := d.blobIDs([]diskFile{f})
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

func (d *disk) open(path string) (content, error) {
	f, err := d.inspect(path)
	if err != nil {
		return content{}, err
	}
	return d.openFile(f)
}

func (d *disk) openFile(f diskFile) (content, error) {
	if f.isSparse() {
		return d.repo.objects.openBlob(f.entry.id)
	}
	if f.stat.mode == ModeSymlink {
		target, err := os.Readlink(d.abs(f.path))
		return content{io.NopCloser(strings.NewReader(filepath.ToSlash(target))), int64(len(target))}, err
	}
	file, err := os.Open(d.abs(f.path))
	if err != nil {
		return content{}, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return content{}, err
	}
	return content{file, info.Size()}, nil
}

func (d *disk) enter(path string) (source, error) {
	sub, err := d.repo.submodule(path)
	if err != nil {
		return nil, err
	}
	return sub.disk()
}

func (d *disk) files(roots roots, selection Selection) ([]File, error) {
	found, err := d.collect(roots, selection)
	if err != nil {
		return nil, err
	}
	return d.describe(found)
}

// collect returns the selected files that count, sorted by path.
func (d *disk) collect(roots roots, selection Selection) ([]diskFile, error) {
	found, err := d.scan(roots, true)
	found = slices.DeleteFunc(found, func(f diskFile) bool {
		return f.absent && !f.isSparse() || !selection.keeps(f.path, d.modeOf(f))
	})
	slices.SortFunc(found, func(a, b diskFile) int { return strings.Compare(a.path, b.path) })
	return found, err
}

func (d *disk) describe(found []diskFile) ([]File, error) {
	ids, err := d.blobIDs(found)
	if err != nil {
		return nil, err
	}
	files := slices.Grow([]File(nil), len(found))
	for i, f := range found {
		files = append(files, File{f.path, ids[i], d.modeOf(f)})
	}
	return files, nil
}
