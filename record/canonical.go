package record

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Style is one way of writing JSON. Every style sorts keys by code point and
// writes floats as Python does, so hashes agree with the Python digline's.
type Style struct {
	// Indent puts each member on its own line, two spaces a level.
	Indent bool
	// Spaced separates with ", " and ": ".
	Spaced bool
	// ASCII escapes everything from 0x7f up.
	ASCII bool
	// Rounded rounds floats to six decimals.
	Rounded bool
}

// Compact formats a value with no spaces, raw UTF-8 and unrounded floats.
func Compact(value any) string { return string(Style{}.Append(nil, value)) }

// Append formats value, which holds the types of an Object, or int, Float and []string.
func (s Style) Append(dst []byte, value any) []byte { return s.value(dst, value, 0) }

func (s Style) value(dst []byte, value any, depth int) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...)
	case bool:
		return strconv.AppendBool(dst, v)
	case string:
		return s.text(dst, v)
	case int:
		return strconv.AppendInt(dst, int64(v), 10)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case BigInt:
		return append(dst, v...)
	case Float:
		return s.float(dst, float64(Round(v)))
	case float64:
		return s.float(dst, v)
	case []string:
		return s.members(dst, "[]", len(v), depth, func(dst []byte, i int) []byte { return s.text(dst, v[i]) })
	case []any:
		member := func(dst []byte, i int) []byte { return s.value(dst, v[i], depth+1) }
		return s.members(dst, "[]", len(v), depth, member)
	case Object:
		return s.object(dst, v, depth)
	}
	panic(fmt.Sprintf("record: %T is not a JSON value", value))
}

func (s Style) object(dst []byte, object Object, depth int) []byte {
	keys := make([]string, 0, 8)
	for key := range object {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return s.members(dst, "{}", len(keys), depth, func(dst []byte, i int) []byte {
		dst = append(s.text(dst, keys[i]), ':')
		if s.Indent || s.Spaced {
			dst = append(dst, ' ')
		}
		return s.value(dst, object[keys[i]], depth+1)
	})
}

func (s Style) members(dst []byte, brackets string, n, depth int, member func([]byte, int) []byte) []byte {
	dst = append(dst, brackets[0])
	for i := range n {
		if i > 0 {
			dst = append(dst, ',')
			if s.Spaced {
				dst = append(dst, ' ')
			}
		}
		dst = member(s.newline(dst, depth+1), i)
	}
	if n > 0 {
		dst = s.newline(dst, depth)
	}
	return append(dst, brackets[1])
}

func (s Style) newline(dst []byte, depth int) []byte {
	if !s.Indent {
		return dst
	}
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, ' ', ' ')
	}
	return dst
}

func (s Style) float(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(dst, `"nan"`...)
	case math.IsInf(x, 1):
		return append(dst, `"inf"`...)
	case math.IsInf(x, -1):
		return append(dst, `"-inf"`...)
	case s.Rounded:
		x = Round(x)
	}
	return appendFloat(dst, x)
}

var shortEscapes = [...]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

func (s Style) text(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, r := range text {
		switch {
		case int(r) < len(shortEscapes) && shortEscapes[r] != 0:
			dst = append(dst, '\\', shortEscapes[r])
		case r >= 0x20 && (r < 0x7f || !s.ASCII):
			dst = utf8.AppendRune(dst, r)
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			dst = appendEscape(appendEscape(dst, high), low)
		default:
			dst = appendEscape(dst, r)
		}
	}
	return append(dst, '"')
}

func appendEscape(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
