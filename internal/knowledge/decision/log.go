package decision

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/input"
)

// ErrNoRecords reports a project that keeps no decision records.
var ErrNoRecords = errors.New("no decision records in docs/adr, doc/adr or docs/decisions; " +
	"name their folder with --dir or in .adr-dir")

// Log is a project's decision records. Every call reads them afresh, and calls
// may run at the same time.
type Log struct {
	repo *repo.Repo // nil outside git
	// top is the project's folder; the user's paths start from here.
	top, here string
	files     repo.Snapshot
	// dir is the records' folder from the top, or "" to look for it.
	dir string
}

// In gives the log of an open repository. Paths start from its top.
func In(r *repo.Repo) *Log { return &Log{repo: r, top: r.Top(), here: r.Top(), files: r.Worktree()} }

// Open gives the log of the repository that holds the folder here or, outside
// git, of that folder. Paths start from here. Unless empty, dir holds the records.
func Open(here, dir string) (l *Log, err error) {
	here, err = disk.RealPath(here)
	if err != nil {
		return nil, err
	}
	if r, err := repo.Open(here); errors.Is(err, repo.ErrNotRepository) {
		l = &Log{top: here, files: repo.Folder(here)}
	} else if err != nil {
		return nil, err
	} else {
		l = In(r)
	}
	l.here = here
	if dir != "" {
		l.dir, err = l.fromTop(dir)
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

// Close closes the repository of a log that Open gave.
func (l *Log) Close() error {
	if l.repo == nil {
		return nil
	}
	return l.repo.Close()
}

// fromTop turns a path that the user typed into one of the repository.
func (l *Log) fromTop(typed string) (string, error) {
	name := typed
	if filepath.IsAbs(name) || l.here != l.top || !filepath.IsLocal(name) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(l.here, name)
		} else if !strings.HasPrefix(name, l.top) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(name)) // a planned file may have no folder yet
			name = filepath.Join(cmp.Or(dir, filepath.Dir(name)), filepath.Base(name))
		}
		name, _ = filepath.Rel(l.top, name) // "" on another volume, which is not local
	}
	name = filepath.Clean(name)
	first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	if typed == "" || !filepath.IsLocal(name) || strings.EqualFold(first, ".git") {
		return "", fmt.Errorf("%q is not a path in the working tree %s", typed, l.top)
	}
	return filepath.ToSlash(name), nil
}

// listing is the folder of records in one snapshot.
type listing struct {
	dir     string
	records []string
	// strays are the pages that look like records, and are not read.
	strays []Finding
}

func (s *listing) skip(file, advice string) {
	message := "not read as a record; " + advice
	s.strays = append(s.strays, Finding{Rule: ruleSkipped, Severity: Warn, Path: file, Message: message})
}

// find lists the records of a snapshot.
func (l *Log) find(side repo.Snapshot) (listing, error) {
	named, err := l.namedFolder(side)
	if err != nil {
		return listing{}, err
	}
	candidates := []string{"docs/adr", "doc/adr", "docs/decisions"}
	if named != "" {
		candidates = []string{named}
	}
	var found listing
	for _, dir := range candidates {
		s, exists, err := list(side, dir)
		switch {
		case err != nil:
			return s, err
		case len(s.records) > 0 && len(found.records) > 0:
			const advice = "only %s is read, so move the records of %s there, or name one folder in .adr-dir"
			found.skip(slices.Min(s.records), fmt.Sprintf(advice, found.dir, dir))
		case len(s.records) > 0, exists && found.dir == "":
			found = s
		}
	}
	switch {
	case found.dir != "":
		return found, nil
	case named != "":
		return found, missingFolder(named)
	}
	return found, ErrNoRecords
}

// missingFolder is a folder that was named and is not there.
type missingFolder string

func (dir missingFolder) Error() string {
	return "no records can be read from " + string(dir) +
		", which is absent, empty, ignored by git or a symlink; correct --dir or .adr-dir"
}

func (l *Log) namedFolder(side repo.Snapshot) (string, error) {
	const pointer, longest = ".adr-dir", 4096
	if l.dir != "" {
		return l.dir, nil
	}
	data, err := repo.ReadIfPresent(side, pointer, longest)
	if err != nil || data == nil {
		return "", err
	}
	text, err := input.Text(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", pointer, err)
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil
	}
	return path.Clean(strings.ReplaceAll(text, `\`, "/")), nil
}

func list(side repo.Snapshot, dir string) (s listing, exists bool, err error) {
	s.dir = dir
	// Nothing is kept, since names are enough and ids would have to be computed.
	_, err = side.Files(repo.Selection{Roots: []string{dir}, Keep: func(file string) bool {
		exists = exists || file != dir
		switch numbered, onTop := idOfFile(file) != "", path.Dir(file) == dir; {
		case numbered && onTop:
			s.records = append(s.records, file)
		case numbered, onTop && isMarkdown(file) && !isCompanion(file):
			s.skip(file, "name it NNNN-title.md and keep it at the top of the folder")
		}
		return false
	}})
	return s, exists, err
}
