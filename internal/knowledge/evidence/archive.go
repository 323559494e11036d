// Package evidence keeps domain rules as Markdown files, and gives readers only
// the content that a person has consolidated.
package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// The folders inside the archive.
const (
	sourcesFolder   = "sources"
	conflictsFolder = "conflicts"
	snapshotFolder  = ".snapshot"
)

const attributesFile = ".gitattributes"

func unitFile(id string) string     { return id + ".md" }
func sourceFile(id string) string   { return sourcesFolder + "/" + id + ".md" }
func conflictFile(id string) string { return conflictsFolder + "/" + id + ".md" }

// Archive is the evidence folder of a working tree. It need not exist yet.
type Archive struct {
	top string
	// folder is slash-separated and relative to top.
	folder string
	repo   *repo.Repo // nil outside git
	Flags
}

// Flags is what a typed command needs to reach an archive, each flag after a space.
type Flags string

// Command spells an evidence command for a message.
func (f Flags) Command(arguments string) string {
	return "`digline evidence " + arguments + string(f) + "`"
}

// Of gives the archive that a project's judges read. It lasts as long as the project is open.
func Of(p *project.Project) *Archive {
	a := &Archive{top: p.Top, folder: path.Dir(p.Store.Evidence()), repo: p.Repo}
	if !a.isNearest() {
		a.Flags = Flags(" --root " + words.ShellWord(repo.FromHere(p.OnDisk(p.Store.Root))))
	}
	return a
}

// isNearest reports whether a command without flags reaches the archive from the working directory.
func (a *Archive) isNearest() bool {
	nearest, err := Find("")
	if err != nil {
		return false
	}
	defer nearest.Close()
	return nearest.onDisk(".") == a.onDisk(".")
}

// Find gives the archive in the folder root or, when that is empty, beside the
// store nearest to the working directory. It needs no suite, and must be closed.
func Find(root string) (*Archive, error) {
	start, err := realPath(root)
	if err != nil {
		return nil, err
	}
	repository, err := repo.Open(start)
	if errors.Is(err, repo.ErrNotRepository) {
		if root == "" {
			start = rootOutsideGit(start)
		}
		return &Archive{top: start, folder: gitstore.EvidenceFolder}, nil
	} else if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(repository.Top(), start)
	if below = filepath.ToSlash(below); err == nil && root == "" {
		below, err = project.RootOf(repository.Worktree(), path.Join(below, project.DefaultSuiteFile))
	}
	if err != nil {
		return nil, errors.Join(err, repository.Close())
	}
	return &Archive{top: repository.Top(), folder: path.Join(below, gitstore.EvidenceFolder), repo: repository}, nil
}

func rootOutsideGit(start string) string {
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, project.DefaultSuiteFile)) || exists(filepath.Join(dir, gitstore.EvidenceFolder, snapshotFolder)) {
			return dir
		}
	}
	return start
}

func realPath(file string) (string, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist", absolute)
	}
	return resolved, err
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// Close releases what Find opened.
func (a *Archive) Close() error {
	if a.repo == nil {
		return nil
	}
	return a.repo.Close()
}

// onDisk gives the absolute path of a file of the archive.
func (a *Archive) onDisk(name string) string {
	return filepath.Join(a.top, filepath.FromSlash(a.folder), filepath.FromSlash(name))
}

// named spells a file of the archive for a message: from the top of the working tree.
func (a *Archive) named(name string) string { return path.Join(a.folder, name) }

func (a *Archive) write(name string, content []byte) error {
	if err := disk.Write(a.onDisk(name), 0o666, disk.Bytes(content)); err != nil {
		return fmt.Errorf("write %s: %w", a.named(name), err)
	}
	return nil
}

// errNoFolder is for an archive of which no trace is known, and so may never have been started.
var errNoFolder = errors.New("does not exist")

// checkFolders refuses a missing archive, and a link that would lead a write or a removal out of it.
func (a *Archive) checkFolders() error {
	for _, name := range []string{".", sourcesFolder, conflictsFolder, snapshotFolder} {
		switch info, err := os.Lstat(a.onDisk(name)); {
		case errors.Is(err, fs.ErrNotExist) && name == ".":
			return cmp.Or(a.lostManifest(), fmt.Errorf("the folder %s %w: restore it, or start one with %s", a.folder, errNoFolder, a.Command("new ID")))
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !info.IsDir():
			return fmt.Errorf("%s is a file or a link: replace it with a real folder", a.named(name))
		}
	}
	return nil
}

// locked runs task while no other process writes to the archive. It must not be nested.
func (a *Archive) locked(task func() error) error {
	if err := a.checkFolders(); err != nil {
		return err
	}
	if ignore := snapshotFolder + "/.gitignore"; !exists(a.onDisk(ignore)) {
		if err := a.write(ignore, []byte("*\n")); err != nil {
			return err
		}
	}
	lock := flock.New(a.onDisk(snapshotFolder+"/.lock"), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", a.folder, err)
	}
	defer lock.Close()
	return task()
}
