package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// baselineFile is the file that people read.
type baselineFile struct {
	SchemaVersion int                       `json:"schema_version"`
	Details       string                    `json:"details"`
	Provenance    jsontext.Value            `json:"provenance"`
	Artifacts     jsontext.Value            `json:"artifacts"`
	Aggregate     []jsontext.Value          `json:"aggregate"`
	Checks        map[string]jsontext.Value `json:"checks"`
	Cases         []*caseLine               `json:"cases"`
	Others        jsontext.Value            `json:",embed"`
}

var errExpands = errors.New("as a document it would exceed 1 GiB")

// DecodeBaseline puts the two files of EncodeBaseline together again, and validates the document.
// Whatever they say is in that document or is refused, so its ContentDigest covers both.
// Its lists of verdicts are shared: see VerdictLists.
func DecodeBaseline(file, detailsFile []byte) (*Run, error) {
	d := &baselineDecoder{known: map[string]Verdict{}, readers: map[string]*checkReader{}}
	if err := decodeStrictly(bytes.TrimPrefix(file, []byte(byteOrderMark)), &d.file); err != nil {
		return nil, err
	}
	if d.file.Details != digestOfDetails(detailsFile) {
		return nil, ErrOtherDetails
	}
	if err := decodeStrictly(detailsFile, &d.details); err != nil {
		return nil, fmt.Errorf("its details: %w", err)
	}
	d.file.Cases = slices.DeleteFunc(d.file.Cases, func(line *caseLine) bool { return line == nil })
	if err := d.checkColumns(); err != nil {
		return nil, err
	}
	run, err := d.head()
	if err != nil {
		return nil, err
	}
	run.Results = make([]Case, len(d.file.Cases))
	addFields := d.details.Cases.reader()
	for row, line := range d.file.Cases {
		var fields objectText
		fields.add("case_id", Compact(line.ID))
		fields.add("verdicts", "[]")
		addFields(&fields, row)
		if err := d.readCase(&run.Results[row], fields, line); err != nil {
			return nil, fmt.Errorf("case %q: %w", line.ID, err)
		}
		d.file.Cases[row] = nil
	}
	if err := run.Validate(); err != nil {
		return nil, err
	}
	run.shareIDs()
	return run, nil
}

func decodeStrictly(data []byte, into any) error {
	if at := tooDeepAt(data, MaxDepth); at >= 0 {
		return fmt.Errorf("line %d: %w", LineAt(data, int64(at)), ErrTooDeep)
	}
	return located(data, json.Unmarshal(data, into, json.RejectUnknownMembers(true)))
}

type baselineDecoder struct {
	file    baselineFile
	details details
	readers map[string]*checkReader
	// known holds verdicts by their text. Most are said many times, and then share their strings.
	known   map[string]Verdict
	lists   VerdictLists
	scratch []Verdict
	// size counts the text that was put together, since a value may stand for any number of copies.
	size int
}

// checkReader reads the verdicts of one name, case after case.
type checkReader struct {
	name                   string
	definition             objectText
	addFields, addMetadata func(*objectText, int)
	rows, next             int
}

func (d *baselineDecoder) checkColumns() error {
	for _, line := range d.file.Cases {
		if line.Scores.Kind() != '{' {
			return fmt.Errorf("case %q: its scores are %w", line.ID, errNotAnObject)
		}
		for name := range gjson.ParseBytes(line.Scores).ForEach {
			if d.readers[name.Str] == nil {
				d.readers[name.Str] = &checkReader{name: name.Str}
			}
			d.readers[name.Str].rows++
		}
	}
	if len(d.readers) != len(d.file.Checks) || len(d.readers) != len(d.details.Checks) {
		return errColumn
	}
	for name, reader := range d.readers {
		check := d.details.Checks[name]
		if check == nil || d.file.Checks[name].Kind() != '{' {
			return fmt.Errorf("check %q is not defined", name)
		}
		if err := cmp.Or(check.Fields.check(reader.rows), check.Metadata.check(reader.rows)); err != nil {
			return err
		}
		reader.definition.addAll(d.file.Checks[name])
		reader.addFields, reader.addMetadata = check.Fields.reader(), check.Metadata.reader()
	}
	if len(d.file.Aggregate) != len(d.details.Aggregate) {
		return errors.New("its aggregates are not those that its details describe")
	}
	return cmp.Or(d.details.Cases.check(len(d.file.Cases)), d.details.ByCase.check(len(d.file.Cases)))
}

