package check

import (
	"iter"
	"strings"

	"github.com/digline/digline-go/record"
)

// Pieces yields each stretch of a template's text with the name in the braces
// that follow it. A name is one line with no braces. The last stretch has none.
func Pieces(template string) iter.Seq2[string, string] {
	return func(yield func(text, name string) bool) {
		start, open := 0, -1
		for i := range len(template) {
			switch template[i] {
			case '{':
				open = i
			case '\n':
				open = -1
			case '}':
				if open >= 0 && i > open+1 {
					if !yield(template[start:open], template[open+1:i]) {
						return
					}
					start = i + 1
				}
				open = -1
			}
		}
		yield(template[start:], "")
	}
}

// Fill replaces each {name} that is one of vars, and leaves other braces as
// they are. It makes one pass, so braces in a variable's value stay too.
func Fill(template string, vars record.Object) string {
	var filled strings.Builder
	filled.Grow(len(template))
	for text, name := range Pieces(template) {
		filled.WriteString(text)
		if name == "" {
			break
		}
		if value, isVariable := vars[name]; isVariable {
			filled.WriteString(formatVariable(value))
		} else {
			filled.WriteString("{" + name + "}")
		}
	}
	return filled.String()
}

// formatVariable writes a value as the Python digline does, so both send the same prompt.
func formatVariable(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	}
	return record.Compact(value)
}
