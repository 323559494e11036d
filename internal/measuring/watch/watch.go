// Package watch says which files a suite's watch patterns match, and whether an edit narrowed them.
package watch

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Everything is the pattern that matches the whole repository.
const Everything = "**"

const specialCharacters = `*?[{\`

// Set is a list of patterns. One that starts with "!" excludes, and the last that matches a file decides.
type Set struct {
	patterns []string
	// byStart holds the patterns' indexes by the plain path that they start with, so that
	// a file is tried only against those that start at it or at a folder above it.
	byStart map[string][]int
}

// New indexes the patterns.
func New(patterns []string) *Set {
	s := &Set{patterns: patterns, byStart: make(map[string][]int, len(patterns))}
	for i, pattern := range patterns {
		start := startOf(strings.TrimPrefix(pattern, "!"))
		s.byStart[start] = append(s.byStart[start], i)
	}
	return s
}

// Matches reports whether a file is watched.
func (s *Set) Matches(file string) bool {
	pattern := s.deciding(file)
	return pattern != "" && !IsExclusion(pattern)
}

// Excludes reports whether an exclusion keeps a file from being watched.
func (s *Set) Excludes(file string) bool { return IsExclusion(s.deciding(file)) }

// deciding gives the last pattern that matches a file, or "".
func (s *Set) deciding(file string) (pattern string) {
	last := -1
	s.visit(file, func(i int) {
		if i > last {
			last, pattern = i, s.patterns[i]
		}
	})
	return pattern
}

// Unmatched lists the patterns, exclusions too, that match none of the files.
func (s *Set) Unmatched(files []string) (unmatched []string) {
	matched := make([]bool, len(s.patterns))
	for _, file := range files {
		s.visit(file, func(i int) { matched[i] = true })
	}
	for i, pattern := range s.patterns {
		if !matched[i] {
			unmatched = append(unmatched, pattern)
		}
	}
	return unmatched
}

// visit gives the index of each pattern that matches the file.
func (s *Set) visit(file string, matched func(int)) {
	for start := file; ; start = folderOf(start) {
		for _, i := range s.byStart[start] {
			pattern := strings.TrimPrefix(s.patterns[i], "!")
			if pattern == Everything || doublestar.MatchUnvalidated(pattern, file) {
				matched(i)
			}
		}
		if start == "" {
			return
		}
	}
}

// IsExclusion reports whether a pattern leaves files out.
func IsExclusion(pattern string) bool { return strings.HasPrefix(pattern, "!") }

// Inclusions drops the exclusions from a list.
func Inclusions(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), IsExclusion)
}

var escaper = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// Literal is the pattern that matches only name.
func Literal(name string) string {
	if IsExclusion(name) {
		return `\` + escaper.Replace(name)
	}
	return escaper.Replace(name)
}

// Split gives the plain path that a pattern starts with, and the rest.
func Split(pattern string) (base, rest string) {
	if !strings.ContainsAny(pattern, specialCharacters) {
		return pattern, ""
	}
	return doublestar.SplitPattern(pattern)
}

// startOf is the path at or below which all matches lie. It is empty for the top.
func startOf(pattern string) string {
	if special := strings.IndexAny(pattern, specialCharacters); special >= 0 {
		return folderOf(pattern[:special])
	}
	return pattern
}

func folderOf(file string) string { return file[:max(0, strings.LastIndexByte(file, '/'))] }
