package check

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// selector narrows an answer to the part that a check reads: first by path, then by extract.
type selector struct {
	path    string
	extract *pattern
}

// ParsePath reads a dotted path into JSON, or gives "". A dot alone is the whole value.
func ParsePath(t *form.Table, key string) string {
	dotted := t.Text(key, "")
	indexed := strings.Contains(dotted, "[") && strings.Contains(dotted, "]")
	hasGap := dotted != "." && slices.Contains(strings.Split(dotted, "."), "")
	if dotted != "" && (hasGap || indexed || strings.HasPrefix(dotted, "$.")) {
		t.Problem(key, `%s is %q: write keys and indexes with dots between them, `+
			`such as "choices.0.message.content"`, key, dotted)
	}
	return dotted
}

func (d *draft) readSelector() {
	if d.ignoresOutput {
		d.Refuse("path", d.Type+" does not read the answer's text")
		d.Refuse("extract", d.Type+" does not read the answer's text")
		return
	}
	if path := ParsePath(d.Table, "path"); path != "" {
		d.selector.path = identify(d, "path", path)
	}
	if source := d.Text("extract", ""); source != "" {
		compiled, err := compilePattern(identify(d, "extract", source))
		if err != nil {
			d.Problem("extract", "extract is not a valid regular expression: %v", err)
		}
		d.selector.extract = compiled
	}
}

func (p selector) isSet() bool { return p.path != "" || p.extract != nil }

// narrow replaces the subject's output by the chosen part. An answer that lacks
// the part is the application's fault, so that is no error: it sets missing.
func (p selector) narrow(s *subject) error {
	if p.path != "" {
		document, found := findJSON(s.output, func(value any) bool { _, has := valueAt(value, p.path); return has })
		if !found {
			s.missing = "the answer holds no JSON with a value at " + quoted(p.path)
			return nil
		}
		value, _ := valueAt(document, p.path)
		text, isText := value.(string)
		s.kind, s.output = record.Text, text
		if !isText {
			s.kind, s.output = record.Structured, record.Compact(value)
		}
	}
	if p.extract == nil {
		return nil
	}
	text, found, err := p.extract.capture(s.output)
	s.kind, s.output = record.Text, text
	if !found {
		s.missing = "nothing in the answer matches " + quoted(p.extract.source)
	}
	return err
}

func valueAt(value any, path string) (_ any, found bool) {
	if path == "." {
		return value, true
	}
	for step := range strings.SplitSeq(path, ".") {
		switch holder := value.(type) {
		case record.Object:
			value, found = holder[step]
		case []any:
			index, err := strconv.Atoi(step)
			found = err == nil && index >= 0 && index < len(holder)
			if found {
				value = holder[index]
			}
		default:
			found = false
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

// findJSON gives the JSON that a text is, or else the one inside it that fits. Code fences come before
// prose, and objects before lists, which prose uses for citations. Among equals the last counts: drafts come first.
func findJSON(text string, fits func(any) bool) (best any, found bool) {
	data := []byte(text)
	if whole, err := record.ParseValue(data, asRFC8259...); err == nil {
		return whole, fits(whole)
	}
	bestRank, fenced := -1, false
	for at := 0; ; {
		skipped := bytes.IndexAny(data[at:], "{[")
		if skipped < 0 {
			return best, bestRank >= 0
		}
		if bytes.Count(data[at:at+skipped], []byte("```"))%2 == 1 {
			fenced = !fenced
		}
		at += skipped
		value, length, err := valueFrom(data[at:])
		at += length
		if err != nil || !fits(value) {
			continue
		}
		rank := 0
		if _, isObject := value.(record.Object); isObject {
			rank++
		}
		if fenced {
			rank += 2
		}
		if rank >= bestRank {
			best, bestRank = value, rank
		}
	}
}

// valueFrom reads the value that data begins with. Of a broken one it gives how far
// it read, so that no value inside it is taken for the answer and no byte is read twice.
func valueFrom(data []byte) (value any, length int, err error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), asRFC8259...)
	value, err = record.ReadValue(dec)
	read := dec.InputOffset()
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		read = max(read, fault.ByteOffset)
	} else if err != nil {
		read = int64(len(data))
	}
	return value, min(len(data), max(1, int(read))), err
}
