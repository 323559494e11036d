package textdiff

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Span is a stretch of text that was kept, removed or added.
type Span struct {
	Mark Mark
	Text string
}

// Words says how one text differs from another, word by word. The spans that
// are not Added make up before, and those that are not Removed make up after.
func Words(before, after string) []Span {
	// The library compares runes, so each distinct word stands in as one, past the surrogates.
	const first = 0xE000
	var known []string
	runeOf := map[string]rune{}
	encode := func(text string) (runes []rune) {
		for text != "" {
			word := firstWord(text)
			if _, seen := runeOf[word]; !seen {
				runeOf[word], known = rune(first+len(known)), append(known, word)
			}
			runes, text = append(runes, runeOf[word]), text[len(word):]
		}
		return runes
	}
	a, b := encode(before), encode(after)
	if first+len(known) > unicode.MaxRune {
		return []Span{{Removed, before}, {Added, after}}
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Second / 4 // past it the diff is coarser, and still right
	var spans []Span
	for _, part := range differ.DiffCleanupSemantic(differ.DiffMainRunes(a, b, false)) {
		var text strings.Builder
		for _, r := range part.Text {
			text.WriteString(known[r-first])
		}
		if text.Len() > 0 {
			spans = append(spans, Span{marks[part.Type], text.String()})
		}
	}
	return spans
}

// firstWord is a run of letters and digits, or else one character. Scripts
// that put no space between words are taken a character at a time.
func firstWord(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		inWord := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		return !inWord || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	})
	if end < 0 {
		return text
	}
	_, size := utf8.DecodeRuneInString(text)
	return text[:max(end, size)]
}

// Refine gives each line of a diff as spans. Where lines replace as many
// others, the words that differ carry the line's mark; all else is Kept.
func Refine(lines []Line) [][]Span {
	refined := make([][]Span, len(lines))
	for i, line := range lines {
		refined[i] = []Span{{Kept, line.Text}}
	}
	for start := 0; start < len(lines); {
		removed := run(lines[start:], Removed)
		added := run(lines[start+removed:], Added)
		for i := start; removed == added && i < start+removed; i++ {
			refined[i], refined[i+removed] = nil, nil
			for _, span := range Words(lines[i].Text, lines[i+removed].Text) {
				if span.Mark != Added {
					refined[i] = append(refined[i], span)
				}
				if span.Mark != Removed {
					refined[i+removed] = append(refined[i+removed], span)
				}
			}
		}
		start += max(removed+added, 1)
	}
	return refined
}
