package target

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/digline/digline-go/internal/measuring/secret"
)

// addHeaders sets a suite's headers, with each ${NAME} expanded.
func addHeaders(header http.Header, templates map[string]string, secrets *secret.Set) error {
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		value, err := secrets.Expand(templates[name])
		if err != nil {
			return fmt.Errorf("header %s: %w", name, err)
		}
		if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			return fmt.Errorf("header %s holds a line break or another control character", name)
		}
		if value != templates[name] {
			secrets.Learn(name, value)
		}
		header.Set(name, value)
	}
	// net/http unpacks a compressed answer only when it asked for one itself.
	header.Del("Accept-Encoding")
	return nil
}
