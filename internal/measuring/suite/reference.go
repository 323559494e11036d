package suite

import (
	"maps"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// withReferences copies a value of a request body, with a Reference for each "case.…".
func withReferences(body *form.Table, at form.Path, value any) any {
	switch v := value.(type) {
	case record.Object:
		copied := make(record.Object, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			copied[key] = withReferences(body, append(at, key), v[key])
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = withReferences(body, append(at, i), item)
		}
		return copied
	case string:
		rest, ok := strings.CutPrefix(v, "case.")
		if !ok {
			return v
		}
		field, key, _ := strings.Cut(rest, ".")
		isEntry := (field == "vars" || field == "metadata") && key != ""
		if isEntry || rest == "id" || rest == "expected" || rest == "context" {
			return Reference{Field: field, Key: key}
		}
		near := []string{"case.id", "case.expected", "case.context"}
		if key != "" {
			near = append(near, "case.vars."+key, "case.metadata."+key)
		}
		body.ProblemAt(at, "%q is not case.id, case.expected, case.context, case.vars.NAME or case.metadata.NAME%s",
			v, form.Suggest(v, near))
	}
	return value
}

// Value is what a case puts in the reference's place, in the types of a
// record.Object. A key that the case lacks is an error.
func (r Reference) Value(c *check.Case) (any, error) {
	entries := c.Vars
	switch r.Field {
	case "id":
		return c.ID, nil
	case "expected":
		return c.Expected, nil
	case "context":
		passages := make([]any, len(c.Context))
		for i, passage := range c.Context {
			passages[i] = passage
		}
		return passages, nil
	case "metadata":
		entries = c.Metadata
	}
	value, ok := entries[r.Key]
	if !ok {
		return nil, missingKey(r.Field, r.Key, entries)
	}
	return value, nil
}
