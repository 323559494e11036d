package record

import (
	"bufio"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// ReadSound reads a valid document of the current schema without holding its text, and with
// its lists of verdicts shared: see VerdictLists. For any other it gives nil, and Decode says why.
func ReadSound(r io.Reader) *Run {
	var lists VerdictLists
	var scratch []Verdict
	readCase := json.UnmarshalFromFunc(func(dec *jsontext.Decoder, c *Case) error {
		type fields Case
		c.Verdicts = scratch[:0]
		err := json.UnmarshalDecode(dec, (*fields)(c))
		scratch = c.Verdicts
		c.Verdicts = lists.Share(scratch)
		return err
	})
	var run Run
	if json.UnmarshalRead(r, &run, json.WithUnmarshalers(readCase)) != nil {
		return nil
	}
	unversioned := run.Provenance != nil && run.Provenance.IsZero()
	run.Provenance = run.provenance()
	// Only the text shows how deep an unknown key nests.
	if unversioned || run.SchemaVersion != SchemaVersion || hasUnknown(reflect.ValueOf(&run)) || run.Validate() != nil {
		return nil
	}
	run.shareIDs()
	return &run
}

// ReadSome is ReadSound for a reader of a few cases. The run has only those, and the others are not validated.
func ReadSome(r io.Reader, ids map[string]bool) *Run {
	readCases := json.UnmarshalFromFunc(func(dec *jsontext.Decoder, cases *[]Case) error {
		if _, err := dec.ReadToken(); err != nil {
			return err
		}
		for dec.PeekKind() == '{' {
			text, err := dec.ReadValue()
			if err != nil {
				return err
			}
			if !ids[gjson.GetBytes(text, "case_id").Str] {
				continue
			}
			*cases = append(*cases, Case{})
			if err := json.Unmarshal(text, &(*cases)[len(*cases)-1]); err != nil {
				return err
			}
		}
		_, err := dec.ReadToken()
		return err
	})
	var run Run
	err := json.UnmarshalRead(r, &run, json.WithUnmarshalers(readCases))
	invalid := func(c Case) bool { return c.validate(run.Redacted) != nil }
	if err != nil || run.SchemaVersion != SchemaVersion || slices.ContainsFunc(run.Results, invalid) {
		return nil
	}
	run.Provenance = run.provenance()
	run.Provenance.Cases, run.Provenance.Groups, run.Provenance.Labels = nil, nil, nil
	return &run
}

// ReadHead gives a JSON object with the members of a run or baseline that stand before its
// cases, whose number then costs nothing. Of a file that is not JSON it gives what it could read.
func ReadHead(r io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(start))
	}
	var head objectText
	err := readHead(jsontext.NewDecoder(buffered, jsontext.AllowDuplicateNames(true)), &head)
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax || errors.Is(err, io.EOF) {
		err = nil
	}
	return []byte(head.text()), err
}

const byteOrderMark = "\ufeff"

func readHead(dec *jsontext.Decoder, head *objectText) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for hasProvenance := false; ; {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() != '"' {
			return err
		}
		key := token.String()
		// A file whose keys another program has sorted may have its provenance further on.
		if hasProvenance && (key == "cases" || key == "results") {
			return nil
		}
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		head.add(key, string(value))
		hasProvenance = hasProvenance || key == "provenance"
	}
}
