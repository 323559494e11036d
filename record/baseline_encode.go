package record

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Where the keys of a document go. A key that is not named here is kept all the same.
var (
	// These change with every run or are long. The last three are names that the file needs for itself.
	documentDetails = []string{
		"git_commit", "promoted_at", "resumed_at", "schema_version", "usage", "cases", "checks", "details",
	}
	provenanceDetails = []string{"baseline", "evidence", "inputs", "judges", "latency", "replay", "shared_calls"}
	aggregateShown    = []string{"assertion", "score", "status", "threshold", "tolerance"}
	// These say what a check found, and the other fields of a verdict what the check is.
	verdictFindings = []string{"metadata", "reason", "sample_max", "sample_means", "sample_min", "samples", "score"}
)

// mostMetadataColumns bounds the work on a check whose metadata has other keys in every case.
const mostMetadataColumns = 32

// EncodeBaseline gives the two files of a valid baseline. A case's line depends only on its own results.
func EncodeBaseline(run *Run) (file, detailsFile []byte, err error) {
	if err := run.Validate(); err != nil {
		return nil, nil, err
	}
	e := &baselineEncoder{rows: make(map[string]int, len(run.Results))}
	e.details = details{ByCase: columns{}, Cases: columns{}, Checks: map[string]*checkDetails{}}
	for i := range run.Results {
		if err := e.addCase(i, run.Results[i]); err != nil {
			return nil, nil, err
		}
	}
	e.Cases.finish(len(run.Results))
	head := *run
	head.Results = nil
	document, err := json.Marshal(&head, writing)
	if err != nil {
		return nil, nil, err
	}
	header := e.header(gjson.ParseBytes(document))
	checks := e.defineChecks()
	detailsFile, err = json.Marshal(&e.details, writing)
	if err != nil {
		return nil, nil, err
	}
	detailsFile = append(detailsFile, '\n')

	var text bytes.Buffer
	fmt.Fprintf(&text, "{\n  \"schema_version\": %d,\n", BaselineVersion)
	fmt.Fprintf(&text, "  \"details\": %q,\n", digestOfDetails(detailsFile))
	for _, line := range append(header, member("checks", block("{}", checks, 1))) {
		text.WriteString("  " + line + ",\n")
	}
	// The null lets the last case end with a comma too, so that a case added after it leaves its line alone.
	file = slices.Concat(text.Bytes(), []byte("  \"cases\": [\n"), e.lines, []byte("    null\n  ]\n}\n"))
	return file, detailsFile, nil
}

type baselineEncoder struct {
	details
	lines []byte
	// rows gives the place of each case by its id.
	rows map[string]int
}

func (e *baselineEncoder) addCase(row int, result Case) error {
	line := caseLine{Status: result.standing()}
	var scores objectText
	names := scoreNames{}
	for i := range result.Verdicts {
		verdict := &result.Verdicts[i]
		name := names.next(verdict.Assertion)
		shown, err := e.addVerdict(name, verdict)
		if err != nil {
			return err
		}
		scores.add(name, shown)
	}
	result.Verdicts = nil
	fields, err := json.Marshal(&result, writing)
	if err != nil {
		return err
	}
	for field, value := range gjson.ParseBytes(fields).ForEach {
		switch field.Str {
		case "case_id":
			line.ID, e.rows[value.Str] = value.Str, row
		case "verdicts":
		default:
			e.Cases.set(row, field.Str, value.Raw)
		}
	}
	line.Scores = jsontext.Value(scores.text())
	text, err := json.Marshal(&line)
	e.lines = append(append(append(e.lines, "    "...), text...), ",\n"...)
	return err
}

// scoreNames tells a case's checks of one name apart: "contains", "contains#2".
type scoreNames map[string]int

func (used scoreNames) next(check string) string {
	if !utf8.ValidString(check) {
		check = string([]rune(check)) // as it is written
	}
	name := check
	for used[name] > 0 {
		used[check]++
		name = check + "#" + strconv.Itoa(used[check])
	}
	used[name] = 1
	return name
}

// addVerdict stores a verdict's details, and gives what its case's line shows of it.
func (e *baselineEncoder) addVerdict(name string, verdict *Verdict) (shown string, err error) {
	check := e.Checks[name]
	if check == nil {
		check = &checkDetails{Fields: columns{}, Metadata: columns{}}
		e.Checks[name] = check
	}
	fields, err := json.Marshal(verdict, writing)
	for field, value := range gjson.ParseBytes(fields).ForEach {
		switch {
		case field.Str == "status", field.Str == "assertion" && value.Str == name:
		case field.Str == "metadata":
			check.addMetadata(value)
		case field.Str == "score" && !IsBudget(verdict.CheckType):
			shown = value.Raw
		default:
			check.Fields.set(check.rows, field.Str, value.Raw)
		}
	}
	check.rows++
	if shown == "" { // a budget's score follows a latency or a cost, which differs at every run
		shown = strconv.Quote(string(verdict.Status))
	}
	return shown, err
}

