package decision

import (
	"strings"
	"unicode"
)

const statusNames = "draft, proposed, accepted, rejected, superseded, deprecated"

// fences follows the code fences of a text, line by line.
type fences struct{ open string }

// hide reports whether the line is a fence or lies within one.
func (f *fences) hide(line string) bool {
	text := strings.TrimLeft(line, " ")
	if len(line)-len(text) > 3 || !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return f.open != ""
	}
	info := strings.TrimLeft(text, text[:1])
	switch run := text[:len(text)-len(info)]; {
	case f.open == "" && (run[0] == '~' || !strings.Contains(info, "`")):
		f.open = run
	case f.open != "" && strings.HasPrefix(run, f.open) && strings.TrimSpace(info) == "":
		f.open = ""
	}
	return true
}

// readProse fills in the title and the status as MADR 2 and adr-tools write
// them: a "Status:" line above the first section, or a section named Status.
func (e *entry) readProse(body string, firstLine int) {
	var code fences
	needsStatus, inPreamble, inStatus := e.status == "", true, false
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		if code.hide(line) {
			continue
		}
		level, text := heading(line, lines[i+1:])
		label, value, _ := strings.Cut(strings.Replace(strings.Trim(text, decoration), "|", ":", 1), ":")
		label = strings.Trim(label, decoration)
		isStatus := strings.EqualFold(label, "status")
		if level == 1 && e.title == "" && !isStatus {
			e.title = withoutNumber(text, e.id)
		} else if level > 0 {
			inPreamble, inStatus = false, isStatus
		}
		switch {
		case !needsStatus:
		case isStatus && (inPreamble || inStatus):
			e.readStatus(value, firstLine+i)
		case inStatus:
			e.readStatus(text, firstLine+i)
		case inPreamble && strings.EqualFold(label, "deciders") && e.deciders == nil:
			e.deciders = splitNames(strings.TrimLeft(value, decoration))
		}
	}
}

// decoration is the bullets, emphasis, table rules and spaces that may surround a label.
const decoration = "*-+_>| \t\u00a0"

// heading gives level 0 for a line that is none.
func heading(line string, below []string) (level int, text string) {
	line = strings.TrimSpace(line)
	text = strings.TrimLeft(line, "#")
	if level = len(line) - len(text); level > 0 {
		if closed := strings.TrimRight(text, "#"); strings.HasSuffix(closed, " ") {
			text = closed
		}
		return level, strings.TrimSpace(text)
	}
	if len(below) > 0 && line != "" && !strings.ContainsAny(line[:1], "*-+") {
		if underline := strings.TrimSpace(below[0]); consistsOf(underline, "=") {
			return 1, line
		} else if consistsOf(underline, "-") {
			return 2, line
		}
	}
	return 0, line
}

// withoutNumber drops the "12. " or "ADR-0012: " that repeats a record's id.
func withoutNumber(title, id string) string {
	if number, rest := cutID(title); number == id && strings.IndexAny(rest, ".: ") == 0 {
		return strings.TrimLeft(rest, ".:-–— ")
	}
	return title
}

// readStatus reads one line of free text, such as "Accepted" or "Superseded by
// [5. Title](0005-title.md)". Of several, the last step forward wins.
func (e *entry) readStatus(text string, line int) {
	if parts := strings.SplitN(text, "~~", 3); len(parts) == 3 { // struck out
		text = parts[0] + parts[2]
	}
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	word := strings.Replace(strings.ToLower(text[:len(text)-len(rest)]), "superce", "superse", 1)
	switch status := Status(word); status {
	case Superseded:
		e.status = Superseded
		if id := linkedID(rest); id != "" {
			e.supersededBy = id
			e.links = append(e.links, link{"supersededBy", id, line})
		}
	case Draft, Proposed:
		if e.status == "" || e.status == Draft {
			e.status = status
		}
	case Accepted, Rejected, Deprecated:
		// Below a status, a word in lower case is only where a sentence wrapped.
		if e.status == "" || e.status != Superseded && (!strings.HasPrefix(text, word) || rest == "") {
			e.status = status
		}
	case "supersedes", "amends", "amended":
		if id := linkedID(rest); id != "" {
			e.links = append(e.links, link{word, id, line})
		}
	}
}

// linkedID finds the record of this log that text points at, or gives "".
func linkedID(text string) string {
	if _, target, isLink := strings.Cut(text, "]("); isLink {
		target, _, _ = strings.Cut(target, ")")
		if target = strings.TrimPrefix(target, "./"); strings.Contains(target, "/") {
			return ""
		}
		id, _ := cutID(target)
		return id
	}
	text, _ = cutPrefixFold(strings.TrimLeft(text, decoration), "by")
	id, rest := cutID(strings.TrimLeft(text, decoration+":[#"))
	if len(rest) > 1 && consistsOf(rest[:1], "-/.") && consistsOf(rest[1:2], digits) {
		return "" // a date
	}
	return id
}

func splitNames(text string) (names []string) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
