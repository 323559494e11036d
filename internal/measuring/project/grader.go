package project

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/imports"
	"github.com/digline/digline-go/internal/measuring/watch"
)

// largestScript keeps the search for imports out of bundles and data.
const largestScript = 1 << 20

// graderSearch finds the files of one command check or command judge.
type graderSearch struct {
	*Tree
	found map[string]bool
	// folders are where a path or a module may start, besides the folder of the file that names it.
	folders []string
}

func graderKey(program *check.Program) string {
	return fmt.Sprintf("%q %#v", program.Command, program.Files)
}

// loadGraders makes inputs of every grader's files.
func (t *Tree) loadGraders() error {
	t.graders = map[string][]string{}
	for _, rule := range t.Suite.AllRules() {
		if rule.Program == nil {
			continue
		}
		key := graderKey(rule.Program)
		if _, known := t.graders[key]; known {
			continue
		}
		files, err := t.findGraderFiles(rule.Program)
		if err != nil {
			return err
		}
		t.graders[key] = files
		t.named = append(t.named, files...)
	}
	return nil
}

// findGraderFiles lists a grader's script, and then the files under its files key
// or, without one, those that the script names or imports, followed through.
func (t *Tree) findGraderFiles(program *check.Program) ([]string, error) {
	search := graderSearch{Tree: t, found: map[string]bool{}, folders: []string{t.Suite.Dir, "."}}
	var queue []string
	for _, word := range t.Suite.NamedBy(program) {
		if search.addFile(word) {
			queue = append(queue, word)
			search.folders = append(search.folders, path.Dir(word))
		}
	}
	if program.Files != nil {
		err := search.addListed(program)
		return slices.Sorted(maps.Keys(search.found)), err
	}

	more, err := search.addAll(t.Suite.Dir, imports.OfCommand(program.Command))
	for queue = append(queue, more...); len(queue) > 0 && err == nil; queue = append(queue[1:], more...) {
		file := queue[0]
		more = nil
		if text, unread := repo.ReadFile(t.Files, file, largestScript); unread == nil {
			more, err = search.addAll(path.Dir(file), imports.OfFile(file, string(text)))
		}
	}
	return slices.Sorted(maps.Keys(search.found)), err
}

// addListed refuses a pattern that matches nothing: the file that was meant would go unguarded.
func (s *graderSearch) addListed(program *check.Program) error {
	patterns, err := s.Suite.GraderPatterns(program)
	if err != nil {
		return fmt.Errorf("%s: files: %w", s.Suite.Path, err)
	}
	unmatched, err := unmatchedIn(s.Files, watch.Inclusions(patterns))
	if err != nil {
		return err
	}
	for _, pattern := range unmatched {
		name := patternName(pattern)
		if _, err := s.Files.Lookup(name); err != nil {
			return fmt.Errorf("%s: files: %s matches no file: paths are relative to the suite file", s.Suite.Path, name)
		}
		s.addFile(name) // ignored, or behind a link
	}
	_, err = s.addMatches(patterns)
	return err
}

// addAll adds what the references of a file in dir lead to, and gives the files that are new.
func (s *graderSearch) addAll(dir string, references []imports.Reference) (added []string, err error) {
	var patterns []string
	for _, reference := range references {
		for _, folder := range s.startsOf(dir, reference) {
			file := path.Join(folder, reference.Path)
			switch {
			case file == ".." || strings.HasPrefix(file, "../"):
			case reference.Pattern:
				patterns = append(patterns, path.Join(watch.Literal(folder), reference.Path))
			case s.addFile(file):
				added = append(added, file)
			}
		}
	}
	matches, err := s.addMatches(patterns)
	return append(added, matches...), err
}

func (s *graderSearch) startsOf(dir string, reference imports.Reference) []string {
	if reference.Relative {
		return []string{dir}
	}
	folders := slices.Clone(s.folders)
	// A package is found from any folder above its user, or from that folder's src.
	for ; ; dir = path.Dir(dir) {
		folders = append(folders, dir, path.Join(dir, "src"))
		if dir == "." {
			break
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// addFile reports whether the file exists and is new to the grader.
func (s *graderSearch) addFile(file string) bool {
	// Each case has a digest of its own, so a new case is no new grader.
	if s.found[file] || file == s.Suite.Path || slices.Contains(s.Suite.CaseFiles, file) || !s.canWatch(file) {
		return false
	}
	s.sought[file] = true
	if _, err := s.Files.Lookup(file); err != nil {
		return false
	}
	s.found[file] = true
	return true
}

func (s *graderSearch) addMatches(patterns []string) (added []string, err error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	s.soughtPatterns = append(s.soughtPatterns, watch.Inclusions(patterns)...)
	matches, err := visible(s.Files, basesOf(patterns), watch.New(patterns).Matches)
	return slices.DeleteFunc(matches, func(file string) bool { return !s.addFile(file) }), err
}
