package check

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agnivade/levenshtein"
)

func TestEditDistanceAgreesWithTheFullTable(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 400 {
		alphabet := []rune("abé😀cdefghijklmnop")[:2+random.IntN(16)]
		draw := func(most int) []rune {
			text := make([]rune, random.IntN(most))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return text
		}
		a := draw(900)
		b := slices.Clone(a)
		// Whole blocks move, so that the best path leaves the first band.
		for range random.IntN(6) {
			at := random.IntN(len(b) + 1)
			b = slices.Insert(b, at, draw(200)...)
			at = random.IntN(len(b) + 1)
			b = slices.Delete(b, at, min(len(b), at+random.IntN(200)))
		}
		x, y := string(a), string(b)
		if got, err := editDistance(t.Context(), a, b); err != nil || got != levenshtein.ComputeDistance(x, y) {
			t.Fatalf("%q and %q: %d, %v", x, y, got, err)
		}
	}
}

func TestEditDistanceOfLargeAnswers(t *testing.T) {
	long := strings.Repeat("the quick brown fox ", 50_000)
	if got, err := editDistance(t.Context(), []rune(long), []rune("!"+long[:500_000]+long[500_001:]+"?")); got != 3 || err != nil {
		t.Errorf("alike: %d, %v", got, err)
	}
	if _, err := editDistance(t.Context(), []rune(long), []rune(strings.Repeat("!", 2_000_000))); !errors.Is(err, errTooDifferent) {
		t.Errorf("unlike: %v", err)
	}
}
