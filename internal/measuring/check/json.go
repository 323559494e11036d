package check

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/record"
)

// asRFC8259 admits the repeated names and lone surrogates that JSON's grammar allows.
var asRFC8259 = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var errAnswerTooDeep = fmt.Errorf("the answer's %w", record.ErrTooDeep)

func readIsJSON(d *draft) scorer {
	wanted := d.option("top_level", "any", "object", "array")
	outcomes := map[string]outcome{}
	for _, kind := range []string{"object", "array", "scalar"} {
		found := "the answer is a JSON " + kind
		result := either(wanted == "any" || wanted == kind, found, found+", not an "+wanted)
		outcomes[kind] = result.with(record.Object{"json_kind": kind})
	}
	return pure(func(s subject) (outcome, error) {
		kind, err := jsonKind(s.output)
		if errors.Is(err, record.ErrTooDeep) {
			return outcome{}, errAnswerTooDeep
		} else if err != nil {
			return outcome{reason: notJSON(s.output, err)}.with(record.Object{"json_kind": "invalid"}), nil
		}
		return outcomes[kind], nil
	})
}

// jsonKind validates text without building its values.
func jsonKind(text string) (string, error) {
	data := []byte(text)
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), asRFC8259...)
	first := dec.PeekKind()
	for more := true; more; more = dec.StackDepth() > 0 {
		if _, err := dec.ReadToken(); err != nil {
			return "", err
		}
		if dec.StackDepth() > record.MaxDepth {
			return "", record.ErrTooDeep
		}
	}
	if rest := bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return "", &jsontext.SyntacticError{ByteOffset: int64(len(data) - len(rest))}
	}
	switch first {
	case '{':
		return "object", nil
	case '[':
		return "array", nil
	}
	return "scalar", nil
}

// notJSON says where text stops being JSON. The parser's own message would quote it.
func notJSON(text string, err error) string {
	const cause = "the answer is not valid JSON"
	switch trimmed := bytes.TrimSpace([]byte(text)); {
	case len(trimmed) == 0:
		return cause + ": it is empty"
	case bytes.HasPrefix(trimmed, []byte("```")):
		return cause + ": it is wrapped in a Markdown code fence"
	}
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("%s from byte %d on", cause, fault.ByteOffset+1)
	}
	return cause
}
