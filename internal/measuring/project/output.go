package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/disk"
)

// CheckOutput refuses a file, named as on a command line, that no command may
// write: an input of any suite, or anything in a store or in .git.
func (p *Project) CheckOutput(file string) error {
	_, _, err := p.outputAt(file)
	return err
}

// WriteOutput writes what --out asks for, whole or not at all, unless CheckOutput refuses it.
func (p *Project) WriteOutput(file string, content disk.Content) error {
	place, existing, err := p.outputAt(file)
	switch {
	case err != nil:
		return err
	case existing == nil:
		err = disk.Write(place, 0o666, content)
	case existing.Mode().IsRegular():
		err = disk.Write(place, existing.Mode().Perm(), content)
	default:
		err = writeStream(place, content)
	}
	if err != nil {
		return fmt.Errorf("--out %s: %w", file, disk.Fault(err))
	}
	return nil
}

func writeStream(file string, content disk.Content) error {
	stream, err := os.OpenFile(file, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(content(stream), stream.Close())
}

// outputAt gives the place that file leads to, and what is there now.
func (p *Project) outputAt(file string) (place string, existing fs.FileInfo, err error) {
	existing, _ = os.Stat(file) // followLinks reports any fault but absence
	if existing != nil && existing.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0 {
		return file, existing, nil // such as /dev/stdout, where nothing can be lost
	}
	if existing != nil && !existing.Mode().IsRegular() {
		return "", nil, fmt.Errorf("--out %s exists and is not a regular file: name a file to write", file)
	}
	place, err = followLinks(file)
	if err == nil {
		err = p.refuseReserved(place)
	}
	if err == nil && existing != nil {
		err = p.refuseInput(existing)
	}
	if err != nil {
		return "", nil, fmt.Errorf("--out %s: %w", file, err)
	}
	return place, existing, nil
}

// followLinks gives the absolute path, free of links, of a file that need not exist.
// It cleans no path before it has followed the links: "link/.." is not ".".
func followLinks(file string) (string, error) {
	dir, base := filepath.Split(strings.TrimRight(filepath.ToSlash(file), "/"))
	place, err := filepath.EvalSymlinks(file)
	if errors.Is(err, fs.ErrNotExist) && base != "" {
		if _, err := os.Lstat(file); err == nil {
			return "", errors.New("it leads through a link to nothing: name another file")
		}
		if base == "." || base == ".." {
			return "", err
		}
		dir, err = followLinks(cmp.Or(dir, "."))
		return filepath.Join(dir, base), err
	}
	if err != nil || filepath.IsAbs(place) {
		return place, err
	}
	here, err := resolve(".")
	return filepath.Join(here, place), err
}

func (p *Project) refuseReserved(place string) error {
	name, inside := relative(p.Top, place)
	if !inside {
		name = filepath.ToSlash(place)
	}
	// Some disks ignore case, and Windows also a final dot or space.
	reserved := slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(segment string) bool {
		segment = strings.TrimRight(segment, ". ")
		return segment == ".git" || segment == gitstore.Folder
	})
	if !reserved && p.Repo != nil {
		gitDir, _ := resolve(p.Repo.CommonDir())
		_, reserved = relative(gitDir, place)
	}
	if reserved {
		return fmt.Errorf("it lies in %s or in git's own folder: name a file elsewhere", gitstore.Folder)
	}
	return nil
}

// refuseInput goes by the file's identity, so that no link or other form of its name hides it.
func (p *Project) refuseInput(existing fs.FileInfo) error {
	isExisting := func(file string) bool {
		info, err := os.Stat(p.OnDisk(file))
		return err == nil && os.SameFile(info, existing)
	}
	suites, visible := []string{p.SuitePath}, false
	_, err := p.Files.Files(repo.Selection{Roots: []string{"."}, Keep: func(file string) bool {
		if path.Ext(file) == ".toml" && file != p.SuitePath {
			suites = append(suites, file)
		}
		visible = visible || isExisting(file)
		return false
	}})
	if err != nil {
		return err
	}
	for _, file := range suites {
		text, _ := repo.ReadFile(p.Files, file, largestSuiteText)
		_, isSuite := suite.Identify(text)
		if !isSuite && file != p.SuitePath && path.Base(file) != DefaultSuiteFile || text == nil {
			continue
		}
		read, err := p.filesReadBy(file)
		if slices.ContainsFunc(read, isExisting) {
			return fmt.Errorf("it would overwrite one of the suite's inputs (%s): "+
				"name a file outside the repository, or one that git ignores", file)
		}
		if err != nil && (visible || bytes.Contains(text, []byte(existing.Name()))) {
			return fmt.Errorf("it may be an input of %s, which does not load: name another file, or remove it", file)
		}
	}
	return nil
}

// largestSuiteText keeps the search for suites from reading TOML that holds data.
const largestSuiteText = 16 << 20

// filesReadBy lists a suite's inputs, and the files that it reads besides. On an error it lists those that it knows.
func (p *Project) filesReadBy(suitePath string) ([]string, error) {
	files := []string{suitePath, ".env", path.Join(path.Dir(suitePath), ".env")}
	load := p.TreeWithoutCases
	if suitePath != p.SuitePath {
		root, err := RootOf(p.Files, suitePath)
		if err != nil {
			return files, err
		}
		load = func() (*Tree, error) { return LoadSkipping(p.Files, root, suitePath, nil) }
	}
	tree, err := load()
	if err != nil {
		return files, err
	}
	files = slices.Concat(files, tree.named, tree.envFiles(p.Top))
	if capture := tree.Suite.Capture; capture != nil {
		files = append(files, capture.Log, capture.Flags, capture.CasesFile)
	}
	unseen, errUnseen := tree.unseenPatterns(p.Files)
	for _, pattern := range unseen {
		files = append(files, tree.matchesOnDisk(p.Top, pattern)...)
	}
	inputs, err := tree.Inputs()
	for _, input := range inputs {
		files = append(files, input.Path)
	}
	return files, errors.Join(errUnseen, err)
}
