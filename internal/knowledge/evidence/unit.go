package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/record"
)

// Format is the version of the unit format, and of the manifest.
const Format = 1

const (
	maxFileBytes      = 256 << 10
	maxStatementBytes = 64 << 10
	maxIDLength       = 100
	manual            = "manual"
	idRule            = "up to 100 lower-case letters, digits, - and _"
)

// Kinds lists what a unit can be.
func Kinds() []string { return []string{"rule", "definition", "example"} }

// Unit is one piece of domain knowledge.
type Unit struct {
	ID    string   `json:"id"`
	Kind  string   `json:"kind"`
	Title string   `json:"title"`
	Tags  []string `json:"tags"`
	Refs  []string `json:"refs"`
	// Support is nil for a manual declaration.
	Support *Support `json:"support"`
	// Original is the source of a unit that was corrected since. It supports nothing.
	Original  string `json:"original,omitzero"`
	Statement string `json:"statement"`
	// File is the absolute path to edit. It may hold changes that are not consolidated.
	File string `json:"file"`
}

// Support is the document that a statement was taken from.
type Support struct {
	// Source is relative to the folder that holds the archive.
	Source  string `json:"source" yaml:"source"`
	Excerpt string `json:"excerpt" yaml:"excerpt"`
}

// source is the document that a refresh reads for the unit, if any.
func (u *Unit) source() string {
	if u.Support != nil {
		return u.Support.Source
	}
	return u.Original
}

