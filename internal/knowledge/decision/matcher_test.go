package decision

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func recordWith(t interface{ Fatal(...any) }, patterns ...string) *entry {
	e := &entry{id: "0001", status: Accepted}
	for _, pattern := range patterns {
		pattern, negate := strings.CutPrefix(pattern, "not ")
		globs, err := expand(pattern)
		if err != nil {
			t.Fatal(pattern, err)
		}
		e.affects = append(e.affects, affect{pattern, globs, negate})
	}
	return e
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"src/**", "src src/a src/a/b", "srcs/a SRC/a src/.env src/.x/a"},
		{"src/*/**", "src/a/b src/a/b/c", "src/a"},
		{"./src/*.go", "src/a.go", "src/a/b.go src/.a.go"},
		{"**/*.go", "a.go a/b/c.go", ".x/a.go a.gox"},
		{".github/**/*.y?l", ".github/a.yml .github/w/a.yml", "github/a.yml"},
		{"**/.env*", ".env a/.env.local", "a/env"},
		{"{a,b/{c,d}}/x{1..3}", "a/x1 b/d/x3", "b/x1 a/x4"},
		{"{name}/*", "{name}/a", "name/a"},
		{"app/(auth)/[id]/*", "app/(auth)/[id]/p app/(auth)/i/p", "app/auth/i/p"},
		{"v[[:digit:]]/é?", "v1/éü", "vx/éü"},
		{`a/\*`, "a/*", "a/b"},
		{"*.@(ts|tsx)", "a.ts a.tsx", "a.js a."},
		{"!(*.test).ts", "a.ts a.tests.ts", "a.test.ts a.js"},
		{"a?(x)+(b|cd)*(e)", "ab axcdbee", "a axxb"},
		{"src/!(gen|vendor)/**", "src/a src/a/b src/general/b", "src/gen/b src/.a/b"},
		{"**/*.(ts|tsx)", "a.ts b/a.tsx", "a.js"},
		{"src/(a|b(c|d))/*", "src/a/x src/bd/x", "src/b/x"},
		{"**.ts", "a.ts a/b/c.ts", "a.js .a/b.ts"},
		{"*.{ts, tsx}", "a.ts a.tsx", "a.js"},
		{"{./src,.github}/**", ".github/a src/a", ".github/.a .x/a"},
		{"@(.env|env)", ".env env", ".envy"},
		{"?(.)a", ".a a", "..a"},
		{"[.]a", ".a", "a"},
		{"src/[^a]", "src/b", "src/a"},
		{"src/*.d/**", "src/a.d src/a.d/b", "src/a"},
		{"src/**/**", "src/a src/a/b", "a"},
	} {
		got := *matchAll([]*entry{recordWith(t, c.pattern)}, strings.Fields(c.yes+" "+c.no))[c.pattern]
		if !slices.Equal(got, strings.Fields(c.yes)) {
			t.Errorf("%s matches %q, want %s", c.pattern, got, c.yes)
		}
	}
}

func TestPatternsThatCannotMatchAreRefused(t *testing.T) {
	for _, pattern := range []string{"/src/**", "src/", "!src/**", `src\api\**`, `src\api/*`, `src\*.go`, "a/**, b/**", "../a", "a//b", "v{1..10}", "[[:space:]]", "a[", "a{b,c", "@(a/b|c)", strings.Repeat("{a,b}", 30), strings.Repeat("*(a)", 9), strings.Repeat("a", 2000)} {
		if globs, err := expand(pattern); err == nil {
			t.Errorf("%s gave %d globs", pattern, len(globs))
		}
	}
}

func TestNestedGroupsEnd(t *testing.T) {
	if matchesName("*(*(*(*(a|aa))))b", strings.Repeat("a", 60)) {
		t.Error("matched without its b")
	}
}

