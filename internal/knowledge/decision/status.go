package decision

import (
	"slices"
	"strings"
	"unicode"
)

const statusNames = "draft, proposed, accepted, rejected, superseded, deprecated"

func isStatus(word string) bool { return slices.Contains(strings.Split(statusNames, ", "), word) }

// afterStatus are the words that follow a status, as in "Rejected by the board".
// Any other makes it an adjective, as in "Rejected options are listed below".
var afterStatus = []string{"", "by", "on", "in", "at", "as", "since", "after", "because", "due", "with", "per", "see"}

// readStatus reads one statement, such as "Accepted" or "Superseded by
// [5. Title](0005-title.md)". Of several, the last step forward wins.
func (e *entry) readStatus(text string, line int) {
	if parts := strings.SplitN(text, "~~", 3); len(parts) == 3 { // struck out
		text = parts[0] + parts[2]
	}
	word, rest := cutWord(text)
	word = strings.Replace(word, "superce", "superse", 1)
	switch status := Status(word); status {
	case Draft, Proposed:
		if e.status == "" || e.status == Draft {
			e.status = status
		}
	case Accepted, Rejected, Deprecated:
		if e.status == "" || e.status != Superseded && statesStatus(rest) {
			e.status = status
		}
	case Superseded:
		if e.status != "" && !statesStatus(rest) {
			return
		}
		e.status = Superseded
		if id := linkedID(rest); id != "" {
			e.supersededBy = id
			e.links = append(e.links, link{"supersededBy", id, line})
		}
	case "supersedes", "amends", "amended":
		if id := linkedID(rest); id != "" {
			e.links = append(e.links, link{word, id, line})
		}
	}
}

// cutWord gives the first word of a text in lower case, and what follows it.
func cutWord(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}

// statesStatus reports whether a status that rest follows is that of the whole record.
func statesStatus(rest string) bool {
	rest = strings.ToLower(strings.TrimLeft(rest, decoration))
	next := rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsLetter))]
	isPartial := strings.HasPrefix(strings.TrimLeft(rest, "(,"), "in part")
	return slices.Contains(afterStatus, next) && !isPartial
}

// continuesSentence reports a line that starts only where the line above was wrapped.
func continuesSentence(above, line string) bool {
	above, line = strings.Trim(above, decoration), strings.TrimLeft(line, "> \t")
	firstWord, afterFirstWord := cutWord(above)
	marker, _, _ := strings.Cut(line, " ")
	startsItem := slices.Contains([]string{"*", "-", "+", "|"}, marker)
	// The line above is blank, or a status with at most its date.
	isBare := firstWord == "" || isStatus(firstWord) && !strings.ContainsFunc(afterFirstWord, unicode.IsLetter)
	if startsItem || isBare {
		return false
	}
	if strings.IndexFunc(strings.TrimLeft(line, decoration), unicode.IsUpper) != 0 {
		return true
	}
	_, rest := cutWord(line)
	endsOpen := strings.TrimRightFunc(above, unicode.IsLetter) != above || strings.HasSuffix(above, ",")
	return endsOpen && linkedID(rest) == ""
}

// linkedID finds the record of this log that text points at, or gives "".
func linkedID(text string) string {
	if _, target, isLink := strings.Cut(text, "]("); isLink {
		target, _, _ = strings.Cut(target, ")")
		target = strings.TrimPrefix(target, "./")
		if strings.Contains(target, "/") {
			return ""
		}
		id, _ := cutID(target)
		return id
	}
	text, _ = cutPrefixFold(strings.TrimLeft(text, decoration), "by")
	id, rest := cutID(strings.TrimLeft(text, decoration+":[#"))
	startsDate := len(rest) > 1 && consistsOf(rest[:1], "-/.") && consistsOf(rest[1:2], digits)
	if startsDate || strings.Contains(id, "-") {
		return ""
	}
	return id
}
