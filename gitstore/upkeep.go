package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

// Tenants lists the tenants of the store at root below the folder top.
func Tenants(top, root string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(top, filepath.FromSlash(root), Folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return foldersAmong(entries), err
}

// Suites lists the suites of which a tenant holds a baseline, a register or a runs folder.
func Suites(top, root, tenant string) ([]Layout, error) {
	s := &Store{top: top, Layout: Layout{Root: root, Tenant: tenant}}
	runs, err := s.ReadFolder(s.inTenant("runs"))
	if err != nil {
		return nil, err
	}
	names := foldersAmong(runs)
	for folder, ending := range map[string]string{"baselines": ".json", "register": ".jsonl"} {
		entries, err := s.ReadFolder(s.inTenant(folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), ending); ok && record.IsName(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	var layouts []Layout
	for _, name := range slices.Compact(names) {
		layouts = append(layouts, Layout{Root: root, Tenant: tenant, Suite: name})
	}
	return layouts, nil
}

// foldersAmong keeps links too, so that one that leaves the store is refused rather than passed over.
func foldersAmong(entries []fs.DirEntry) (names []string) {
	for _, entry := range entries {
		if !entry.Type().IsRegular() && record.IsName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Siblings gives the store of each suite of this tenant, this one first. They share one lock.
func (s *Store) Siblings() ([]*Store, error) {
	layouts, err := Suites(s.top, s.Root, s.Tenant)
	stores := []*Store{s}
	for _, layout := range layouts {
		if layout != s.Layout {
			stores = append(stores, &Store{top: s.top, repo: s.repo, Layout: layout})
		}
	}
	return stores, err
}

func (s *Store) filesIn(folder string, keep func(name string) bool) (files []string, err error) {
	entries, err := s.ReadFolder(folder)
	for _, entry := range entries {
		if keep(entry.Name()) {
			files = append(files, path.Join(folder, entry.Name()))
		}
	}
	return files, err
}

// Removals is the edits that remove files.
func Removals(files []string) []Edit {
	edits := make([]Edit, len(files))
	for i, file := range files {
		edits[i].Path = file
	}
	return edits
}

// OriginalsByKey lists the copies that Migrate kept of each run.
func (s *Store) OriginalsByKey() (map[string][]string, error) {
	files, err := s.filesIn(s.Originals(), isDocument)
	byKey := map[string][]string{}
	for _, file := range files {
		key, _, _ := strings.Cut(path.Base(file), ".schema")
		byKey[key] = append(byKey[key], file)
	}
	return byKey, err
}

// InputsLists gives the file of each stored list of inputs, but for those of the digests in use.
func (s *Store) InputsLists(inUse map[string]bool) ([]string, error) {
	return s.filesIn(s.inputsFolder(), func(name string) bool { return record.IsName(name) && !inUse[name] })
}

// Refile gives a misfiled run its right name. It never replaces a file.
func (s *Store) Refile(file string) error {
	return s.Locked(func() error {
		run, err := s.readDocument(file)
		if err != nil || run == nil {
			return err
		}
		from, errFrom := s.Locate(file)
		to, errTo := s.Locate(s.Run(run.Key()))
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", s.Run(run.Key()), fs.ErrExist)
		}
		return disk.Rename(from, to)
	})
}

// staleAfter is longer than any write takes.
const staleAfter = time.Hour

// StaleFiles lists the temporary files that interrupted writes left in the
// store at root below the folder top.
func StaleFiles(top, root string) (stale []string, err error) {
	folder := path.Join(root, Folder)
	files := os.DirFS(filepath.Join(top, filepath.FromSlash(folder)))
	err = fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), disk.TemporaryPrefix) {
			var info fs.FileInfo
			info, err = entry.Info()
			if err == nil && time.Since(info.ModTime()) > staleAfter {
				stale = append(stale, path.Join(folder, file))
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // renamed into place meanwhile, or there is no store
			return nil
		}
		return err
	})
	return stale, err
}

// WriteProjection stores a run that was made elsewhere, so that neither its
// inputs nor the run that it may be rejudged from are here.
func (s *Store) WriteProjection(run *record.Run) error {
	return s.Locked(func() error { return s.write(s.Run(run.Key()), Document(run)) })
}
