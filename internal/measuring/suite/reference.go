package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

const referencePrefix = "case."

// Reference is a place in a request that each case fills.
type Reference struct {
	// Field is "id", "expected", "context", "vars" or "metadata", or one of dialogueFields.
	Field string
	// Key is the entry of vars or metadata.
	Key string
}

// dialogueFields are the references that only a conversation fills.
var dialogueFields = []string{"messages", "message", "session"}

func parseReference(text string) (Reference, bool) {
	rest, ok := strings.CutPrefix(text, referencePrefix)
	field, key, _ := strings.Cut(rest, ".")
	isEntry := (field == "vars" || field == "metadata") && key != ""
	isField := rest == "id" || rest == "expected" || rest == "context" || slices.Contains(dialogueFields, rest)
	return Reference{field, key}, ok && (isEntry || isField)
}

// checkReference reports a name that starts like a reference and is none.
func checkReference(t *form.Table, at form.Path, name string) {
	reference, ok := parseReference(name)
	if ok || !strings.HasPrefix(name, referencePrefix) {
		return
	}
	near := []string{"case.id", "case.expected", "case.context", "case.messages", "case.message", "case.session"}
	if reference.Key != "" {
		near = append(near, "case.vars."+reference.Key, "case.metadata."+reference.Key)
	}
	t.ProblemAt(at, "%q is not case.id, case.expected, case.context, case.vars.NAME or case.metadata.NAME%s",
		name, form.Suggest(name, near))
}

func checkReferencesIn(t *form.Table, at form.Path, text string) {
	for _, name := range check.Pieces(text) {
		checkReference(t, at, name)
	}
}

// withReferences copies a value of a request body, with a Reference for each text that is one.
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
		if reference, ok := parseReference(v); ok {
			return reference
		}
		checkReference(body, at, v)
		checkReferencesIn(body, at, v)
	}
	return value
}

// Value is what a case puts in the reference's place, in the types of a
// record.Object. A key that the case lacks is an error.
func (r Reference) Value(c *check.Case) (any, error) {
	entries := c.Vars
	if c.Now == nil && slices.Contains(dialogueFields, r.Field) {
		return nil, fmt.Errorf("the case is no conversation, so it has no %s: give it turns", r.Field)
	}
	switch r.Field {
	case "messages":
		return c.Messages(), nil
	case "message":
		return c.Now.User, nil
	case "session":
		return c.Now.Session, nil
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

// HasReference reports whether a text may hold a {reference}.
func HasReference(text string) bool { return strings.Contains(text, "{"+referencePrefix) }

// FillReferences replaces each {reference} in a text, in one pass. A value that
// is not text is written as JSON, and escape then makes it fit for its place.
func FillReferences(template string, c *check.Case, escape func(string) string) (string, error) {
	var filled strings.Builder
	for text, name := range check.Pieces(template) {
		filled.WriteString(text)
		reference, ok := parseReference(name)
		if !ok {
			if name != "" {
				filled.WriteString("{" + name + "}")
			}
			continue
		}
		value, err := reference.Value(c)
		if err != nil {
			return "", err
		}
		written, isText := value.(string)
		if !isText {
			written = record.Compact(value)
		}
		filled.WriteString(escape(written))
	}
	return filled.String(), nil
}

// texts lists all that the request holds as text, with each Reference as it would be written inside one.
func (h *HTTPTarget) texts() []string {
	texts := append(slices.Collect(maps.Values(h.Headers)), h.URL)
	var add func(value any)
	add = func(value any) {
		switch v := value.(type) {
		case string:
			texts = append(texts, v)
		case Reference:
			texts = append(texts, "{"+referencePrefix+v.Field+"."+v.Key+"}")
		case record.Object:
			add(slices.Collect(maps.Values(v)))
		case []any:
			for _, item := range v {
				add(item)
			}
		}
	}
	add(h.Body)
	slices.Sort(texts)
	return texts
}
