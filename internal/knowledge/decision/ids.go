package decision

import (
	"path"
	"strings"
	"time"
)

const (
	digits      = "0123456789"
	ulidLetters = digits + "ABCDEFGHJKMNPQRSTVWXYZ"
	ulidLength  = 26
	idWidth     = 4
)

func consistsOf(text, set string) bool { return text != "" && strings.TrimLeft(text, set) == "" }

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}

// cutID reads the id that starts text, in any usual form: 12, 0012,
// ADR-0012, a date or a ULID. The id is "" when there is none.
func cutID(text string) (id, rest string) {
	if after, ok := cutPrefixFold(text, "adr"); ok {
		text = strings.TrimLeft(after, "-_ ")
	}
	if len(text) >= ulidLength && consistsOf(text[:ulidLength], ulidLetters) {
		return text[:ulidLength], text[ulidLength:]
	}
	if date, rest := cutDate(text); date != "" {
		return date, rest
	}
	rest = strings.TrimLeft(text, digits)
	if len(rest) == len(text) {
		return "", text
	}
	id = text[:len(text)-len(rest)]
	if len(id) != idWidth {
		id = strings.TrimLeft(id, "0")
		id = strings.Repeat("0", max(0, idWidth-len(id))) + id
	}
	return id, rest
}

// cutDate reads the day or month that starts text, such as 20270102, 2027-01-02 or 2027_01.
func cutDate(text string) (date, rest string) {
	if !strings.HasPrefix(text, "20") {
		return "", text
	}
	for _, layout := range []string{"20060102", "2006-01-02", "2006-01"} {
		end := min(len(text), len(layout))
		date, rest = strings.ReplaceAll(strings.ReplaceAll(text[:end], "_", "-"), ".", "-"), text[end:]
		if _, err := time.Parse(layout, date); err == nil && strings.IndexAny(rest, digits) != 0 {
			return date, rest
		}
	}
	return "", text
}

// isDate reports an id that several records may share.
func isDate(id string) bool {
	date, _ := cutDate(id)
	return date != ""
}

// parseRef reads a whole reference. One into another log, such as
// "platform:0012", is valid and has no id here.
func parseRef(ref string) (id string, valid bool) {
	log, local, foreign := strings.Cut(ref, ":")
	if !foreign {
		local = log
	}
	id, rest := cutID(local)
	valid = id != "" && rest == ""
	if !valid || foreign {
		return "", valid
	}
	return id, true
}

func isMarkdown(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	return extension == ".md" || extension == ".mdx" || extension == ".markdown"
}

// idOfFile is the id that a file's name gives it, or "" for no record's name.
func idOfFile(file string) string {
	id, rest := cutID(path.Base(file))
	isNamed := id != "" && isMarkdown(file) && strings.IndexAny(rest, "-_ .") == 0
	if !isNamed || id == "0000" && isCompanion(rest[1:]) {
		return ""
	}
	return id
}

// isCompanion reports a page that is usually kept beside records.
func isCompanion(file string) bool {
	name := strings.ToLower(path.Base(file))
	stem, _, _ := strings.Cut(name, ".")
	return strings.Contains(name, "template") || stem == "readme" || stem == "index" || stem == "_index"
}
