package watch

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Narrowed lists what may keep after from watching a file that before did: the patterns
// of before that it no longer covers, and its own exclusions that take files from the others.
func Narrowed(before, after []string) (uncovered, exclusions []string) {
	if slices.Equal(before, after) {
		return nil, nil
	}
	now := indexCovers(after)
	var excluding []int
	for i, pattern := range after {
		if IsExclusion(pattern) {
			excluding = append(excluding, i)
		}
	}
	for i, old := range before {
		if IsExclusion(old) {
			continue
		}
		covering := now.last(old)
		if covering < 0 {
			uncovered = append(uncovered, old)
			continue
		}
		for _, j := range excluding {
			if j > covering && mayOverlap(after[j][1:], old) && !excludedBy(before[i:], after[j][1:]) {
				exclusions = append(exclusions, after[j])
			}
		}
	}
	slices.Sort(exclusions)
	return uncovered, slices.Compact(exclusions)
}

// Uncovered lists the patterns of before that no pattern of after is sure to match in full.
func Uncovered(before, after []string) []string {
	now := indexCovers(after)
	return slices.DeleteFunc(slices.Clone(before), func(old string) bool { return now.last(old) >= 0 })
}

// coverIndex finds the inclusions of a list that cover a pattern.
type coverIndex struct{ *Set }

func indexCovers(patterns []string) coverIndex { return coverIndex{New(patterns)} }

// last gives the index of the last one, or -1.
func (c coverIndex) last(old string) int {
	last := -1
	for start := startOf(old); ; start = folderOf(start) {
		for _, i := range c.byStart[start] {
			if i > last && !IsExclusion(c.patterns[i]) && covers(c.patterns[i], old) {
				last = i
			}
		}
		if start == "" {
			return last
		}
	}
}

func excludedBy(patterns []string, excluded string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return IsExclusion(pattern) && covers(pattern[1:], excluded)
	})
}

func mayOverlap(a, b string) bool {
	within := func(file, folder string) bool { return folder == "" || strings.HasPrefix(file+"/", folder+"/") }
	return within(startOf(a), startOf(b)) || within(startOf(b), startOf(a))
}

// covers reports whether now is sure to match every path that old does.
func covers(now, old string) bool {
	folder, isFolder := strings.CutSuffix(now, "/**")
	if now == old || now == Everything || isFolder && strings.HasPrefix(old+"/", folder+"/") {
		return true
	}
	if strings.ContainsAny(now, `?[`) || strings.ContainsAny(old, `?[{\`) || strings.Count(old, "**") > 1 {
		return false
	}
	// Try old with a character for "*" that only another "*" matches, and with "**" at each depth.
	const anything = "\x00"
	names := strings.Split(old, "/")
	at := slices.Index(names, "**")
	for depth := range strings.Count(now, "/") + 3 {
		tried := names
		if at >= 0 {
			tried = slices.Concat(names[:at], slices.Repeat([]string{anything}, depth), names[at+1:])
		}
		if !doublestar.MatchUnvalidated(now, strings.ReplaceAll(strings.Join(tried, "/"), "*", anything)) {
			return false
		}
	}
	return true
}
