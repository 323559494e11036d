package project

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/digline/digline-go/internal/plumbing/braces"
)

const patternMarks = `*?[{\`

// splitPattern gives the plain path that a pattern starts with, and the rest.
func splitPattern(pattern string) (base, rest string) {
	if !strings.ContainsAny(pattern, patternMarks) {
		return pattern, ""
	}
	return doublestar.SplitPattern(pattern)
}

// remainders gives each pattern that the rest of a path inside folder may match,
// for the whole path to match pattern. Both are split at their slashes.
func remainders(pattern, folder []string) []string {
	// reached[i] says that pattern[:i] can match the names so far. A "**" stays in play.
	reached := make([]bool, len(pattern)+1)
	reached[0] = true
	for _, name := range folder {
		next := make([]bool, len(reached))
		for i, part := range pattern {
			if reached[i] && part == "**" {
				next[i], reached[i+1] = true, true
			} else if reached[i] && doublestar.MatchUnvalidated(part, name) {
				next[i+1] = true
			}
		}
		reached = next
	}
	var rests []string
	for i := range pattern {
		if reached[i] {
			rests = append(rests, strings.Join(pattern[i:], "/"))
		}
	}
	return rests
}

// withoutBraces lists the alternatives of a pattern, which may hold slashes.
func withoutBraces(pattern string) (plain []string) {
	before, choices, after := braces.Cut(pattern)
	if choices == nil {
		return []string{pattern}
	}
	for _, choice := range choices {
		plain = append(plain, withoutBraces(before+choice+after)...)
	}
	return plain
}

// patternIndex holds patterns by the plain path that they start with, so that
// a file is tried only against those that start at it or at a folder above it.
type patternIndex map[string][]string

func indexOf(patterns []string) patternIndex {
	index := make(patternIndex, len(patterns))
	for _, pattern := range patterns {
		start := pattern
		if special := strings.IndexAny(pattern, patternMarks); special >= 0 {
			start = folderOf(pattern[:special])
		}
		index[start] = append(index[start], pattern)
	}
	return index
}

func (index patternIndex) matches(file string) bool {
	for start := file; ; start = folderOf(start) {
		for _, pattern := range index[start] {
			if pattern == "**" || doublestar.MatchUnvalidated(pattern, file) {
				return true
			}
		}
		if start == "" {
			return false
		}
	}
}

// folderOf is empty at the top.
func folderOf(file string) string { return file[:max(0, strings.LastIndexByte(file, '/'))] }
