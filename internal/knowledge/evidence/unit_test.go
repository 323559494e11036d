package evidence

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestHowAUnitIsSavedDoesNotMatter(t *testing.T) {
	clean := unitText("a", "Un café.\n\nTwo lines.")
	manifestOf := func(text string) string {
		a := archiveIn(t.TempDir())
		a.put(t, "a.md", text)
		must(a.Consolidate())
		return string(must(os.ReadFile(a.onDisk("manifest.json"))))
	}
	// Committed manifests hold these hashes, so they may change only with the format.
	const want = "[\n{\"id\":\"a\",\"hash\":\"57197b446256c7ed48d95661e1600c80\"},\n\n{\"format\":1}\n]\n"
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"no-break space":  strings.Replace(clean, "Un ", "Un\u00a0", 1),
		"decomposed":      norm.NFD.String(clean),
		"spaces":          "\n" + strings.ReplaceAll(clean, "\n", "  \n") + "\n\n",
		"semicolons":      strings.Replace(clean, "[a, b]", "b; a", 1),
		"capital keys":    strings.NewReplacer("format:", "Format:", "id:", "ID:", "title:", "Title:", "tags:", "Tags:").Replace(clean),
		"tags in a line":  strings.Replace(clean, "[a, b]", "B, a\nrefs:\nsupport: Manual", 1),
	} {
		if got := manifestOf(text); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestRefusedUnits(t *testing.T) {
	clean := unitText("a", "Text.")
	for text, want := range map[string]string{
		"Text.": "a.md:1: there is no front matter",
		strings.Replace(clean, "format: 1", "format: 2\nnew: x", 1):            "a.md:2: format 2 is newer",
		strings.Replace(clean, "tags:", "tag:", 1):                             `a.md:6: unknown key "tag" (did you mean "tags"?)`,
		strings.Replace(clean, "tags: [a, b]", "original: ../settings.env", 1): "is not a Markdown file",
		strings.Replace(clean, "kind: rule", "Kind: law", 1):                   "a.md:4: ",
		strings.Replace(clean, "tags:", "Title:", 1):                           `a.md:6: unknown key "Title"`,
		unitText("a", ""): "there is no statement",
		unitText("a", "<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b"): "conflict markers",
		unitText("a", strings.Repeat("x", maxStatementBytes+1)): "longer than 64 KiB",
		unitText("a", "caf\xe9"):                                "a.md:9: this is not UTF-8",
	} {
		if _, problems := new(Archive).parseUnit("a.md", "a", []byte(text)); len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("got %v, want %s", problems, want)
		}
	}
}

// FuzzDraft holds that whatever is imported reads back as a unit that its source supports.
func FuzzDraft(f *testing.F) {
	for _, seed := range []string{
		"# Title: 1.10\n\nText.", "Text", "# 2024\n- a\n- b", "---\ntags: [no, '7']\n---\n---\nx: y\n---\n", "# null\n    code\n#x",
		"\ufeff# T\r\n\r\n\"quoted\" #hash\r\n", "# <<\n…", strings.Repeat("é word ", 80), example,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = new(Archive).parseUnit("a.md", "a", data)
		d, problems := parseDraft("../d.md", data)
		if d.ID = "a"; problems != nil {
			return
		}
		text := must(renderNew(&d.Unit))
		unit, problems := new(Archive).parseUnit("a.md", "a", text)
		if problems != nil || unit.hash() != d.hash() || !strings.Contains(oneLine(d.text), unit.Support.Excerpt) {
			t.Errorf("%+v became %+v, %v, through\n%s", d.Unit, unit, problems, text)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(manifest{{ID: "b", Hash: "1"}, {ID: "a", Suppressed: true, Source: "x.md"}}.encode())
	f.Add([]byte(`[{"format":1}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := parseManifest(data); err == nil && !slices.Equal(m, must(parseManifest(m.encode()))) {
			t.Errorf("%v does not read back", m)
		}
	})
}

func TestSearchGivesTheStartOfTheWholeRanking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"refund", "refunds", "bundle", "gift", "the"}), 1, 4)
		c := &contents{units: map[string]*parsed{}}
		for i, text := range rapid.SliceOfN(words, 1, 20).Draw(t, "statements") {
			id := fmt.Sprint("u", i)
			c.ids = append(c.ids, id)
			c.units[id] = &parsed{Unit: Unit{ID: id, Statement: strings.Join(text, " ")}}
		}
		slices.Sort(c.ids)
		units := c.indexed()
		corpus := &Corpus{units: units, index: func() *index { return newIndex(units) }}
		all := must(corpus.Search("The Refunds", Filter{}, len(units)))
		if holding := slices.DeleteFunc(slices.Clone(units), func(u *parsed) bool { return !strings.Contains(u.Unit.Statement, "refund") }); len(all) != len(holding) {
			t.Fatalf("%d hits, and %d units hold the word", len(all), len(holding))
		}
		for i := 1; i < len(all); i++ {
			if a, b := all[i-1], all[i]; a.Score < b.Score || a.Score == b.Score && a.ID > b.ID {
				t.Fatalf("%v comes before %v", a, b)
			}
		}
		limit := rapid.IntRange(1, 5).Draw(t, "limit")
		if top := must(corpus.Search("refund", Filter{}, limit)); !slices.EqualFunc(top, all[:min(limit, len(all))], func(a, b Hit) bool { return a.ID == b.ID }) {
			t.Fatalf("%v is not the start of %v", top, all)
		}
	})
}

func TestARemoteHoldsNoCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:p@ss/w@host/a.git": "https://host/a.git",
		"https://token@host/a.git?key=1": "https://host/a.git",
		"https://user:p?ss@host/a.git":   "https://",
		"git@host:team/a.git":            "host:team/a.git",
		"ssh://git@host:22/a.git":        "ssh://host:22/a.git",
		"/srv/a@b.git":                   "/srv/a@b.git",
	} {
		if got := withoutCredentials(address); got != want {
			t.Errorf("%s gives %s, want %s", address, got, want)
		}
	}
}

func TestASnapshotReadsBackWholeOrNotAtAll(t *testing.T) {
	a := archiveIn(t.TempDir())
	unit := Unit{ID: "a", Tags: []string{"b c", "d"}, Support: &Support{"e.md", "f"}, Statement: "g"}
	m := manifest{{ID: "a", Hash: unit.hash()}}
	if err := a.writeSnapshot(m, []*parsed{{Unit: unit}}); err != nil {
		t.Fatal(err)
	}
	if units, ok := a.readSnapshot(m); !ok || !m.holds(units) {
		t.Fatalf("%v does not read back", unit)
	}
	whole := string(must(os.ReadFile(a.onDisk(m.partFiles()[partOf("a")]))))
	for end := range len(whole) {
		a.put(t, m.partFiles()[partOf("a")], whole[:end])
		if _, ok := a.readSnapshot(m); ok {
			t.Errorf("the first %d bytes were read as a snapshot", end)
		}
	}
}

// Baselines hold the units that these terms chose.
func TestSearchTermsStayTheSame(t *testing.T) {
	const text = "The customer's REFUNDS aren't running; it’s 3.5 e-mails, ΟΔΟΣ 退款 Cafés"
	if got := strings.Join(analyze(text), " "); got != "custom refund run 3.5 e mail οδος 退 款 café" {
		t.Errorf("got %s", got)
	}
}
