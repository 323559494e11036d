package decision

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// Limits on one pattern, which keep matching quick whatever a record holds.
const (
	maxPatternBytes = 1024
	maxAlternatives = 256
	maxGroups       = 8
)

// groupKinds are the signs that open a group, as in @(a|b).
const groupKinds = "?*+@!"

// expand checks a pattern and gives the brace-free globs that it stands for.
func expand(pattern string) ([]string, error) {
	switch {
	case len(pattern) > maxPatternBytes:
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxPatternBytes)
	case pattern[0] == '/':
		return nil, errors.New("drop the leading /, since patterns start at the top of the repository")
	case pattern[0] == '!' && !strings.HasPrefix(pattern, "!("):
		return nil, errors.New("a leading ! does not exclude; write negate: true")
	case strings.HasSuffix(pattern, "/"):
		return nil, errors.New("end it with /** to take in a folder's files")
	}
	for _, class := range [][2]string{{"[:digit:]", "0-9"}, {"[:lower:]", "a-z"}, {"[:upper:]", "A-Z"}, {"[:alpha:]", "a-zA-Z"}, {"[:alnum:]", "a-zA-Z0-9"}} {
		pattern = strings.ReplaceAll(pattern, class[0], class[1])
	}
	globs := []string{pattern}
	for i := 0; i < len(globs); {
		if len(globs) > maxAlternatives {
			return nil, fmt.Errorf("its braces give more than the limit of %d alternatives", maxAlternatives)
		}
		choices, err := expandFirstBraces(globs[i])
		if err != nil {
			return nil, err
		}
		if choices == nil {
			i++
		} else {
			globs[i] = choices[0]
			globs = append(globs, choices[1:]...)
		}
	}
	for i, glob := range globs {
		var err error
		if globs[i], err = plainGlob(strings.TrimPrefix(glob, "./")); err != nil {
			return nil, err
		}
	}
	return globs, nil
}

// plainGlob respells picomatch's shorthands, and refuses what would quietly match nothing.
func plainGlob(glob string) (string, error) {
	switch {
	case strings.Contains(glob, ", "):
		return "", errors.New("give each pattern an item of its own")
	case strings.Contains(glob, "[:"):
		return "", errors.New("of the named classes, only digit, lower, upper, alpha and alnum are supported")
	case hasWindowsSeparator(glob):
		return "", errors.New(`separate folders with /, since \ escapes`)
	}
	if strings.HasPrefix(glob, "**.") && !strings.Contains(glob, "/") {
		glob = "**/" + glob[1:]
	}
	// "lib/**" takes in a submodule named lib, but "src/*/**" no file directly in src.
	if glob = strings.ReplaceAll(glob, "**/**", "**"); strings.HasSuffix(glob, "*/**") {
		glob += "/*"
	}
	glob = markChoices(glob)
	for segment := range strings.SplitSeq(glob, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return "", errors.New("write it from the top of the repository, with no //, . or .. in it")
		}
		if !isLiteral(segment) && !isValidSegment(segment) {
			return "", fmt.Errorf("each bracket must close before the next /, and %d groups are the limit", maxGroups)
		}
	}
	return glob, nil
}

