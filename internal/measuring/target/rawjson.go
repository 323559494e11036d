package target

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/record"
)

// rawJSON is an array or object of a reply, known to be valid and still in JSON.
// As maps and slices, many small values would take fifty times their size.
type rawJSON []byte

// parse checks a whole reply, and gives a scalar of a record.Object or a rawJSON.
// Its errors complete a sentence about the reply.
func parse(said []byte) (any, error) {
	said = bytes.TrimSpace(bytes.TrimPrefix(said, []byte("\ufeff")))
	if len(said) == 0 {
		return nil, errors.New("is empty")
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(said), jsontext.AllowInvalidUTF8(true))
	var err error
	for more := true; more && err == nil; more = dec.StackDepth() > 0 {
		if dec.PeekKind() == '0' {
			_, err = record.ReadValue(dec) // it may be out of range
		} else {
			_, err = dec.ReadToken()
		}
		if dec.StackDepth() > record.MaxDepth {
			return nil, fmt.Errorf("is nested more than %d deep", record.MaxDepth)
		}
	}
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, errors.New("has an object with the same key twice")
	case err != nil || dec.InputOffset() < int64(len(said)):
		return nil, errors.New("is not JSON")
	case said[0] == '[' || said[0] == '{':
		return rawJSON(said), nil
	}
	return scalar(reread(said)), nil
}

// reread decodes what parse has checked, so nothing that reads from it can fail.
func reread(valid []byte) *jsontext.Decoder {
	source := bytes.NewBuffer(valid)
	return jsontext.NewDecoder(source, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func scalar(dec *jsontext.Decoder) any {
	value, _ := record.ReadValue(dec)
	return value
}

func readName(dec *jsontext.Decoder) string {
	name, _ := dec.ReadToken()
	return name.String()
}

func (n rawJSON) isArray() bool  { return len(n) > 0 && n[0] == '[' }
func (n rawJSON) isObject() bool { return len(n) > 0 && n[0] == '{' }

// members yields an object's values by name, or an array's with no name.
func (n rawJSON) members() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		dec := reread(n)
		for _, _ = dec.ReadToken(); dec.PeekKind() != ']' && dec.PeekKind() != '}'; {
			var name string
			var value any
			if n.isObject() {
				name = readName(dec)
			}
			if kind := dec.PeekKind(); kind == '[' || kind == '{' {
				inner, _ := dec.ReadValue()
				value = n[int(dec.InputOffset())-len(inner) : dec.InputOffset()]
			} else {
				value = scalar(dec)
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// fieldsOf gives those of the keys that a value has, if it is an object.
func fieldsOf(value any, keys ...string) record.Object {
	fields := record.Object{}
	if object, _ := value.(rawJSON); object.isObject() {
		for name, member := range object.members() {
			if slices.Contains(keys, name) {
				fields[name] = member
			}
		}
	}
	return fields
}

// compact formats n as record.Compact would.
func (n rawJSON) compact() string { return string(appendCompact(make([]byte, 0, len(n)), reread(n))) }

func appendCompact(dst []byte, dec *jsontext.Decoder) []byte {
	switch dec.PeekKind() {
	case '{':
		return appendObject(dst, dec)
	case '[':
		_, _ = dec.ReadToken()
		dst = append(dst, '[')
		for first := true; dec.PeekKind() != ']'; first = false {
			if !first {
				dst = append(dst, ',')
			}
			dst = appendCompact(dst, dec)
		}
		_, _ = dec.ReadToken()
		return append(dst, ']')
	}
	return record.Style{}.Append(dst, scalar(dec))
}

// appendObject formats the members as they come, then puts them in the order of their names.
func appendObject(dst []byte, dec *jsontext.Decoder) []byte {
	type member struct {
		name       string
		start, end int
	}
	members, start := make([]member, 0, 8), len(dst)+1
	dst = append(dst, '{')
	for _, _ = dec.ReadToken(); dec.PeekKind() != '}'; {
		m := member{name: readName(dec), start: len(dst) - start}
		dst = append(appendCompact(append(record.Style{}.Append(dst, m.name), ':'), dec), ',')
		m.end = len(dst) - start
		members = append(members, m)
	}
	_, _ = dec.ReadToken()
	byName := func(a, b member) int { return strings.Compare(a.name, b.name) }
	if !slices.IsSortedFunc(members, byName) {
		slices.SortFunc(members, byName)
		end := len(dst)
		for _, m := range members {
			dst = append(dst, dst[start+m.start:start+m.end]...)
		}
		dst = append(dst[:start], dst[end:]...)
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '}')
}
