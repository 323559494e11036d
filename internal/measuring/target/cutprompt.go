package target

import (
	"math/bits"
	"unicode"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// smallestContext is below any server's context, and any half of it. A lower count says nothing of a cut.
const smallestContext = 1000

// promptWasCut reports whether a server counted fewer tokens than the prompt can have.
// Ollama drops what does not fit its context, and says so in no other way.
func promptWasCut(request *llm.Request, used *record.Tokens) bool {
	counted := used.Input + used.CacheRead + used.CacheWrite
	if counted < smallestContext {
		return false
	}
	least := leastTokens(request)
	// A cut prompt fills the context or half of it, give or take a few tokens, and a context is a power of two.
	fillsContext := bits.OnesCount64(uint64(counted+4)>>3) == 1
	return counted < least*3/4 || fillsContext && counted < least
}

// leastTokens counts what tokenizers keep apart: words, groups of three digits,
// and every third character of a script that is written without spaces.
func leastTokens(request *llm.Request) int64 {
	var words, thirds int64
	for _, message := range request.Messages {
		inWord := false
		for _, r := range message.Text() {
			unspaced := r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
			switch {
			case unspaced || unicode.IsDigit(r):
				thirds++
			case unicode.IsLetter(r) && !inWord:
				words++
			}
			inWord = unicode.IsLetter(r) || unicode.IsMark(r) || r == '\'' || r == '’'
		}
	}
	return words + thirds/3
}
