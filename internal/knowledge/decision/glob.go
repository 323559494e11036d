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

var namedClasses = strings.NewReplacer(
	"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9")

// expand checks a pattern and gives the brace-free globs that it stands for. Patterns are adrkit's:
// doublestar matches their names, but has neither their groups nor their rule for a leading dot.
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
	return appendGlobs(nil, namedClasses.Replace(pattern))
}

func appendGlobs(globs []string, pattern string) (_ []string, err error) {
	before, choices, after := cutBraces(pattern)
	switch {
	case len(globs) == maxAlternatives:
		return nil, fmt.Errorf("its braces give more than the limit of %d alternatives", maxAlternatives)
	case before == pattern:
		glob, err := plainGlob(strings.TrimPrefix(pattern, "./"))
		return append(globs, glob), err
	case choices == nil:
		return nil, errors.New("a { is never closed")
	case len(choices) > 1:
	case len(choices[0]) == len("a..z") && choices[0][1:3] == "..":
		choices[0] = "[" + strings.Replace(choices[0], "..", "-", 1) + "]"
	case strings.Contains(choices[0], ".."):
		return nil, errors.New("a range in braces is supported only between single characters, as in {1..9}")
	default: // as in picomatch, {name} is a name
		choices[0] = `\{` + choices[0] + `\}`
	}
	for i := 0; i < len(choices) && err == nil; i++ {
		globs, err = appendGlobs(globs, before+strings.TrimSpace(choices[i])+after)
	}
	return globs, err
}

// plainGlob rewrites picomatch's shorthands, and refuses what would quietly match nothing.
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
	glob = strings.ReplaceAll(glob, "**/**", "**")
	if strings.HasSuffix(glob, "*/**") {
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
	return slices.ContainsFunc(strings.Split(glob, `\`)[1:], func(after string) bool {
		startsName := strings.IndexFunc(after, unicode.IsLetter) == 0
		return startsName || strings.HasPrefix(after, "**") || strings.HasPrefix(after, "*.")
	})
}

// markChoices makes a group of a bare (a|b). Parentheses with no bar stay a name, as in app/(auth).
func markChoices(glob string) string {
	for i := strings.LastIndexByte(glob, '('); i >= 0; i = strings.LastIndexByte(glob[:i], '(') {
		choices, _ := splitGroup(glob[i+1:])
		if len(choices) > 1 && (i == 0 || !strings.ContainsAny(glob[i-1:i], groupKinds+`\`)) {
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
	_, group, _ := strings.Cut(pattern, "!(")
	if choices, rest := splitGroup(group); rest != "" && (rest[0] != '.' || !strings.HasPrefix(choices[0], "*")) {
		return "!(a) as any name that does not start with a; exclude with negate: true"
	}
	return ""
}

// cutBraces splits a pattern around its first {a,b}. It gives no choices if there is none, or if it is never closed.
func cutBraces(pattern string) (before string, choices []string, after string) {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '{':
			choices, after = splitBracketed(pattern[i+1:], '{', ',', '}')
			return pattern[:i], choices, after
		}
	}
	return pattern, nil, ""
}

// splitBracketed splits what precedes the closing bracket at each outermost separator. Without one it gives nil.
func splitBracketed(text string, opening, separator, closing byte) (parts []string, after string) {
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == opening:
			depth++
		case c == closing && depth == 0:
			return append(parts, text[start:i]), text[i+1:]
		case c == closing:
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return nil, ""
}

// splitGroup takes the text after a group's opening parenthesis.
func splitGroup(text string) (choices []string, rest string) {
	return splitBracketed(text, '(', '|', ')')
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
	choices, rest := splitGroup(segment[at+2:])
	isInvalid := func(part string) bool { return !isValidSegment(part) }
	return choices != nil && strings.Count(segment, "(") <= maxGroups &&
		!slices.ContainsFunc(append(choices, segment[:at], rest), isInvalid)
}

// matchesName matches one segment of a path. As in picomatch, no wildcard
// stands for a leading dot, and "[id].tsx" also matches a file of that name.
func matchesName(segment, name string) bool {
	switch {
	case segment == name:
		return true
	case strings.HasPrefix(name, ".") && !startsWithDot(segment):
		return false
	}
	return groupMatcher{}.matches(segment, name)
}

// startsWithDot reports a segment that can start with a dot that is written out.
func startsWithDot(segment string) bool {
	if groupAt(segment) != 0 || segment[0] == '!' {
		return strings.HasPrefix(strings.TrimPrefix(segment, `\`), ".") || strings.HasPrefix(segment, "[.]")
	}
	choices, _ := splitGroup(segment[2:])
	return slices.ContainsFunc(choices, startsWithDot)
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
		_, tail = splitGroup(segment[2:])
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
	choices, _ := splitGroup(group[2:])
	once := func(text string) bool {
		return slices.ContainsFunc(choices, func(choice string) bool { return known.matches(choice, text) })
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
