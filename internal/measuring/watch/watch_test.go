package watch

import (
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func joined(names ...string) *rapid.Generator[string] {
	parts := rapid.SliceOfN(rapid.SampledFrom(names), 1, 3)
	plausible := func(pattern string) bool { return !strings.Contains(pattern, "**/**") }
	return rapid.Map(parts, func(parts []string) string { return strings.Join(parts, "/") }).Filter(plausible)
}

func lists(patterns *rapid.Generator[string]) *rapid.Generator[[]string] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "!"}).Draw(t, "sign") + patterns.Draw(t, "pattern")
	}), 1, 4)
}

func TestTheLastPatternThatMatchesDecides(t *testing.T) {
	all := lists(joined("a", "b", "ab", "a*", "*", "**", "?.py", "[a,{]", "{a/b,c.py}", "a{,/b}", `\{`, `\a`))
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			patterns, file := all.Draw(t, "patterns"), joined("a", "b", "ab", "c.py", "{").Draw(t, "file")
			want := false
			for _, pattern := range patterns {
				if doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "!"), file) {
					want = !IsExclusion(pattern)
				}
			}
			if got := New(patterns).Matches(file); got != want {
				t.Fatalf("%q on %s: got %v", patterns, file, got)
			}
		}
	})
}

func TestLiteralPatternsShareNoPlaceInTheIndex(t *testing.T) {
	patterns := []string{"a.py/**", "b.py/**", "src/a.py/**", "src/b.py/**", "src/c.py", "src/*.go"}
	if index := New(patterns).byStart; len(index) != len(patterns) {
		t.Errorf("a file would be tried against patterns for others: %v", index)
	}
}

func TestInsideMatchesWhatTheWholePatternDoes(t *testing.T) {
	folders := joined("a", "b", "*", "**", "?.py", "[a,{]", "{a,b}", "{a/b,c.py}", "{a,{b,**/a}}", `\{`)
	names := joined("a", "b", "c.py", "{")
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			pattern := folders.Draw(t, "pattern") + rapid.SampledFrom([]string{"/a", "/?.py"}).Draw(t, "last")
			folder, file := names.Draw(t, "folder"), names.Draw(t, "file")
			got := New(Inside(pattern, folder)).Matches(file)
			want := doublestar.MatchUnvalidated(pattern, folder+"/"+file)
			// Braces that hold a slash watch all of the folder.
			exact := !strings.Contains(pattern, "a/b,") && !strings.Contains(pattern, "/a}")
			if want && !got || exact && got != want {
				t.Fatalf("%s in %s on %s: got %v", pattern, folder, file, got)
			}
		}
	})
}

func TestAnEditThatLosesAFileIsANarrowing(t *testing.T) {
	all := lists(joined("a", "b", "*", "**", "*.py", "a*b", "*.{py,md}", "?"))
	files := rapid.SliceOfN(joined("a", "ab", "b", "a.py", "b.md"), 20, 20)
	rapid.Check(t, func(t *rapid.T) {
		paths := files.Draw(t, "files")
		for range 40 {
			before := all.Draw(t, "before")
			after := rapid.Permutation(slices.Concat(before, all.Draw(t, "added"))).Draw(t, "after")[1:]
			if uncovered, exclusions := Narrowed(before, after); len(uncovered)+len(exclusions) > 0 {
				continue
			}
			for _, file := range paths {
				if New(before).Matches(file) && !New(after).Matches(file) {
					t.Fatalf("from %q to %q, %s is lost unseen", before, after, file)
				}
			}
		}
	})
}

func TestNarrowed(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{"app/** *.py", "**", ""},
		{"app/x/*.py", "app/**", ""},
		{"application/**", "app/**", "application/**"},
		{"**", "app/**", "**"},
		{"app/**", "", "app/**"},
		{"*.txt app/**/*.txt a/test_*.md", "**/*.{txt,md}", ""},
		{"**/*.txt *.md", "*.txt */*.txt ?.md a*.md", "**/*.txt *.md"},
		{"**", "** !docs/**", "!docs/**"},
		{"** !docs/**", "** !docs/old/**", ""},
		{"** !a/** !b/**", "** !b/** !a/**", ""},
		{"src/**", "** !README.md/**", ""},
		{"** !docs/** docs/faq.md/**", "** !docs/**", "!docs/**"},
	} {
		uncovered, exclusions := Narrowed(strings.Fields(test.before), strings.Fields(test.after))
		if got := strings.Join(append(uncovered, exclusions...), " "); got != test.want {
			t.Errorf("from %s to %s: got %q, want %q", test.before, test.after, got, test.want)
		}
	}
}
