package textdiff

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func spelled(spans []Span, without Mark) (text string) {
	for _, span := range spans {
		if span.Mark != without {
			text += span.Text
		}
	}
	return text
}

func TestWordsAreNeverSplit(t *testing.T) {
	got := Words("A refund within 30 days.", "A refund within 300 days.")
	if want := []Span{{Kept, "A refund within "}, {Removed, "30"}, {Added, "300"}, {Kept, " days."}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWordsAndRefineLoseNothing(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "bé", " ", " ", "\n", ".", "日", "本", "\xff", "😀", "\ue000"}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(pieces.Draw(t, "before"), ""), strings.Join(pieces.Draw(t, "after"), "")
		if spans := Words(before, after); spelled(spans, Added) != before || spelled(spans, Removed) != after {
			t.Fatalf("got %q", spans)
		}
		lines := Lines(before, after, 1)
		for i, spans := range Refine(lines) {
			if spelled(spans, Hunk) != lines[i].Text {
				t.Fatalf("line %q became %q", lines[i], spans)
			}
		}
	})
}
