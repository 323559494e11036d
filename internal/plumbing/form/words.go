package form

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/digline/digline-go/record"
)

// longestWord keeps Suggest quick: comparing two words takes the product of their lengths.
const longestWord = 255

// Suggest gives ` (did you mean "x"?)` for the candidate nearest to word, or
// nothing when none is near.
func Suggest(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	best, least := "", min(len(word)/3, 4)+2
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// Describe names the type of a value without quoting it.
func Describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "true or false"
	case int64, record.BigInt:
		return "a whole number"
	case float64:
		return "a decimal number"
	case []any:
		return "a list"
	case record.Object:
		return "a table"
	}
	return "a date or time"
}
