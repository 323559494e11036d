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
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/remedy"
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
	// Scope is what a suggested command needs to reach the archive.
	Scope remedy.Scope
}

// At gives the archive in the folder root, which is relative to top. Outside git, repository is nil.
func At(top, root string, repository *repo.Repo) *Archive {
	return &Archive{top: top, folder: path.Join(root, gitstore.EvidenceFolder), repo: repository}
}

// Command is an evidence command that reaches the archive.
func (a *Archive) Command(arguments ...string) remedy.Command {
	return remedy.Evidence.With(arguments...).In(a.Scope)
}

// WasStarted reports whether any command has written to the archive in this working tree.
func (a *Archive) WasStarted() bool { return exists(a.onDisk(snapshotFolder)) }

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// Close closes the repository.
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

// named formats a file of the archive for a message: from the top of the working tree.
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
			const absent = "the folder %s %w: restore it, or start one with %s"
			return cmp.Or(a.lostManifest(), fmt.Errorf(absent, a.folder, errNoFolder, a.Command("new", "ID")))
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