// hash covers what the unit says, and not how its file formats it. Manifests hold it, so it changes only with Format.
func (u *Unit) hash() string {
	var support Support
	if u.Support != nil {
		support = *u.Support
	}
	return hashOf(record.Style{}.Append(nil, []any{u.ID, u.Kind, u.Title, u.Tags, u.Refs,
		support.Source, support.Excerpt, u.Original, u.Statement}))
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func isID(text string) bool {
	return text != "" && len(text) <= maxIDLength && text[0] != '-' && text != "readme" &&
		!strings.ContainsFunc(text, func(r rune) bool { return !isIDLetter(r) && r != '-' })
}

func isIDLetter(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' }

// Problem is one thing wrong with a file, and how to fix it. Line is zero when no line is to blame.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

func problemIn(file, format string, args ...any) Problem {
	return Problem{File: file, Message: fmt.Sprintf(format, args...)}
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// problemsError lists every problem, and then what follows from them.
func problemsError(problems []Problem, outcome string) error {
	var text strings.Builder
	for _, problem := range problems {
		fmt.Fprintln(&text, problem)
	}
	return errors.New(text.String() + outcome)
}

// document is a Markdown file being read, as a unit or as a draft.
type document struct {
	*form.Table
	page input.Page
	file string
	// written holds each key that the file has in another letter case.
	written map[any]string
}

func readDocument(file string, data []byte) (*document, []Problem) {
	if len(data) > maxFileBytes {
		return nil, []Problem{problemIn(file, "larger than %d KiB: split it", maxFileBytes>>10)}
	}
	page, err := input.ReadPage(data)
	if fault, ok := errors.AsType[*input.Error](err); ok {
		return nil, []Problem{{file, fault.Line, fault.Cause}}
	} else if err != nil {
		return nil, []Problem{{File: file, Message: err.Error()}}
	}
	values, written := page.Front.Values, map[any]string{}
	for key, value := range values {
		switch lower := strings.ToLower(key); {
		case value == nil: // a key that was left blank
			delete(values, key)
		case values[lower] == nil:
			values[lower], written[lower] = value, key
			delete(values, key)
		}
	}
	for _, key := range []string{"title", "tags", "refs"} {
		if value, ok := values[key]; ok {
			values[key] = numbersAsText(value)
		}
	}
	return &document{Table: form.New(values), page: page, file: file, written: written}, nil
}

// numbersAsText lets a year or an article's number be a title, a tag or a ref without quotes.
func numbersAsText(value any) any {
	switch value := value.(type) {
	case int64:
		return strconv.FormatInt(value, 10)
	case []any:
		for i := range value {
			value[i] = numbersAsText(value[i])
		}
	}
	return value
}

func (d *document) problems() (problems []Problem) {
	for _, problem := range d.Problems() {
		at := slices.Clone(problem.Path)
		if len(at) > 0 && d.written[at[0]] != "" {
			at[0] = d.written[at[0]]
		}
		problems = append(problems, Problem{d.file, d.page.Front.LineOf(at), problem.Message})
	}
	return problems
}

// names reads a list, or names between commas or semicolons, in any letter case and order.
func (d *document) names(key string) []string {
	var names []string
	given, isText := d.Values()[key].(string)
	if !isText || !d.Has(key) {
		given = strings.Join(d.Strings(key), ",")
	}
	for name := range strings.SplitSeq(strings.ReplaceAll(given, ";", ","), ",") {
		if name := normalName(name); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func normalName(name string) string { return strings.ToLower(oneLine(name)) }

func oneLine(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }

func (d *document) kind() string {
	if kind, isText := d.Values()["kind"].(string); isText {
		d.Values()["kind"] = normalName(kind)
	}
	return d.Choice("kind", Kinds()[0], Kinds()...)
}

// statement checks the text that a judge would read.
func (d *document) statement(body string) string {
	text := tidy(body)
	switch {
	case text == "":
		d.Problem("", "there is no statement: write it below the front matter")
	case len(text) > maxStatementBytes:
		d.Problem("", "the statement is longer than %d KiB: split it", maxStatementBytes>>10)
	case strings.Contains("\n"+text, "\n<<<<<<< "):
		d.Problem("", "the statement holds git's conflict markers: settle the merge")
	}
	return text
}

// tidy drops the differences that editors make unasked.
func tidy(text string) string {
	lines := strings.Split(strings.ReplaceAll(norm.NFC.String(text), "\u00a0", " "), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

func (a *Archive) parseUnit(file, id string, data []byte) (unit Unit, problems []Problem) {
	d, problems := readDocument(file, data)
	if problems != nil {
		return unit, problems
	}
	if len(d.Values()) == 0 {
		const advice = "there is no front matter: start from %s, or move the file out of this folder and give it to %s"
		return unit, []Problem{{file, 1, fmt.Sprintf(advice, a.Command("new", "ID"), a.Command("import", "PATH"))}}
	}
	if format := d.Int("format", Format, 1); format > Format {
		d.Problem("format", "format %d is newer than this digline, which reads format %d: upgrade digline",
			format, Format)
		return unit, d.problems()
	}
	examples := [][2]string{{"format", "1"}, {"id", id}, {"kind", "rule"}, {"title", "A short name"}}
	for _, required := range examples {
		if key, value := required[0], required[1]; !d.Has(key) {
			if key == "id" {
				value = yamlText(id)
			}
			d.Problem("", "%s is required: add a line such as `%[1]s: %s`", key, value)
		}
	}
	if stated, ok := d.Values()["id"]; ok && fmt.Sprint(stated) != id {
		d.Problem("id", "id must be the file's name: write `id: %s`, or rename the file", yamlText(id))
	}
	unit = Unit{
		ID: id, Kind: d.kind(), Title: oneLine(d.Text("title", "")), Tags: d.names("tags"), Refs: d.names("refs"),
		Support: d.support(), Original: d.Text("original", ""), Statement: d.statement(d.page.Body),
	}
	if source := unit.source(); source != "" && !isMarkdown(source) {
		d.Problem("", "the source %s is not a Markdown file: name one, or write `support: manual` with no original",
			source)
	}
	d.Done()
	return unit, d.problems()
}

func (d *document) support() *Support {
	value, present := d.Any("support")
	if word, _ := value.(string); !present || normalName(word) == manual {
		return nil
	}
	if _, isTable := value.(record.Object); !isTable {
		d.Problem("support", "support must be manual, or hold a source and an excerpt: write `support: manual`")
		return nil
	}
	table := d.Table.Table("support")
	table.Require("source", "excerpt")
	support := &Support{Source: table.Text("source", ""), Excerpt: oneLine(table.Text("excerpt", ""))}
	table.Done()
	return support
}
