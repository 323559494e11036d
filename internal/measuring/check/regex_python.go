package check

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// translator rewrites a pattern of Python's re for regexp2, which follows .NET.
// The two disagree on \w, \s, \b and \Z, on named groups, on {,n} and on [ inside a set.
type translator struct {
	rest string
	out  strings.Builder
	// scopes holds the flags of the whole pattern, then of each open group.
	scopes []flags
	groups int
	names  map[string]int
}

// flags holds those that the translation applies itself.
type flags struct{ ascii, verbose bool }

func translate(source string) (string, error) {
	t := translator{rest: source, scopes: []flags{{}}, names: map[string]int{}}
	for t.rest != "" {
		if err := t.step(); err != nil {
			return "", err
		}
	}
	return t.out.String(), nil
}

func (t *translator) flags() *flags { return &t.scopes[len(t.scopes)-1] }

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// span takes up to limit leading characters that are in set.
func (t *translator) span(set string, limit int) string {
	n := 0
	for n < min(limit, len(t.rest)) && strings.IndexByte(set, t.rest[n]) >= 0 {
		n++
	}
	taken := t.rest[:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *translator) until(end string) (taken string, err error) {
	taken, rest, found := strings.Cut(t.rest, end)
	t.rest = rest
	if !found {
		return "", fmt.Errorf("missing %s", end)
	}
	return taken, nil
}

const (
	decimal = "0123456789"
	octal   = "01234567"
)

func (t *translator) step() (err error) {
	r := t.next()
	piece := string(r)
	switch {
	case r == '\\':
		piece, err = t.escape()
	case r == '[':
		piece, err = t.set()
	case r == '(':
		piece, err = t.group()
	case r == ')' && len(t.scopes) > 1:
		t.scopes = t.scopes[:len(t.scopes)-1]
	case r == '{':
		piece = t.repeat()
	case t.flags().verbose && strings.ContainsRune(" \t\n\r\f\v", r):
		piece = ""
	case t.flags().verbose && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
		piece = ""
	}
	t.out.WriteString(piece)
	return err
}

func (t *translator) repeat() string {
	start := t.rest
	counts := t.span(decimal, len(t.rest))
	if t.skip(",") {
		counts = cmp.Or(counts, "0") + "," + t.span(decimal, len(t.rest))
	}
	if counts != "" && t.skip("}") {
		return "{" + counts + "}"
	}
	t.rest = start
	return `\{`
}

func (t *translator) group() (string, error) {
	switch {
	case t.skip("?#"):
		_, err := t.until(")")
		return "", err
	case t.skip("?P="):
		number, err := t.groupNumber()
		return `(?:\` + number + ")", err
	}
	t.scopes = append(t.scopes, *t.flags())
	for _, opening := range []string{"?:", "?=", "?!", "?<=", "?<!", "?>"} {
		if t.skip(opening) {
			return "(" + opening, nil
		}
	}
	switch {
	case t.skip("?("):
		number, err := t.groupNumber()
		return "(?(" + number + ")", err
	case t.skip("?P<") || t.skip("?<"):
		// Named groups become numbered ones, because .NET would number them last.
		name, err := t.until(">")
		if err == nil && (name == "" || t.names[name] != 0) {
			err = fmt.Errorf("the group name %q is empty or used twice", name)
		}
		t.groups++
		t.names[name] = t.groups
		return "(", err
	case t.skip("?"):
		return t.inlineFlags()
	}
	t.groups++
	return "(", nil
}

func (t *translator) groupNumber() (string, error) {
	name, err := t.until(")")
	if err != nil {
		return "", err
	}
	number, _ := strconv.Atoi(name)
	number = cmp.Or(t.names[name], number)
	if number < 1 {
		return "", fmt.Errorf("no group is named %q", name)
	}
	return strconv.Itoa(number), nil
}

func (t *translator) inlineFlags() (string, error) {
	on, off := t.span("aimsux", len(t.rest)), ""
	if t.skip("-") {
		off = t.span("imsx", len(t.rest))
	}
	set := *t.flags()
	set.ascii = (set.ascii || strings.Contains(on, "a")) && !strings.Contains(on, "u")
	set.verbose = (set.verbose || strings.Contains(on, "x")) && !strings.Contains(off, "x")
	// regexp2's own x stays off, since white space is dropped here.
	passedOn := strings.NewReplacer("a", "", "u", "", "x", "").Replace(on) + "-x" + off
	switch {
	case on+off == "":
	case t.skip(":"):
		*t.flags() = set
		return "(?" + passedOn + ":", nil
	case t.skip(")"):
		t.scopes = t.scopes[:len(t.scopes)-1]
		*t.flags() = set
		return "(?" + passedOn + ")", nil
	}
	return "", errors.New("unknown group or flag after (?")
}

// category writes \d, \s or \w as the inside of a set.
func (t *translator) category(letter rune) string {
	sets := categories[unicode.ToLower(letter)]
	if t.flags().ascii {
		return sets.ascii
	}
	return sets.unicode
}

var categories = map[rune]struct{ unicode, ascii string }{
	'd': {`\d`, `0-9`},
	's': {`\s\x1c-\x1f`, `\t-\r\x20`},
	'w': {`\p{L}\p{N}_`, `0-9A-Za-z_`},
}

func (t *translator) escape() (string, error) {
	start := t.rest
	switch r := t.next(); r {
	case 'A':
		return `\A`, nil
	case 'Z', 'z':
		return `\z`, nil
	case 'b':
		return strings.ReplaceAll(`(?(?<=W)(?!W)|(?=W))`, "W", "["+t.category('w')+"]"), nil
	case 'B':
		return strings.ReplaceAll(`(?(?<=W)(?=W)|(?!W))`, "W", "["+t.category('w')+"]"), nil
	case 'd', 's', 'w':
		return "[" + t.category(r) + "]", nil
	case 'D', 'S', 'W':
		return "[^" + t.category(r) + "]", nil
	}
	// Three octal digits, or a leading 0, stand for a character; other digits name a group.
	t.rest = start
	if len(t.span(octal, 3)) < 3 && !strings.HasPrefix(start, "0") {
		t.rest = start
		if number := t.span(decimal, 2); number != "" {
			return `(?:\k<` + number + ">)", nil
		}
	}
	t.rest = start
	return t.character()
}

// character reads an escape that means the same inside a set and outside it.
func (t *translator) character() (string, error) {
	if t.rest == "" {
		return "", errors.New("the pattern ends in a backslash")
	}
	if digits := t.span(octal, 3); digits != "" {
		code, _ := strconv.ParseInt(digits, 8, 32)
		return literal(rune(code)), nil
	}
	switch r := t.next(); {
	case strings.ContainsRune("abfnrtv", r):
		return `\` + string(r), nil
	case r == 'x' || r == 'u' || r == 'U':
		width := map[rune]int{'x': 2, 'u': 4, 'U': 8}[r]
		digits := t.span(decimal+"abcdefABCDEF", width)
		code, err := strconv.ParseInt(digits, 16, 32)
		if err != nil || len(digits) < width || code > unicode.MaxRune {
			return "", fmt.Errorf(`\%c needs a character's %d hex digits`, r, width)
		}
		return literal(rune(code)), nil
	case (r == 'p' || r == 'P') && t.skip("{"):
		name, err := t.until("}")
		return `\` + string(r) + "{" + name + "}", err
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return "", fmt.Errorf(`the escape \%c is not supported`, r)
	default:
		return literal(r), nil
	}
}

func literal(r rune) string { return fmt.Sprintf(`\x{%x}`, r) }
