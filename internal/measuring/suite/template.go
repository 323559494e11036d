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

// Render fills a prompt. An {identifier} that is none of vars is an error.
func Render(template string, vars record.Object) (string, error) {
	for _, name := range variables(template) {
		if _, has := vars[name]; !has {
			return "", missingKey("vars", name, vars)
		}
	}
	return check.Fill(template, vars), nil
}

// variables lists the identifiers that the templates hold in braces, each once. Every case must have them.
func variables(templates ...string) []string {
	var names []string
	for _, template := range templates {
		for _, name := range check.Pieces(template) {
			if isIdentifier(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isIdentifier(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

func missingKey(field, key string, entries record.Object) error {
	return fmt.Errorf("the case has no %s.%s%s", field, key, form.Suggest(key, slices.Sorted(maps.Keys(entries))))
}