// The shared tree must attribute to each pattern exactly the files that the
// pattern matches alone, less those of the record's own negations.
func TestAttributionAgreesWithMatchingOneByOne(t *testing.T) {
	pathOf := func(segments ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(segments), 1, 4), func(s []string) string { return strings.Join(s, "/") })
	}
	// doublestar lets a final ** stand for nothing only after a literal.
	patterns := pathOf("a", "ab", "**", "*", "a*", "*b", "*a*b*", "?", "[ab]b", "a[!a]", "{a,ba}").Filter(func(p string) bool { return !strings.HasSuffix(p, "**") })
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfDistinct(pathOf("a", "b", "ab", "ba", "abab"), rapid.ID).Draw(t, "files")
		slices.Sort(files)
		var entries []*entry
		for range 4 {
			entries = append(entries, recordWith(t, patterns.Draw(t, "pattern"), "not "+patterns.Draw(t, "negation")))
		}
		fired := matchAll(entries, files)
		for _, e := range entries {
			var got []string
			for _, m := range e.firedMatchers(fired) {
				got = append(got, m.Files...)
			}
			want := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
				return !doublestar.MatchUnvalidated(e.affects[0].pattern, file) || doublestar.MatchUnvalidated(e.affects[1].pattern, file)
			})
			if !slices.Equal(got, want) {
				t.Fatalf("%v: got %q, want %q", e.affects, got, want)
			}
		}
	})
}

func FuzzSegment(f *testing.F) {
	for _, seed := range [][2]string{{"*.@(a|b)", "x.a"}, {"[a-c]x*", "bxy"}, {`\[a\]*`, "[a]"}, {"+(a|*(b))c", "abc"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, segment, name string) {
		if segment == "" || !utf8.ValidString(segment+"/"+name) || strings.ContainsAny(segment+name, "/{") || segment == "**" || len(name) > 40 {
			return
		}
		globs, err := expand(segment)
		if err != nil || len(globs) > 1 || strings.Contains(globs[0], "/") {
			return
		}
		indexed := len(*matchAll([]*entry{recordWith(t, "./"+segment)}, []string{name})["./"+segment]) > 0
		if alone := matchesName(globs[0], name); indexed != alone {
			t.Errorf("%q on %q: %v in the tree, %v alone", segment, name, indexed, alone)
		}
	})
}

func TestMarkers(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split("// @adr 0012\r\n", ""), "\x00") + "\x00"
	for _, c := range []struct{ file, text, want string }{
		{"a.go", "package a\n\t// @adr 0012, 0013 , ADR-14 0015\n", "2:0012 2:0013 2:0014"},
		{"a.c", "/* @adr 0012 */\n/** @adr 0013*/\n * @adr 0014: why, 0015", "1:0012 2:0013 3:0014"},
		{"a.py", "\ufeff# @adr 0012\r\n\"\"\"@adr 0013\"\"\"\r-- @adr 0014", "1:0012 2:0013 3:0014"},
		{"a.py", "# caf\xe9\n# @adr 0012\n", "2:0012"},
		{"a.cs", utf16, "1:0012"},
		{"a.go", "x() // @adr 0012\n// see @adr 0012\n// @adrkit/core\n// @adr0012\n// @adr soon\n// @adr log:0012", ""},
		{"a.MD", "# @adr 0012\n* @adr 0012\n<!--@adr 0013-->\n{/* @adr 0014 */}", "3:0013 4:0014"},
		{"a.md", "````\n```\n<!-- @adr 0012 -->\n~~~~\n````\n<!-- @adr 0013 -->", "6:0013"},
		{"a.go", strings.Repeat("\n", markerWindow-len("// @adr 0012")) + "// @adr 00123\n", ""},
		{"a.go", strings.Repeat("\n", markerWindow-len("// @adr 0012")) + "// @adr 0012", "8181:0012"},
	} {
		var got []string
		for _, m := range markersIn(c.file, []byte(c.text)) {
			got = append(got, fmt.Sprint(m.Line, ":", m.id))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %q: got %v, want %s", c.file, strings.TrimSpace(c.text), got, c.want)
		}
	}
}

func FuzzMarkers(f *testing.F) {
	f.Add("// @adr 0012, 13\n```\n# @adr 1")
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range markersIn("a.go", []byte(text)) {
			if m.id == "" || m.Line < 1 || m.Line > len(text) {
				t.Errorf("%+v", m)
			}
		}
	})
}
