package textdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestLinesRebuildBothTexts(t *testing.T) {
	text := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 30), func(n int) string { return fmt.Sprint("line ", n) }), 1, 40)
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), append(text.Draw(t, "after"), "last")
		var left, right []string
		for _, line := range Lines(strings.Join(before, "\n")+"\n", strings.Join(after, "\n")+"\n", 100) {
			if line.Mark == Kept || line.Mark == Removed {
				left = append(left, line.Text)
			}
			if line.Mark == Kept || line.Mark == Added {
				right = append(right, line.Text)
			}
		}
		if !slices.Equal(left, before) || !slices.Equal(right, after) {
			t.Fatalf("rebuilt %v and %v", left, right)
		}
	})
}

func TestHunksKeepOnlyTheirContext(t *testing.T) {
	got := fmt.Sprint(Lines("a\nb\nc\nd\ne\nf\n", "a\nb\nC\nd\ne\nf", 1))
	if want := `[@@ -2 +2 @@  b -c +C  d  e -f +f \ no newline at the end]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNarrowKeepsTheChangeInView(t *testing.T) {
	filler := strings.Repeat("é", 500)
	lines := Narrow(Lines(filler+"always"+filler+"\n", filler+"never"+filler+"\n", 0), 80)
	if !strings.Contains(lines[1].Text, "always") || !strings.Contains(lines[2].Text, "never") || len([]rune(lines[1].Text)) > 81 {
		t.Errorf("got %v", lines)
	}
}
