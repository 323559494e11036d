package record

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object of users' own data. Its values are nil, bool,
// string, int64, BigInt, float64, []any or Object; 1 and 1.0 stay distinct.
type Object = map[string]any

// BigInt holds the digits of an integer that does not fit an int64.
type BigInt string

// ParseValue reads exactly one JSON value into the types that an Object holds.
func ParseValue(data []byte, options ...jsontext.Options) (any, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), options...)
	value, err := ReadValue(dec)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n")) > 0 {
		cause := errors.New("text follows the JSON value")
		return nil, &jsontext.SyntacticError{ByteOffset: dec.InputOffset(), Err: cause}
	}
	return value, nil
}

// ReadValue reads the decoder's next value into the types that an Object holds.
func ReadValue(dec *jsontext.Decoder) (any, error) { return readValue(dec, 0) }

func readValue(dec *jsontext.Decoder, depth int) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case 'n':
		return nil, nil
	case 't', 'f':
		return token.Bool(), nil
	case '"':
		return token.String(), nil
	case '0':
		return parseNumber(token.String())
	default:
		if depth >= MaxDepth {
			return nil, ErrTooDeep
		}
		if kind == '[' {
			return readArray(dec, depth+1)
		}
		return readObject(dec, depth+1)
	}
}

func readArray(dec *jsontext.Decoder, depth int) (any, error) {
	array := []any{}
	for dec.PeekKind() != ']' {
		item, err := readValue(dec, depth)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := dec.ReadToken()
	return array, err
}

func readObject(dec *jsontext.Decoder, depth int) (any, error) {
	object := Object{}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		object[name], err = readValue(dec, depth)
		if err != nil {
			return nil, err
		}
	}
	_, err := dec.ReadToken()
	return object, err
}

func parseNumber(digits string) (any, error) {
	for _, c := range []byte(digits) {
		if c == '.' || c == 'e' || c == 'E' {
			number, err := strconv.ParseFloat(digits, 64)
			if err != nil {
				return nil, errors.New("a number is out of range")
			}
			return number, nil
		}
	}
	if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return number, nil
	}
	return BigInt(digits), nil
}

// Number reads a value of an Object as a float, if it is a number.
func Number(value any) (float64, bool) {
	switch number := value.(type) {
	case int64:
		return float64(number), true
	case float64:
		return number, true
	case BigInt:
		parsed, err := strconv.ParseFloat(string(number), 64)
		return parsed, err == nil
	}
	return 0, false
}
