// Package braces takes apart the alternatives in a path pattern, which doublestar matches but does not list.
package braces

// Cut splits a pattern around its first {a,b}. It gives no choices if there is none, or if it is never closed.
func Cut(pattern string) (before string, choices []string, after string) {
	for i := 0; i < len(pattern); i = next(pattern, i) {
		if pattern[i] == '{' {
			choices, after = Split(pattern[i+1:], '{', ',', '}')
			return pattern[:i], choices, after
		}
	}
	return pattern, nil, ""
}

// Split splits what precedes the closing bracket at each outermost separator. Without that bracket it gives nil.
func Split(text string, opening, separator, closing byte) (parts []string, after string) {
	depth, start := 0, 0
	for i := 0; i < len(text); i = next(text, i) {
		switch c := text[i]; {
		case c == opening:
			depth++
		case c == closing && depth == 0:
			return append(parts, text[start:i]), text[i+1:]
		case c == closing:
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return nil, ""
}

// next steps over one character, one escape or one [class].
func next(text string, i int) int {
	for inClass := text[i] == '['; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == ']' {
			break
		}
		if !inClass {
			break
		}
	}
	return i + 1
}
