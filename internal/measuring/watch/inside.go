package watch

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Inside gives the patterns that a path inside a folder may match, relative to
// that folder, for the whole path to match pattern.
func Inside(pattern, folder string) []string {
	parts := strings.Split(pattern, "/")
	// reached[i] says that parts[:i] can match the names so far. A "**" stays in play.
	reached := make([]bool, len(parts)+1)
	reached[0] = true
	for name := range strings.SplitSeq(folder, "/") {
		next := make([]bool, len(reached))
		for i, part := range parts {
			switch {
			case !reached[i]:
			case !doublestar.ValidatePattern(part): // braces that hold a slash: any path may match
				return []string{Everything}
			case part == Everything:
				next[i], reached[i+1] = true, true
			case doublestar.MatchUnvalidated(part, name):
				next[i+1] = true
			}
		}
		reached = next
	}
	var rests []string
	for i := range parts {
		if reached[i] {
			rests = append(rests, strings.Join(parts[i:], "/"))
		}
	}
	return rests
}
