package check

import (
	"errors"
	"strings"
)

// set reads what follows a [.
func (t *translator) set() (string, error) {
	negated := t.skip("^")
	var plain strings.Builder
	var alternatives []string
	for first := true; first || !t.skip("]"); first = false {
		member, complement, err := t.member()
		if err == nil && len(t.rest) > 1 && t.rest[0] == '-' && t.rest[1] != ']' {
			t.next()
			var end string
			end, _, err = t.member()
			if err == nil && (!isOne(member) || !isOne(end)) {
				err = errors.New("a range needs a single character at each end")
			}
			member += "-" + end
		}
		if err != nil {
			return "", err
		}
		if complement {
			alternatives = append(alternatives, "[^"+member+"]")
		} else {
			plain.WriteString(member)
		}
	}
	members := plain.String()
	if len(alternatives) == 0 && negated {
		return "[^" + members + "]", nil
	} else if len(alternatives) == 0 {
		return "[" + members + "]", nil
	}
	if members != "" {
		alternatives = append(alternatives, "["+members+"]")
	}
	// A set cannot hold the complement of a union, so that becomes a choice of sets.
	if negated {
		return "(?:(?!" + strings.Join(alternatives, "|") + ")(?s:.))", nil
	}
	return "(?>" + strings.Join(alternatives, "|") + ")", nil
}

func isOne(member string) bool {
	return strings.HasPrefix(member, `\x{`) || (len(member) == 2 && member != `\d`)
}

// member reads one character or category of a set. complement means all but that category.
func (t *translator) member() (member string, complement bool, err error) {
	if t.rest == "" {
		return "", false, errors.New("missing ]")
	}
	if r := t.next(); r != '\\' {
		return literal(r), false, nil
	}
	if letter := t.span("dswDSW", 1); letter != "" {
		return t.category(rune(letter[0])), letter < "a", nil
	}
	member, err = t.character()
	return member, false, err
}
