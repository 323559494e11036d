package repo

import "strings"

// pattern is a path pattern of an ignore or attributes file.
type pattern struct {
	glob       string
	base       string // the folder of its file, with a final slash unless it is the top
	anchored   bool   // matches the path below base, not the last name alone
	folderOnly bool
}

func newPattern(text, base string) pattern {
	p := pattern{base: base}
	text, p.folderOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	p.glob = strings.TrimPrefix(text, "/")
	return p
}

// matches takes a path that lies below p.base.
func (p pattern) matches(path string, isFolder, foldCase bool) bool {
	if p.folderOnly && !isFolder {
		return false
	}
	text := path[len(p.base):]
	if !p.anchored {
		text = text[strings.LastIndexByte(text, '/')+1:]
	}
	return wildcard{p.glob, foldCase}.match(0, text) == matched
}

// wildcard matches bytes by git's rules, which differ from other globs in
// their classes, their ** and their handling of malformed patterns.
type wildcard struct {
	glob     string
	foldCase bool
}

// An outcome past unmatched tells earlier stars not to try again, which keeps
// matching polynomial.
type outcome int

const (
	matched outcome = iota
	unmatched
	unmatchedInFolder // only an earlier ** can help
	unmatchedAnywhere
)

func (w wildcard) fold(c byte) byte {
	if w.foldCase && 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func (w wildcard) match(at int, text string) outcome {
	for ; at < len(w.glob); at, text = at+1, text[1:] {
		if w.glob[at] == '*' {
			return w.matchStars(at, text)
		}
		if text == "" {
			return unmatchedAnywhere
		}
		c, ok := w.fold(text[0]), false
		switch w.glob[at] {
		case '?':
			ok = c != '/'
		case '[':
			ok, at = w.matchClass(at+1, c)
			if at >= len(w.glob) {
				return unmatchedAnywhere
			}
			ok = ok && c != '/'
		case '\\':
			at++
			ok = at < len(w.glob) && w.glob[at] == c
		default:
			ok = w.fold(w.glob[at]) == c
		}
		if !ok {
			return unmatched
		}
	}
	if text != "" {
		return unmatched
	}
	return matched
}

func (w wildcard) matchStars(at int, text string) outcome {
	rest := strings.TrimLeft(w.glob[at:], "*")
	next := len(w.glob) - len(rest)
	startsName := at == 0 || w.glob[at-1] == '/'
	endsName := rest == "" || rest[0] == '/' || strings.HasPrefix(rest, `\/`)
	crossesFolders := next-at > 1 && startsName && endsName
	if rest == "" {
		if crossesFolders || !strings.Contains(text, "/") {
			return matched
		}
		return unmatchedInFolder
	}
	if crossesFolders && rest[0] == '/' {
		if result := w.match(next+1, text); result == matched || result == unmatchedAnywhere {
			return result
		}
	}
	for ; text != ""; text = text[1:] {
		result := w.match(next, text)
		if result != unmatched && (result != unmatchedInFolder || !crossesFolders) {
			return result
		}
		if text[0] == '/' && !crossesFolders {
			return unmatchedInFolder
		}
	}
	return unmatchedAnywhere
}

// matchClass returns the position of the closing bracket, which is past the
// end of the glob when the class is malformed.
func (w wildcard) matchClass(at int, c byte) (ok bool, end int) {
	glob := w.glob
	negated := at < len(glob) && (glob[at] == '!' || glob[at] == '^')
	if negated {
		at++
	}
	literal := func() byte {
		if glob[at] == '\\' && at+1 < len(glob) {
			at++
		}
		return glob[at]
	}
	var low byte // the character that a dash would start a range from
	for first := at; at < len(glob) && (glob[at] != ']' || at == first); at++ {
		inside, _, _ := strings.Cut(glob[at:], "]")
		switch {
		case glob[at] == '-' && low != 0 && at+1 < len(glob) && glob[at+1] != ']':
			at++
			ok = w.inRange(c, low, literal()) || ok
			low = 0
		case len(inside) > 2 && strings.HasPrefix(inside, "[:") && strings.HasSuffix(inside, ":"):
			ranges := namedClasses[inside[2:len(inside)-1]]
			if ranges == "" {
				return false, len(glob)
			}
			for ; ranges != ""; ranges = ranges[2:] {
				ok = ok || w.inRange(c, ranges[0], ranges[1])
			}
			at, low = at+len(inside), 0
		default:
			low = literal()
			ok = ok || low == c
		}
	}
	return ok != negated, at
}

func (w wildcard) inRange(c, low, high byte) bool {
	upper := c - 'a' + 'A'
	return low <= c && c <= high || w.foldCase && 'a' <= c && c <= 'z' && low <= upper && upper <= high
}

// namedClasses holds each POSIX class as pairs of first and last characters.
var namedClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
	"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}
