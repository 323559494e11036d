package check

import (
	"regexp"
	"strings"
	"sync"

	"github.com/kaptinlin/jsonrepair"

	"github.com/digline/digline-go/record"
)

// longestRepair bounds the work of a repair, which grows faster than its text.
const longestRepair = 16 << 10

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	objectStart = lazyPattern(`\{\s*(["'/]|\w+\s*:)`)
	// objectEnd matches an object that its writer closed. A repair would also close one that was cut off.
	objectEnd = lazyPattern(`(["'\]}]|:\s*[\w.]+)(\s|,|//.*\n|/\*.*\*/)*\}$`)
	// decidingKey matches a key that decides a verdict, and gives its name in one of two groups.
	decidingKey = lazyPattern(`["'](score|supported|total|abstain|error)\\?["']\s*:|` +
		`[{,]\s*(score|supported|total|abstain|error)\s*:`)
	// wholeValue matches such a key's value if it is all there: not the 0 of 0,5.
	wholeValue = lazyPattern(`^\s*["']?([\w.-]*)["']?\s*(,\s*[^\d\s]|[}"'\n]|//|/\*)`)
	// reasonText matches the reason up to the quote that the next key, or the end, follows.
	reasonText = lazyPattern(`(?s)("reason"\s*:\s*")(.*?)("\s*(,\s*"\w+"\s*:.*|,?\s*\})$)`)
)

// repairVerdict reads a verdict that is almost JSON, and gives it as it was
// written too. It gives nil unless the text states each number exactly once.
func repairVerdict(text string) (fields record.Object, written, afterword string) {
	start := objectStart().FindStringIndex(text)
	end := strings.LastIndex(text, "}") + 1
	if start == nil || end <= start[0] || end-start[0] > longestRepair {
		return nil, "", ""
	}
	written = text[start[0]:end]
	whole, _, _ := objectAt([]byte(written))
	if whole != nil || !objectEnd().MatchString(written) || objectStart().MatchString(text[end:]) {
		return nil, "", ""
	}
	for _, candidate := range []string{maskInnerQuotes(written), written} {
		repaired, err := jsonrepair.Repair(candidate)
		if err != nil {
			continue
		}
		value, _ := record.ParseValue([]byte(strings.ReplaceAll(repaired, maskedQuote, `\"`)))
		if fields, _ := value.(record.Object); statesOnce(text, fields) {
			return fields, written, text[end:]
		}
	}
	return nil, "", ""
}

// maskedQuote is a noncharacter, which no text holds.
const maskedQuote = "\ufdd0"

// maskInnerQuotes hides the quotes of the reason from the library, which would take some for its end.
func maskInnerQuotes(object string) string {
	at := reasonText().FindStringSubmatchIndex(object)
	if at == nil {
		return object
	}
	from, to := at[4], at[5]
	masker := strings.NewReplacer(`\\`, `\\`, `\"`, maskedQuote, `"`, maskedQuote)
	return object[:from] + masker.Replace(object[from:to]) + object[to:]
}

// statesOnce reports whether each deciding key of the text is there once, with the value that fields has.
func statesOnce(text string, fields record.Object) bool {
	seen := map[string]bool{}
	for _, at := range decidingKey().FindAllStringSubmatchIndex(text, -1) {
		key := string(decidingKey().ExpandString(nil, "$1$2", text, at))
		stated := wholeValue().FindStringSubmatch(text[at[1]:])
		repaired, has := fields[key]
		if seen[key] || stated == nil || !has {
			return false
		}
		value, _ := record.ParseValue([]byte(stated[1]))
		if repaired != stated[1] && !sameValue(repaired, value) {
			return false
		}
		seen[key] = true
	}
	return len(seen) > 0
}
