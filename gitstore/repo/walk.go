package repo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// walker visits, concurrently, the tracked files under some roots and the
// untracked ones that are not ignored.
type walker struct {
	*disk
	roots roots
	visit func(diskFile) error
}

// walkStep is one folder to look into.
type walkStep struct {
	prefix    string       // with a final slash, unless it is the top
	tracked   []indexEntry // everything that the index holds below it
	rules     ignoreRules
	untracked bool // whether untracked files count here
}

func (d *disk) walk(roots roots, untracked bool, visit func(diskFile) error) error {
	rules, err := d.outerIgnoreRules()
	w := walker{d, roots, visit}
	for level := []walkStep{{"", d.index.entries, rules, untracked}}; err == nil && len(level) > 0; {
		below := make([][]walkStep, len(level))
		err = onEveryCore(len(level), func(i int) (err error) {
			below[i], err = w.step(level[i])
			return err
		})
		level = slices.Concat(below...)
	}
	return err
}

// step visits the files of one folder and returns its subfolders.
func (w walker) step(s walkStep) (below []walkStep, err error) {
	dir, err := openFolder(w.abs(s.prefix))
	if isAbsent(err) || errors.Is(err, fs.ErrPermission) && len(s.tracked) == 0 { // git passes over these too
		return nil, w.visitAbsent(s.tracked)
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	var others map[string]bool // the names on disk that the index does not account for
	if s.untracked {
		others, err = w.readNames(dir)
		if err != nil {
			return nil, err
		}
		if file := s.prefix + ".gitignore"; others[".gitignore"] || w.foldCase || entryAt(s.tracked, file) != nil {
			text, err := w.ruleFile(file)
			if err != nil {
				return nil, err
			}
			s.rules = s.rules.with(text, s.prefix)
		}
	}
	below, err = w.visitTracked(dir, s, others)
	if err != nil {
		return nil, err
	}
	for name := range others {
		next, err := w.visitUntracked(dir, s, name)
		if err != nil {
			return nil, err
		}
		below = append(below, next...)
	}
	return below, nil
}

func (w walker) readNames(dir folder) (map[string]bool, error) {
	list, err := dir.Readdirnames(-1)
	names := make(map[string]bool, len(list))
	for _, name := range list {
		if w.precompose {
			name = norm.NFC.String(name)
		}
		if name != ".git" && (!w.foldCase || !strings.EqualFold(name, ".git")) {
			names[name] = true
		}
	}
	return names, err
}

// visitTracked removes from others the names that the index accounts for.
func (w walker) visitTracked(dir folder, s walkStep, others map[string]bool) (below []walkStep, err error) {
	for name, entries := range indexChildren(s.prefix, s.tracked) {
		name, isFolder := strings.CutSuffix(name, "/")
		e := &entries[0]
		path, mode := e.path[:len(s.prefix)+len(name)], e.stat.mode
		if isFolder {
			mode = modeFolder
		}
		if !w.roots.include(path, mode) {
			continue
		}
		stat, err := dir.lstat(name)
		switch {
		case err != nil && !isAbsent(err):
			return nil, &fs.PathError{Op: "lstat", Path: w.abs(path), Err: errors.Unwrap(err)}
		case stat.mode == modeOther, isFolder != (stat.mode == modeFolder) && mode != ModeSubmodule:
			err = w.visitAbsent(entries)
		case isFolder:
			delete(others, name)
			untracked := s.untracked && !s.rules.ignores(path, true, w.foldCase)
			below = append(below, walkStep{path + "/", entries, s.rules, untracked})
		default:
			delete(others, name)
			err = w.visit(diskFile{path: path, entry: e, stat: stat})
		}
		if err != nil {
			return nil, err
		}
	}
	return below, nil
}

func (w walker) visitAbsent(entries []indexEntry) error {
	for i := range entries {
		if e := &entries[i]; w.roots.include(e.path, e.stat.mode) {
			if err := w.visit(diskFile{path: e.path, entry: e, absent: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w walker) visitUntracked(dir folder, s walkStep, name string) ([]walkStep, error) {
	path := s.prefix + name
	// A name that is ignored both as a file and as a folder needs no system call.
	if !w.roots.reach(path) || s.rules.ignores(path, false, w.foldCase) && s.rules.ignores(path, true, w.foldCase) {
		return nil, nil
	}
	stat, err := dir.lstat(name)
	if err != nil && !isAbsent(err) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	isFolder := stat.mode == modeFolder
	selected := stat.mode != modeOther && w.roots.include(path, stat.mode)
	if !selected || s.rules.ignores(path, isFolder, w.foldCase) || w.isTrackedInOtherCase(path, isFolder) {
		return nil, nil
	}
	if isFolder && !w.isRepository(path) {
		return []walkStep{{path + "/", nil, s.rules, true}}, nil
	}
	return nil, w.visit(diskFile{path: path, stat: stat})
}

func (d *disk) isTrackedInOtherCase(path string, isFolder bool) bool {
	if !d.foldCase {
		return false
	}
	staged, ok := d.folded()[lowerASCII(path)]
	if !ok || !isFolder {
		return ok && entryAt(d.index.entries, staged) != nil
	}
	here, errHere := os.Lstat(d.abs(path))
	there, errThere := os.Lstat(d.abs(staged))
	return staged != path && errHere == nil && errThere == nil && os.SameFile(here, there)
}

// foldedPaths maps each file and folder of the index, in lower case, to its name there.
func (d *disk) foldedPaths() map[string]string {
	folded := make(map[string]string, len(d.index.entries))
	for _, e := range d.index.entries {
		for name := e.path; name != "." && folded[lowerASCII(name)] == ""; name = path.Dir(name) {
			folded[lowerASCII(name)] = name
		}
	}
	return folded
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		lower[i] = wildcard{foldCase: true}.fold(c)
	}
	return string(lower)
}

func onEveryCore(n int, work func(i int) error) error {
	each := func(_ context.Context, i int) error { return work(i) }
	return parallel.Each(context.Background(), n, runtime.GOMAXPROCS(0), each)
}
