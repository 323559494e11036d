package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/gitstore/repo"
)

// The hooks and pr see the store as git holds it, and every other command as
// the disk does. A store in a repository refuses a file on which the two disagree.

// The causes of a DamageError about such a file.
var (
	ErrIgnored = errors.New("it is ignored by git, so no commit can hold it and it gates nothing")
	ErrDeleted = errors.New("git tracks it, but it was deleted from the working tree")
	ErrSparse  = errors.New("git tracks it, but this sparse checkout leaves it out")
)

// committedFiles matches, below the store's folder, the files that gate changes.
var committedFiles = []string{
	"approvers", "approvers.jsonl", "*/baselines/*.json", "*/baselines/*" + detailsEnding,
	"*/register/*.jsonl", "*/ledger/*.jsonl",
}

func isCommitted(file string) bool {
	_, below, _ := InStore(file)
	return slices.ContainsFunc(committedFiles, func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Join(below...))
		return matches
	})
}

// RefuseIgnored fails if git ignores one of the files, whether or not it exists.
func (s *Store) RefuseIgnored(files ...string) error {
	if s.repo == nil {
		return nil
	}
	for _, file := range files {
		ignored, err := s.repo.Ignores(file)
		if err != nil {
			return err
		}
		if ignored {
			advice := fmt.Sprintf("type `git check-ignore -v %s` to see the rule, and make an exception to it",
				repo.Typed(s.top, file))
			return &DamageError{Path: file, Cause: ErrIgnored, Remedy: advice}
		}
	}
	return nil
}

// refuseMissing fails if git tracks a file that is not on the disk.
func (s *Store) refuseMissing(file string) error {
	if s.repo == nil {
		return nil
	}
	tracked, err := namesIn(s.repo.Index(), file)
	if err != nil || s.isRetired(file) {
		return err
	}
	if len(tracked) == 0 {
		return s.refuseRemovedBook(file)
	}
	// A file that a sparse checkout leaves out still counts as part of the working tree.
	sparse, err := namesIn(s.repo.Worktree(), file)
	if err != nil {
		return err
	}
	if len(sparse) > 0 {
		advice := fmt.Sprintf("type `git sparse-checkout add %s`", repo.Typed(s.top, s.folder()))
		return &DamageError{Path: file, Cause: ErrSparse, Remedy: advice}
	}
	if file == s.Approvers() { // that is how the list is ended, and the committed one governs until then
		return nil
	}
	tracked, err = namesIn(s.repo.Index(), s.folder())
	if err != nil {
		return err
	}
	deleted := slices.DeleteFunc(tracked, func(other string) bool {
		_, err := os.Lstat(s.onDisk(other))
		return err == nil || s.isRetired(other)
	})
	return &DamageError{Path: file, Cause: ErrDeleted, Remedy: fmt.Sprintf("type `git restore -- %s`",
		repo.Typed(s.top, deleted...))}
}

// refuseRemovedBook fails if the removal of a committed book is staged, so that nobody begins it again.
func (s *Store) refuseRemovedBook(file string) error {
	if path.Ext(file) != ".jsonl" {
		return nil
	}
	head, err := s.repo.Head()
	if err != nil {
		return err
	}
	committed, err := namesIn(s.repo.At(head), file)
	if err != nil || len(committed) == 0 {
		return err
	}
	// A register that goes with its baseline is how a first promotion is amended. Promoting checks that case.
	if _, err := s.stat(s.Baseline()); err != nil && file == s.Register() {
		return nil
	}
	advice := fmt.Sprintf("type `git checkout HEAD -- %s`", repo.Typed(s.top, file))
	return &DamageError{Path: file, Cause: ErrDeleted, Remedy: advice}
}

// isRetired reports whether file is a baseline that its register's last line removed.
func (s *Store) isRetired(file string) bool {
	layout, isBaseline := BaselineFileOf(file)
	if !isBaseline {
		return false
	}
	book, _ := s.readDisk(layout.Register()) // whoever reads the register reports its faults
	return gjson.GetBytes(book, "..#.act|@reverse|0").Str == "retirement"
}

// namesIn lists the files at or below root, and hashes none.
func namesIn(files repo.Snapshot, root string) (names []string, err error) {
	_, err = files.Files(repo.Selection{Roots: []string{root}, Keep: func(file string) bool {
		if _, _, inStore := InStore(file); inStore { // not a submodule that holds the store
			names = append(names, file)
		}
		return false
	}})
	slices.Sort(names)
	return names, err
}

// IgnoredFiles finds the baselines, books and approvers that are on the disk
// and that git ignores. It looks in the stores at the top and above each of near.
func IgnoredFiles(r *repo.Repo, near []string) (ignored []*DamageError, _ error) {
	for _, root := range foldersAbove(near) {
		s := &Store{Layout: Layout{Root: root}, top: r.Top(), repo: r}
		if _, err := os.Stat(s.onDisk(s.folder())); err != nil {
			continue
		}
		for _, pattern := range committedFiles {
			files, _ := fs.Glob(os.DirFS(s.onDisk(s.folder())), pattern) // only a bad pattern fails
			for _, file := range files {
				err := s.RefuseIgnored(path.Join(s.folder(), file))
				if damage, ok := errors.AsType[*DamageError](err); ok {
					ignored = append(ignored, damage)
				} else if err != nil {
					return nil, err
				}
			}
		}
	}
	return ignored, nil
}

// foldersAbove lists the top and each folder above one of the files: wherever their stores could be.
func foldersAbove(files []string) []string {
	folders := []string{"."}
	for _, file := range files {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
