package decision

import "strings"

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
	lines, above := strings.Split(body, "\n"), ""
	for i, line := range lines {
		if code.hide(line) {
			above = ""
			continue
		}
		level, text := heading(line, lines[i+1:])
		wrapped := inStatus && continuesSentence(above, line)
		above = line
		if level > 0 {
			above = ""
		}
		label, value, _ := strings.Cut(strings.Replace(strings.Trim(text, decoration), "|", ":", 1), ":")
		label = strings.Trim(label, decoration)
		isLabel := strings.EqualFold(label, "status")
		if level == 1 && e.title == "" && !isLabel {
			e.title = withoutNumber(text, e.id)
		} else if level > 0 {
			inPreamble, inStatus = false, isLabel
		}
		switch {
		case !needsStatus:
		case isLabel && (inPreamble || inStatus):
			e.readStatus(value, firstLine+i)
		case inStatus && !wrapped:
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
	if text != line {
		level = len(line) - len(text)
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

func splitNames(text string) (names []string) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		if name := strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
