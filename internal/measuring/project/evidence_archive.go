package project

import (
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/plumbing/disk"
)

// Evidence gives the archive that the suite's judges read. It lasts as long as the project is open.
func (p *Project) Evidence() *evidence.Archive {
	archive := evidence.At(p.Top, p.Store.Root, p.Repo)
	archive.Scope = p.Scope()
	return archive
}

// FindEvidence gives the archive in the folder root or, when that is empty, beside the
// store nearest to the working directory. It needs no suite, and must be closed.
func FindEvidence(root string) (*evidence.Archive, error) {
	start, err := disk.RealPath(root)
	if err != nil {
		return nil, err
	}
	repository, err := repo.Open(start)
	if errors.Is(err, repo.ErrNotRepository) {
		if root == "" {
			start = rootOutsideGit(start)
		}
		return evidence.At(start, ".", nil), nil
	} else if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(repository.Top(), start)
	below = filepath.ToSlash(below)
	if err == nil && root == "" {
		below, err = NearestRoot(repository, repository.Worktree(), path.Join(below, DefaultSuiteFile))
	}
	if err != nil {
		return nil, errors.Join(err, repository.Close())
	}
	return evidence.At(repository.Top(), below, repository), nil
}

func rootOutsideGit(start string) string {
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_, err := os.Lstat(filepath.Join(dir, DefaultSuiteFile))
		if err == nil || evidence.At(dir, ".", nil).WasStarted() {
			return dir
		}
	}
	return start
}
