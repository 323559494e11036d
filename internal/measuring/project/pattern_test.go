package project

import (
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestRemaindersMatchWhatTheWholePatternDoes(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "b", "*", "**", "?.py", "[a,{]", "{a,b}", "{a/b,c.py}", "{a,{b,**/a}}", `\{`})
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c.py", "{"}), 1, 2)
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			// A final "**" also matches the folder before it, which is no file.
			pattern := strings.Join(append(rapid.SliceOfN(parts, 0, 3).Draw(t, "pattern"), rapid.SampledFrom([]string{"a", "?.py"}).Draw(t, "last")), "/")
			folder, inside := names.Draw(t, "folder"), strings.Join(names.Draw(t, "inside"), "/")
			got := false
			for _, plain := range withoutBraces(pattern) {
				got = got || slices.ContainsFunc(remainders(strings.Split(plain, "/"), folder), func(rest string) bool { return doublestar.MatchUnvalidated(rest, inside) })
			}
			if want := doublestar.MatchUnvalidated(pattern, strings.Join(folder, "/")+"/"+inside); got != want {
				t.Fatalf("%s in %v on %s: got %v", pattern, folder, inside, got)
			}
		}
	})
}

func TestAnIndexMatchesWhatItsPatternsDo(t *testing.T) {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab", "a*", "*", "**", "?.py", "[a,{]", "{a/b,c.py}", "a{,/b}", `\{`, `\a`}), 1, 3)
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab", "c.py", "{"}), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			patterns := []string{strings.Join(parts.Draw(t, "first"), "/"), strings.Join(parts.Draw(t, "second"), "/")}
			file := strings.Join(names.Draw(t, "file"), "/")
			want := doublestar.MatchUnvalidated(patterns[0], file) || doublestar.MatchUnvalidated(patterns[1], file)
			if got := indexOf(patterns).matches(file); got != want {
				t.Fatalf("%q on %s: got %v", patterns, file, got)
			}
		}
	})
}

func TestLiteralPatternsShareNoPlaceInAnIndex(t *testing.T) {
	patterns := []string{"a.py/**", "b.py/**", "src/a.py/**", "src/b.py/**", "src/c.py", "src/*.go"}
	if index := indexOf(patterns); len(index) != len(patterns) {
		t.Errorf("a file would be tried against patterns for others: %q", index)
	}
}

func FuzzWithoutBraces(f *testing.F) {
	for _, seed := range []string{"a/{b,c/d}/*.py", "{a,{b,c}}", `[{]\{a,b}`, "{", "}", "{,}", `a\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if len(pattern) > 40 {
			t.Skip()
		}
		for _, plain := range withoutBraces(pattern) {
			if again := withoutBraces(plain); len(again) != 1 || again[0] != plain {
				t.Fatalf("%q gave %q, which still has alternatives", pattern, plain)
			}
		}
	})
}
