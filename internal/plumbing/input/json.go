package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

func readJSONL(text io.Reader, yield yielder) error {
	// A Scanner would search a long line again after every read.
	lines := bufio.NewReaderSize(text, 64<<10)
	var (
		dec    jsontext.Decoder
		buffer bytes.Buffer
	)
	for line, ended := 1, false; !ended; line++ {
		data, err := lines.ReadBytes('\n')
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		// Files that were joined keep their byte-order marks.
		data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
		if len(data) == 0 {
			continue
		}
		if line == 1 && data[0] == '[' {
			return errorAt(line, "this is a JSON list, not one object a line: give the file a name that ends in .json")
		}
		buffer = *bytes.NewBuffer(data)
		dec.Reset(&buffer)
		if !yield(jsonLine(&dec, data, line)) {
			return nil
		}
	}
	return nil
}

func jsonLine(dec *jsontext.Decoder, data []byte, line int) (Row, error) {
	value, err := record.ReadValue(dec)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Row{}, errorAt(line, "not valid JSON: the line ends before its object does")
	case err != nil:
		return Row{}, hintFrom(jsonError(err, line), string(data))
	case dec.InputOffset() < int64(len(data)):
		return Row{}, errorAt(line, "not valid JSON: write one object a line, with nothing after it")
	}
	return rowOf(value, line, nil, func(at form.Path) int64 { return jsonOffsetOf(data, at) })
}

func nextToken(data []byte, dec *jsontext.Decoder) int {
	return len(data) - len(bytes.TrimLeft(data[dec.InputOffset():], " \t\n,:"))
}

// jsonOffsetOf finds a value within the valid JSON value that data starts with.
func jsonOffsetOf(data []byte, at form.Path) int64 {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	offset := 0
	for _, step := range at {
		if !enter(dec, step) {
			break
		}
		offset = nextToken(data, dec)
	}
	return int64(offset)
}

// enter moves the decoder from before a list or object to before one of its values.
func enter(dec *jsontext.Decoder, step any) bool {
	opening, err := dec.ReadToken()
	kind := opening.Kind()
	if err != nil || kind != '[' && kind != '{' {
		return false
	}
	for i := 0; dec.PeekKind() != ']' && dec.PeekKind() != '}'; i++ {
		var here any = i
		if kind == '{' {
			name, err := dec.ReadToken()
			if err != nil {
				return false
			}
			here = name.String()
		}
		if here == step {
			return true
		}
		if dec.SkipValue() != nil {
			return false
		}
	}
	return false
}

func jsonError(err error, line int) *Error {
	if errors.Is(err, record.ErrTooDeep) {
		return tooDeep(line)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if err = syntax.Err; errors.Is(err, jsontext.ErrDuplicateName) {
			return repeatedKey(line, syntax.JSONPointer.LastToken())
		}
	}
	fault := errorAt(line, "not valid JSON: %v", err)
	met := func(what string) bool { return strings.Contains(fault.Cause, "character "+what) }
	switch {
	case met("','"):
		fault.Cause += "; no comma may follow the last item"
	case met("'/'") || met("'#'"):
		fault.Cause += "; JSON has no comments"
	case met("'N' at start") || met("'I' at start"):
		fault.Cause += "; JSON has no NaN, None or Infinity: write null"
	}
	return fault
}

func repeatedKey(line int, key string) *Error { return errorAt(line, "key %q appears twice", key) }
