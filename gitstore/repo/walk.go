package repo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// scan lists the tracked files under some roots, absent ones too, and then the untracked ones that are not ignored.
func (d *disk) scan(roots roots, withUntracked bool) (found []diskFile, err error) {
	var untracked []diskFile
	err = parallel.All(func() (err error) {
		found, err = d.tracked(roots)
		return err
	}, func() error {
		rules, err := d.outerIgnoreRules()
		if err == nil && withUntracked {
			untracked, err = d.untracked(nil, roots, "", rules)
		}
		return err
	})
	return append(found, untracked...), err
}

func (d *disk) tracked(roots roots) (found []diskFile, err error) {
	isFolder := map[string]bool{"": true} // git does not look beyond a symlink
	var reachable func(prefix string) bool
	reachable = func(prefix string) bool {
		if _, known := isFolder[prefix]; !known {
			parent, _ := path.Split(prefix[:len(prefix)-1])
			stat, err := lstat(d.abs(prefix)) // a failure recurs at its first file
			isFolder[prefix] = reachable(parent) && (stat.mode == modeFolder || err != nil)
		}
		return isFolder[prefix]
	}
	for i := range d.index.entries {
		e := &d.index.entries[i]
		isLaterStage := i > 0 && d.index.entries[i-1].path == e.path
		if isLaterStage || !roots.include(e.path, e.stat.mode) {
			continue
		}
		f := diskFile{path: e.path, entry: e, absent: true}
		if prefix, _ := path.Split(e.path); reachable(prefix) {
			f.stat, err = lstat(d.top + "/" + e.path)
			if err != nil && !isAbsent(err) {
				return nil, err
			}
			f.absent = f.stat.mode == modeOther || f.stat.mode == modeFolder && e.stat.mode != ModeSubmodule
		}
		found = append(found, f)
	}
	return found, nil
}

// untracked appends the untracked files below a folder, whose prefix ends in a slash unless it is the top.
func (d *disk) untracked(found []diskFile, roots roots, prefix string, rules ignoreRules) ([]diskFile, error) {
	staged := withPrefix(d.index.entries, prefix)
	listing, err := os.ReadDir(d.abs(prefix))
	if isAbsent(err) || errors.Is(err, fs.ErrPermission) && len(staged) == 0 { // git passes over these too
		return found, nil
	}
	text, errRules := d.ruleFile(prefix + ".gitignore")
	rules, err = rules.with(text, prefix), cmp.Or(err, errRules)
	for i := 0; i < len(listing) && err == nil; i++ {
		name, isFolder := listing[i].Name(), listing[i].IsDir()
		if d.precompose {
			name = norm.NFC.String(name)
		}
		f := diskFile{path: prefix + name}
		e := entryAt(staged, f.path)
		switch {
		case e != nil && (!isFolder || e.stat.mode == ModeSubmodule):
		case name == ".git", d.foldCase && strings.EqualFold(name, ".git"), !roots.reach(f.path):
		case rules.ignores(f.path, isFolder, d.foldCase), d.isTrackedInOtherCase(f.path, isFolder):
		case isFolder && (len(withPrefix(staged, f.path+"/")) > 0 || !d.isRepository(f.path)):
			found, err = d.untracked(found, roots, f.path+"/", rules)
		default:
			f.stat, _ = lstat(d.abs(f.path)) // git passes over what has gone or is closed to it
			if f.stat.mode != modeOther && roots.include(f.path, f.stat.mode) {
				found = append(found, f)
			}
		}
	}
	return found, err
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