// hasWindowsSeparator reports a backslash that is not there to escape.
func hasWindowsSeparator(glob string) bool {
	for _, after := range strings.Split(glob, `\`)[1:] {
		if strings.HasPrefix(after, "**") || strings.HasPrefix(after, "*.") || strings.IndexFunc(after, unicode.IsLetter) == 0 {
			return true
		}
	}
	return false
}

// markChoices makes a group of a bare (a|b). Parentheses with no bar stay a name, as in app/(auth).
func markChoices(glob string) string {
	for i := strings.LastIndexByte(glob, '('); i >= 0; i = strings.LastIndexByte(glob[:i], '(') {
		if choices, _, _ := splitBracketed(glob[i+1:], '(', '|', ')'); len(choices) > 1 && (i == 0 || !strings.ContainsAny(glob[i-1:i], groupKinds+`\`)) {
			glob = glob[:i] + "@" + glob[i:]
		}
	}
	return glob
}

// picomatchReads says how adrkit's matcher departs from what a pattern means in bash and here, or gives "".
func picomatchReads(pattern string) string {
	if strings.Contains(pattern, "[!") {
		return "[!a] as ! or a; write [^a]"
	}
	if _, group, ok := strings.Cut(pattern, "!("); ok {
		if choices, rest, _ := splitBracketed(group, '(', '|', ')'); rest != "" && (rest[0] != '.' || !strings.HasPrefix(choices[0], "*")) {
			return "!(a) as any name that does not start with a; exclude with negate: true"
		}
	}
	return ""
}

// expandFirstBraces gives nil for a glob that has no braces.
func expandFirstBraces(glob string) ([]string, error) {
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '\\':
			i++
		case '{':
			choices, rest, ok := splitBracketed(glob[i+1:], '{', ',', '}')
			if !ok {
				return nil, errors.New("a { is never closed")
			}
			if only := choices[0]; len(choices) == 1 && len(only) == len("a..z") && only[1:3] == ".." {
				choices[0] = "[" + only[:1] + "-" + only[3:] + "]"
			} else if len(choices) == 1 && strings.Contains(only, "..") {
				return nil, errors.New("a range in braces is supported only between single characters, as in {1..9}")
			} else if len(choices) == 1 {
				choices[0] = `\{` + only + `\}`
			}
			for j, choice := range choices {
				choices[j] = glob[:i] + strings.TrimSpace(choice) + rest
			}
			return choices, nil
		}
	}
	return nil, nil
}

// splitBracketed splits what precedes the closing bracket at each outermost separator.
func splitBracketed(text string, opening, separator, closing byte) (parts []string, rest string, ok bool) {
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == opening:
			depth++
		case c == closing && depth == 0:
			return append(parts, text[start:i]), text[i+1:], true
		case c == closing:
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return nil, "", false
}

// groupAt is where a segment's first extglob, such as @(a|b), starts, or -1.
func groupAt(segment string) int {
	for i := 0; i+1 < len(segment); i++ {
		if segment[i] == '\\' {
			i++
		} else if segment[i+1] == '(' && strings.IndexByte(groupKinds, segment[i]) >= 0 {
			return i
		}
	}
	return -1
}

func isLiteral(segment string) bool {
	return !strings.ContainsAny(segment, `*?[\`) && groupAt(segment) < 0
}

func isValidSegment(segment string) bool {
	at := groupAt(segment)
	if at < 0 {
		return doublestar.ValidatePattern(segment)
	}
	choices, rest, valid := splitBracketed(segment[at+2:], '(', '|', ')')
	valid = valid && strings.Count(segment, "(") <= maxGroups
	for _, part := range append(choices, segment[:at], rest) {
		valid = valid && isValidSegment(part)
	}
	return valid
}

// matchesName matches one segment of a path. As in picomatch, no wildcard
// stands for a leading dot, and "[id].tsx" also matches a file of that name.
func matchesName(segment, name string) bool {
	switch {
	case segment == name:
		return true
	case strings.HasPrefix(name, ".") && !spellsDot(segment):
		return false
	case groupAt(segment) < 0:
		return doublestar.MatchUnvalidated(segment, name)
	}
	return groupMatcher{}.matches(segment, name)
}

// spellsDot reports a segment that can start with a dot that is written out.
func spellsDot(segment string) bool {
	if groupAt(segment) != 0 || segment[0] == '!' {
		return strings.HasPrefix(segment, ".") || strings.HasPrefix(segment, "[.]") || strings.HasPrefix(segment, `\.`)
	}
	choices, _, _ := splitBracketed(segment[2:], '(', '|', ')')
	return slices.ContainsFunc(choices, spellsDot)
}

// groupMatcher remembers each answer, so that nested groups cannot take exponential time.
type groupMatcher map[[2]string]bool

func (known groupMatcher) matches(segment, name string) bool {
	at := groupAt(segment)
	if at < 0 {
		return doublestar.MatchUnvalidated(segment, name)
	}
	matched, ok := known[[2]string{segment, name}]
	if ok {
		return matched
	}
	head, tail := segment[:at], segment[at:]
	if at == 0 {
		_, tail, _ = splitBracketed(segment[2:], '(', '|', ')')
		head = segment[:len(segment)-len(tail)]
	}
	if tail == "" {
		matched = known.matchesGroup(head, name)
	}
	for cut := 0; tail != "" && cut <= len(name) && !matched; cut++ {
		matched = known.matches(tail, name[cut:]) && known.matches(head, name[:cut])
	}
	known[[2]string{segment, name}] = matched
	return matched
}

func (known groupMatcher) matchesGroup(group, name string) bool {
	choices, _, _ := splitBracketed(group[2:], '(', '|', ')')
	once := func(text string) (matched bool) {
		for _, choice := range choices {
			matched = matched || known.matches(choice, text)
		}
		return matched
	}
	switch kind := group[0]; {
	case kind == '!':
		return !once(name)
	case once(name), name == "" && (kind == '?' || kind == '*'):
		return true
	case kind == '*' || kind == '+':
		for cut := 1; cut < len(name); cut++ {
			if once(name[:cut]) && known.matches(group, name[cut:]) {
				return true
			}
		}
	}
	return false
}
