package evidence

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	porter "github.com/blevesearch/go-porterstemmer"
	"github.com/blevesearch/segment"
	"golang.org/x/text/unicode/norm"
)

// isStopWord holds the Snowball project's English stop words.
var isStopWord = sync.OnceValue(func() map[string]bool {
	return setOf(strings.Fields(`a about above after again against all am an and any are aren't as at be because been
		before being below between both but by can't cannot could couldn't did didn't do does doesn't doing don't
		down during each few for from further had hadn't has hasn't have haven't having he he'd he'll he's her here
		here's hers herself him himself his how how's i i'd i'll i'm i've if in into is isn't it it's its itself
		let's me more most mustn't my myself no nor not of off on once only or other ought our ours ourselves out
		over own same shan't she she'd she'll she's should shouldn't so some such than that that's the their theirs
		them themselves then there there's these they they'd they'll they're they've this those through to too under
		until up very was wasn't we we'd we'll we're we've were weren't what what's when when's where where's which
		while who who's whom why why's with won't would wouldn't you you'd you'll you're you've your yours yourself
		yourselves`))
})

// analyze gives the stems of a text's words. Changing it changes which units a judge reads.
func analyze(text string) (terms []string) {
	words := segment.NewWordSegmenterDirect([]byte(norm.NFC.String(text)))
	for words.Segment() {
		if words.Type() == segment.None {
			continue
		}
		if word := lower(withoutPossessive(words.Text())); !isStopWord()[word] {
			terms = append(terms, string(porter.StemWithoutLowerCasing([]rune(word))))
		}
	}
	return terms
}

func withoutPossessive(word string) string {
	for _, ending := range []string{"'s", "'S", "’s", "’S", "＇s", "＇S"} {
		if stem, found := strings.CutSuffix(word, ending); found {
			return stem
		}
	}
	return word
}

// lower overwrites a word's capitals, and moves no other letter. So a word with a capital that is longer
// than its small letter, such as İ, matches only itself. Baselines hold the units that were chosen that way.
func lower(word string) string {
	lowered := []byte(word)[:0]
	for i, letter := range word {
		switch small := unicode.ToLower(letter); {
		case utf8.RuneLen(small) > utf8.RuneLen(letter):
			return string(lowered) + strings.ToLower(word[i:])
		case word[i:] == "Σ":
			lowered = append(lowered, "ς"...)
		case small != letter:
			lowered = utf8.AppendRune(lowered, small)
		default:
			lowered = lowered[:len(lowered)+utf8.RuneLen(letter)]
		}
	}
	return string(lowered)
}
