package evidence

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/words"
)

const excerptLength = 160

// draft is a specialist's document, as the unit that it would make. Its ID is empty unless it states one.
type draft struct {
	Unit
	text string
}

// parseDraft takes a heading on the first line for the title. Of front matter it reads what a unit has too.
func parseDraft(source string, data []byte) (draft, []Problem) {
	d, problems := readDocument(source, data)
	if problems != nil {
		return draft{}, problems
	}
	body := tidy(d.page.Body)
	title := strings.TrimSuffix(path.Base(source), path.Ext(source))
	if heading, rest := cutHeading(body); heading != "" && rest != "" {
		title, body = heading, rest
	}
	unit := Unit{
		ID: d.Text("id", ""), Kind: d.kind(), Title: cmp.Or(oneLine(d.Text("title", title)), "Untitled"),
		Tags: d.names("tags"), Statement: d.statement(body),
	}
	opening, _, _ := strings.Cut(unit.Statement, "\n\n")
	excerpt := strings.TrimSuffix(words.Clip(oneLine(opening), excerptLength), "…")
	unit.Support = &Support{Source: source, Excerpt: cmp.Or(strings.TrimSpace(excerpt), "…")}
	return draft{Unit: unit, text: d.page.Text}, d.problems()
}

// cutHeading splits off a first line that starts with # or is underlined.
func cutHeading(text string) (heading, rest string) {
	first, rest, _ := strings.Cut(text, "\n")
	if heading := strings.TrimLeft(first, "#"); heading != first && strings.HasPrefix(heading, " ") {
		return heading, rest
	}
	line, rest, _ := strings.Cut(rest, "\n")
	if len(line) > 1 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "") {
		return first, rest
	}
	return "", text
}

// acquiredDraft is a unit's source as it was last acquired, or nil.
func (c *contents) acquiredDraft(id string) *draft {
	text, ok := c.acquired[id]
	if !ok {
		return nil
	}
	acquired, _ := parseDraft(c.sourceOf(id), []byte(text))
	return &acquired
}

func (a *Archive) sourceOnDisk(source string) string {
	if file := filepath.FromSlash(source); filepath.IsAbs(file) {
		return file
	}
	return a.onDisk("../" + source)
}

// readDraft reads a source as it is now.
func (a *Archive) readDraft(source string) (draft, []Problem) {
	file := a.sourceOnDisk(source)
	data, err := repo.ReadFile(repo.Folder(filepath.Dir(file)), filepath.Base(file), maxFileBytes)
	if err != nil {
		return draft{}, []Problem{problemIn(source, "cannot be read: %v", err)}
	}
	return parseDraft(source, data)
}

// slug makes an id of a file's path, without its extension. Where that drops letters
// or leaves no id, as in another script, a hash of the path keeps it apart.
func slug(file string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(strings.TrimSuffix(file, path.Ext(file))))
	id := strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return !isIDLetter(r) }), "-")
	if isID(id) && !strings.ContainsFunc(plain, func(r rune) bool { return unicode.IsLetter(r) && !isIDLetter(r) }) {
		return id
	}
	mark := "-" + hashOf([]byte(norm.NFC.String(file)))[:8]
	return cmp.Or(id[:min(len(id), maxIDLength-len(mark))], "draft") + mark
}
