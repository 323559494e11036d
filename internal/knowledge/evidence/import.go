package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
)

// Outcome is what an import or a refresh did with one source.
type Outcome string

// Only Imported and Updated change a unit, and then only its working file.
const (
	Imported     Outcome = "imported"
	Known        Outcome = "already_imported"
	StaysDeleted Outcome = "stays_deleted"
	Unchanged    Outcome = "unchanged"
	Updated      Outcome = "updated"
	InConflict   Outcome = "conflict"
)

// Acquisition is one source that was read.
type Acquisition struct {
	ID      string  `json:"id"`
	Source  string  `json:"source"`
	Outcome Outcome `json:"outcome"`
}

// located is a draft that was found and read, with the id that it would get.
type located struct {
	draft
	id string
}

// Import makes a unit of each draft in the given files and folders. If any cannot be one, it writes none.
func (a *Archive) Import(paths []string) (done []Acquisition, err error) {
	var drafts []located
	var problems []Problem
	for _, given := range paths {
		found, faults, err := a.readDrafts(given)
		if err != nil {
			return nil, err
		}
		drafts, problems = append(drafts, found...), append(problems, faults...)
	}
	if problems != nil {
		return nil, problemsError(problems, "nothing was imported")
	}
	if err := disk.MakeFolder(a.onDisk(".")); err != nil {
		return nil, err
	}
	err = a.changeUnits(func(s *state) error {
		done, problems = a.planImport(s, drafts)
		if problems != nil {
			return problemsError(problems, "nothing was imported")
		}
		for i, d := range drafts {
			if err := a.acquire(s, &d.draft, done[i]); err != nil {
				return fmt.Errorf("%w\npartly done: type the same command again", err)
			}
		}
		return nil
	})
	return done, err
}

// changeUnits runs a task that must know every unit's source, and so needs them all to parse.
func (a *Archive) changeUnits(task func(*state) error) error {
	return a.locked(func() error {
		s, err := a.beforeEdit()
		if err != nil {
			return err
		}
		if s.problems != nil {
			return problemsError(sorted(s.problems), "nothing was changed: fix the files, then type the command again")
		}
		return task(s)
	})
}

func (a *Archive) readDrafts(given string) (drafts []located, problems []Problem, err error) {
	dir, names, err := listDrafts(given)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if strings.HasPrefix(file, a.onDisk(".")+string(filepath.Separator)) {
			continue
		}
		// Relative, so that no home folder is committed and a checkout beside this one is found elsewhere too.
		source, err := filepath.Rel(a.onDisk(".."), file)
		if err != nil {
			source = file
		}
		d, faults := a.readDraft(filepath.ToSlash(source))
		drafts, problems = append(drafts, located{d, cmp.Or(d.ID, slug(name))}), append(problems, faults...)
	}
	if drafts == nil {
		return nil, nil, fmt.Errorf("%s holds no draft: name Markdown files, or a folder of them, outside %s",
			given, a.folder)
	}
	return drafts, problems, nil
}

// listDrafts leaves out of a folder what its .gitignore files do.
func listDrafts(given string) (dir string, names []string, err error) {
	file, err := disk.RealPath(given)
	if err != nil {
		return "", nil, fmt.Errorf("%s cannot be imported: %w", given, err)
	}
	if info, err := os.Stat(file); err == nil && !info.IsDir() {
		if isMarkdown(file) {
			names = []string{filepath.Base(file)}
		}
		return filepath.Dir(file), names, nil
	}
	isDraft := func(name string) bool { return isMarkdown(name) && !isIgnored(name) }
	files, err := repo.Folder(file).Files(repo.Selection{Roots: []string{"."}, Keep: isDraft})
	for _, found := range files {
		names = append(names, found.Path)
	}
	return file, names, err
}

// orphanedDrafts gives, by statement, the ids that were deleted or whose draft is no longer where it was.
func (a *Archive) orphanedDrafts(s *state) map[string]string {
	orphaned := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(s.acquired)) {
		if source := s.sourceOf(id); source == "" || !exists(a.sourceOnDisk(source)) {
			acquired, _ := parseDraft(id, []byte(s.acquired[id]))
			orphaned[acquired.Statement] = id
		}
	}
	return orphaned
}

func (a *Archive) planImport(s *state, drafts []located) (plan []Acquisition, problems []Problem) {
	idOf, taken := map[string]string{}, map[string]bool{}
	for _, e := range s.manifest {
		idOf[e.Source] = e.ID
	}
	for id, unit := range s.units {
		idOf[unit.Unit.source()], taken[id] = id, true
	}
	orphaned := a.orphanedDrafts(s)
	for _, d := range drafts {
		source := d.Support.Source
		report := func(format string, args ...any) { problems = append(problems, problemIn(source, format, args...)) }
		id, known := idOf[source]
		// Under a new name, a draft must bring back neither a deleted unit nor the text that was corrected.
		if !known {
			id, known = orphaned[d.Statement]
			if was := s.sourceOf(id); was != "" {
				report("it was imported as %s, which is gone: write its new path in %s", was, a.named(unitFile(id)))
				continue
			}
		}
		next := Acquisition{ID: cmp.Or(id, d.id), Source: source, Outcome: Imported}
		_, listed := s.manifest.find(next.ID)
		_, acquired := s.acquired[next.ID]
		switch {
		case known && taken[id]:
			next.Outcome = Known
		case taken[next.ID]:
			report("another unit has the id %s: rename %s, or give it an id in front matter",
				next.ID, path.Base(source))
		case listed || acquired:
			next.Outcome = StaysDeleted
		case !isID(next.ID):
			report("%q cannot be an id: give the draft one of %s, as its file name or in front matter",
				next.ID, idRule)
		default:
			idOf[source], taken[next.ID] = next.ID, true
		}
		plan = append(plan, next)
	}
	return plan, problems
}

// acquire writes the unit before the copy, since a copy alone is the trace of a deleted unit.
func (a *Archive) acquire(s *state, d *draft, planned Acquisition) error {
	d.ID = planned.ID
	if planned.Outcome == Imported {
		text, err := renderNew(&d.Unit)
		if err == nil {
			err = a.write(unitFile(d.ID), text)
		}
		if err != nil {
			return err
		}
	} else if s.sourceOf(d.ID) != planned.Source || s.acquired[d.ID] != "" {
		return nil
	}
	return a.write(sourceFile(d.ID), []byte(d.text))
}