// head gives the document without its cases.
func (d *baselineDecoder) head() (*Run, error) {
	var document objectText
	document.addAll(d.file.Others)
	document.addAll(d.details.Document)
	var aggregates []string
	for i := range d.file.Aggregate {
		var aggregate objectText
		aggregate.addAll(d.file.Aggregate[i])
		aggregate.addAll(d.details.Aggregate[i])
		aggregates = append(aggregates, aggregate.text())
	}
	document.add("aggregate", "["+strings.Join(aggregates, ",")+"]")
	artifacts, err := joinArtifacts(d.file.Artifacts)
	if err != nil {
		return nil, err
	}
	document.add("artifacts", artifacts)
	document.add("results", "[]")
	provenance, err := d.provenance()
	if err != nil {
		return nil, err
	}
	if len(provenance) > 0 {
		document.add("provenance", provenance.text())
	}
	run, err := Decode(slices.Concat([]byte("{"), document, []byte("}")))
	if err != nil {
		return nil, fmt.Errorf("its header, read with its details: %w", err)
	}
	return run, nil
}

func (d *baselineDecoder) provenance() (provenance objectText, _ error) {
	provenance.addAll(d.file.Provenance)
	unread := maps.Clone(d.details.ByCase)
	for key, value := range gjson.ParseBytes(d.details.Provenance).ForEach {
		byCase := unread[key.Str]
		if byCase == nil {
			provenance.add(key.Str, value.Raw)
			continue
		}
		delete(unread, key.Str)
		var entries objectText
		entries.addAll([]byte(value.Raw))
		for row, line := range d.file.Cases {
			if entry := byCase.at(row); entry != nil {
				entries.add(line.ID, string(entry))
			}
			if len(provenance)+len(entries) > MaxDocumentBytes {
				return nil, errExpands
			}
		}
		provenance.add(key.Str, entries.text())
	}
	if len(unread) > 0 {
		return nil, errColumn
	}
	return provenance, nil
}

func joinArtifacts(artifacts jsontext.Value) (string, error) {
	var joined objectText
	for name, artifact := range gjson.ParseBytes(artifacts).ForEach {
		var fields objectText
		for field, value := range artifact.ForEach {
			if field.Str == "text" {
				var pieces []string
				if json.Unmarshal([]byte(value.Raw), &pieces) != nil {
					return "", fmt.Errorf("artifact %q: its text is not a list of texts", name.Str)
				}
				value.Raw = Compact(strings.Join(pieces, ""))
			}
			fields.add(field.Str, value.Raw)
		}
		joined.add(name.Str, fields.text())
	}
	return joined.text(), nil
}

func (d *baselineDecoder) readCase(result *Case, fields objectText, line *caseLine) error {
	if err := json.Unmarshal([]byte(fields.text()), result); err != nil {
		return err
	}
	d.size += len(fields)
	verdicts, names := d.scratch[:0], scoreNames{}
	for name, shown := range gjson.ParseBytes(line.Scores).ForEach {
		verdict, err := d.readVerdict(name.Str, shown)
		if err != nil {
			return fmt.Errorf("check %q: %w", name.Str, err)
		}
		if names.next(verdict.Assertion) != name.Str {
			return fmt.Errorf("check %q is shown as %q", verdict.Assertion, name.Str)
		}
		verdicts = append(verdicts, verdict)
	}
	result.Verdicts, d.scratch = d.lists.Share(verdicts), verdicts
	switch {
	case d.size > MaxDocumentBytes:
		return errExpands
	case line.Status != result.standing():
		return fmt.Errorf("status %q contradicts its scores", line.Status)
	}
	return nil
}

func (d *baselineDecoder) readVerdict(name string, shown gjson.Result) (Verdict, error) {
	reader := d.readers[name]
	fields := append(make(objectText, 0, 512), reader.definition...)
	reader.addFields(&fields, reader.next)
	var metadata objectText
	reader.addMetadata(&metadata, reader.next)
	reader.next++
	if len(metadata) > 0 {
		fields.add("metadata", metadata.text())
	}
	showsStatus := shown.Type == gjson.String
	if !showsStatus {
		fields.add("score", shown.Raw)
	}
	// It follows from the score. Naming it here refuses a file that states it.
	fields.add("status", `""`)
	d.size += len(fields)
	verdict, err := d.parseVerdict(fields)
	if err != nil {
		return verdict, err
	}
	if verdict.Assertion == "" {
		verdict.Assertion = reader.name
	}
	if showsStatus && shown.Str != string(verdict.Status) {
		return verdict, fmt.Errorf("%q contradicts its score", shown.Str)
	}
	return verdict, nil
}

func (d *baselineDecoder) parseVerdict(fields objectText) (Verdict, error) {
	verdict, known := d.known[string(fields)]
	if known {
		return verdict, nil
	}
	if err := json.Unmarshal([]byte(fields.text()), &verdict); err != nil {
		return verdict, err
	}
	verdict.Status, verdict.Samples = Error, slices.Clip(verdict.Samples)
	if verdict.Score != nil {
		verdict.Status = StatusOf(*verdict.Score, verdict.Threshold)
	}
	if len(d.known) == mostCached {
		clear(d.known)
	}
	d.known[string(fields)] = verdict
	return verdict, nil
}