func (c *checkDetails) addMetadata(metadata gjson.Result) {
	needed := len(c.Metadata)
	for key := range metadata.ForEach {
		if c.Metadata[key.Str] == nil {
			needed++
		}
	}
	if needed > mostMetadataColumns {
		c.Fields.set(c.rows, "metadata", metadata.Raw)
		return
	}
	for key, value := range metadata.ForEach {
		c.Metadata.set(c.rows, key.Str, value.Raw)
	}
}

// defineChecks gives a line for each check, with the settings that it has in every case.
func (e *baselineEncoder) defineChecks() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(e.Checks)) {
		check := e.Checks[name]
		check.Fields.finish(check.rows)
		check.Metadata.finish(check.rows)
		var definition objectText
		for _, field := range slices.Sorted(maps.Keys(check.Fields)) {
			if values := check.Fields[field]; values.isConstant() && !slices.Contains(verdictFindings, field) {
				definition.add(field, string(values.Values[0]))
				delete(check.Fields, field)
			}
		}
		lines = append(lines, member(name, definition.text()))
	}
	return lines
}

// header gives the members that the file shows of a document without its cases, and keeps the rest as details.
func (e *baselineEncoder) header(document gjson.Result) []string {
	var short, long []string
	var rest objectText
	e.Provenance = jsontext.Value("{}")
	for key, value := range document.ForEach {
		switch {
		case key.Str == "results":
		case key.Str == "provenance":
			long = append(long, member(key.Str, block("{}", e.provenance(value), 1)))
		case key.Str == "artifacts":
			long = append(long, member(key.Str, block("{}", artifactLines(value), 1)))
		case key.Str == "aggregate":
			long = append(long, member(key.Str, block("[]", e.aggregates(value), 1)))
		case slices.Contains(documentDetails, key.Str):
			rest.add(key.Str, value.Raw)
		default:
			short = append(short, member(key.Str, value.Raw))
		}
	}
	e.Document = jsontext.Value(rest.text())
	slices.Reverse(long)
	return append(short, long...)
}

func (e *baselineEncoder) provenance(provenance gjson.Result) (lines []string) {
	var rest objectText
	for key, value := range provenance.ForEach {
		others, isByCase := e.takeByCase(key.Str, value)
		switch {
		case isByCase:
			rest.add(key.Str, others.text())
		case slices.Contains(provenanceDetails, key.Str):
			rest.add(key.Str, value.Raw)
		default:
			lines = append(lines, member(key.Str, value.Raw))
		}
	}
	e.ByCase.finish(len(e.rows))
	e.Provenance = jsontext.Value(rest.text())
	return lines
}

// namesFiles is the provenance's objects that a hook must find whole, though a case may have a file's name.
var namesFiles = []string{"case_files", "instruments", "logs"}

// takeByCase makes a column of an object's entries about cases, if it has any, and gives its other entries.
func (e *baselineEncoder) takeByCase(key string, object gjson.Result) (others objectText, isByCase bool) {
	if !object.IsObject() || slices.Contains(namesFiles, key) {
		return nil, false
	}
	values := make([]string, len(e.rows))
	for id, value := range object.ForEach {
		if row, isCase := e.rows[id.Str]; isCase {
			values[row], isByCase = value.Raw, true
		} else {
			others.add(id.Str, value.Raw)
		}
	}
	for row, value := range values {
		if value != "" {
			e.ByCase.set(row, key, value)
		}
	}
	return others, isByCase
}

func (e *baselineEncoder) aggregates(list gjson.Result) (lines []string) {
	for _, aggregate := range list.Array() {
		var shown, rest objectText
		for field, value := range aggregate.ForEach {
			if slices.Contains(aggregateShown, field.Str) {
				shown.add(field.Str, value.Raw)
			} else {
				rest.add(field.Str, value.Raw)
			}
		}
		lines, e.Aggregate = append(lines, shown.text()), append(e.Aggregate, jsontext.Value(rest.text()))
	}
	return lines
}

// artifactLines writes each text as a list of its pieces, so that a diff shows where it was edited.
func artifactLines(artifacts gjson.Result) (lines []string) {
	for name, artifact := range artifacts.ForEach {
		var fields objectText
		for field, value := range artifact.ForEach {
			if field.Str == "text" {
				fields.add(field.Str, block("[]", pieces(value.Str), 2))
			} else {
				fields.add(field.Str, value.Raw)
			}
		}
		lines = append(lines, member(name.Str, fields.text()))
	}
	return lines
}

// pieces cuts a text into its lines or, to keep the header short, a long one into its paragraphs.
func pieces(text string) (quoted []string) {
	const mostLines = 50
	separator := "\n"
	if strings.Count(text, "\n") > mostLines {
		separator = "\n\n"
	}
	for piece := range strings.SplitAfterSeq(text, separator) {
		if piece != "" {
			quoted = append(quoted, Compact(piece))
		}
	}
	return quoted
}

func member(name, value string) string { return Compact(name) + ": " + value }

// block writes a list or an object with one member to a line.
func block(brackets string, members []string, depth int) string {
	write := func(dst []byte, i int) []byte { return append(dst, members[i]...) }
	return string(Style{Indent: true}.members(nil, brackets, len(members), depth, write))
}
