package llm

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/digline/digline-go/internal/plumbing/form"
)

// ParseHeaders reads a table of HTTP headers, which may be nil.
func ParseHeaders(t *form.Table) map[string]string {
	if t == nil {
		return nil
	}
	notToken := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	headers, seen := map[string]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(t.Values())) {
		headers[name] = t.String(name, "")
		switch {
		case name == "" || strings.ContainsFunc(name, notToken):
			t.Problem(name, "%q is not a header name", name)
		case seen[strings.ToLower(name)]:
			t.Problem(name, "header %s is set twice", name)
		case strings.ContainsFunc(headers[name], func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
			t.Problem(name, "header %s must be one line of text", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return headers
}
