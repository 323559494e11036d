package decision

import (
	"path"
	"strings"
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

// cutID reads the id that starts text, in any usual spelling: 12, 0012,
// ADR-0012 or a ULID. The id is "" when there is none.
func cutID(text string) (id, rest string) {
	if after, ok := cutPrefixFold(text, "adr"); ok {
		text = strings.TrimLeft(after, "-_ ")
	}
	if len(text) >= ulidLength && consistsOf(text[:ulidLength], ulidLetters) {
		return text[:ulidLength], text[ulidLength:]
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

// parseRef reads a whole reference. One into another log, such as
// "platform:0012", is valid and has no id here.
func parseRef(ref string) (id string, valid bool) {
	log, local, foreign := strings.Cut(ref, ":")
	if !foreign {
		local = log
	}
	id, rest := cutID(local)
	if valid = id != "" && rest == ""; !valid || foreign {
		return "", valid
	}
	return id, true
}

func isMarkdown(file string) bool {
	extension := path.Ext(file)
	return strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".mdx") || strings.EqualFold(extension, ".markdown")
}

// idOfFile is the id that a file's name gives it, or "" for no record's name.
func idOfFile(file string) string {
	id, rest := cutID(path.Base(file))
	if id == "" || !isMarkdown(file) || strings.IndexAny(rest, "-_ .") != 0 || id == "0000" && isCompanion(rest[1:]) {
		return ""
	}
	return id
}

// isCompanion reports a page that is usually kept beside records.
func isCompanion(file string) bool {
	name := strings.ToLower(path.Base(file))
	return strings.Contains(name, "template") || strings.HasPrefix(name, "readme.") || strings.HasPrefix(strings.TrimPrefix(name, "_"), "index.")
}
