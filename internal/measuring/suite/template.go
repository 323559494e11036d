package suite

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// Render replaces each {identifier} of a template with that variable. It makes
// one pass, so braces in a variable's value stay as they are.
func Render(template string, vars record.Object) (string, error) {
	var text strings.Builder
	text.Grow(len(template))
	for literal, name := range pieces(template) {
		text.WriteString(literal)
		if name == "" {
			continue
		}
		value, ok := vars[name]
		if !ok {
			return "", missingKey("vars", name, vars)
		}
		text.WriteString(spell(value))
	}
	return text.String(), nil
}

// variables lists the names that the templates use, each once.
func variables(templates ...string) []string {
	var names []string
	for _, template := range templates {
		for _, name := range pieces(template) {
			if name != "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pieces yields each stretch of literal text with the variable that follows
// it. The last stretch has none.
func pieces(template string) iter.Seq2[string, string] {
	return func(yield func(literal, name string) bool) {
		start := 0
		for open := range len(template) {
			if template[open] != '{' {
				continue
			}
			end := open + 1 + identifierLength(template[open+1:])
			if end == open+1 || end == len(template) || template[end] != '}' {
				continue
			}
			if !yield(template[start:open], template[open+1:end]) {
				return
			}
			start = end + 1
		}
		yield(template[start:], "")
	}
}

func identifierLength(text string) int {
	for i := range len(text) {
		c := text[i]
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return i
		}
	}
	return len(text)
}

// spell writes a value as the Python digline does, so both send the same prompt.
func spell(value any) string {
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

func missingKey(field, key string, entries record.Object) error {
	return fmt.Errorf("the case has no %s.%s%s", field, key, form.Suggest(key, slices.Sorted(maps.Keys(entries))))
}
