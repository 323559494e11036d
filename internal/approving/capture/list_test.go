package capture_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

const suiteFile = `[suite]
name = "mail"
cases = ["captured.jsonl"]
[target]
type = "command"
command = ["app", "--log", "log.jsonl"]
[[assertions]]
type = "equals"
[capture]
log = "log.jsonl"
cases_file = "captured.jsonl"
repository = "private"
ambiguous = ["skipped"]
explicit = { spam = "spam", ham = "ham", true = "spam", refund = { intent = "refund", n = 1 } }
`

func row(text, verdict, label string, day int) string {
	return fmt.Sprintf(`{"source_id":"m%d","vars":{"q":%q},"verdict":%q,"label":%q,"labelled_at":"2026-03-%02[1]dT00:00:00Z"}`+"\n", day, text, verdict, label)
}

func list(t testing.TB, settings, name string, log io.Reader) (*capture.Listing, error) {
	t.Helper()
	s, err := suite.Load(func(file string) ([]byte, error) {
		if file != "suite.toml" {
			return nil, fs.ErrNotExist
		}
		return []byte(suiteFile + settings), nil
	}, "suite.toml")
	if err != nil {
		t.Fatal(err)
	}
	return capture.ListFrom(s, name, log)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestIDVectors(t *testing.T) {
	for vars, want := range map[string]string{
		`{"q":"hello"}`: "cap-08576d040e5f5ced",
		`{"a":"é<&>","b":1.0,"n":[1,0.123457,1e-05,null,true]}`:     "cap-99ac758877c77c02",
		`{"n":[1,0.1234567,0.00001,null,true],"b":1.00,"a":"é<&>"}`: "cap-99ac758877c77c02",
	} {
		if got := capture.ID(must(record.ParseValue([]byte(vars))).(record.Object)); got != want {
			t.Errorf("%s: got %s, want %s", vars, got, want)
		}
	}
}

func TestOneRowInManyShapes(t *testing.T) {
	const header = "source_id,q,verdict,label,labelled_at\n"
	dated := func(date string) string { return header + `m4,hello,ham,spam,"` + date + "\"\n" }
	for _, c := range []struct{ settings, name, log string }{
		{"", "a.jsonl", row("hello", "ham", "spam", 4) + row("fine", " Spam", "SPAM", 1) + row("later", "ham", "", 2)},
		{"", "a.jsonl", row("hello", "ham", "spam", 9) + row("hello", "ham", "spam", 4) + row("x", `{"n": 1, "intent": "refund"}`, "refund", 1)},
		{"", "a.json", "[\n" + row("hello", "ham", "spam", 4) + "]"},
		{"", "a.csv", "\ufeffExport\r\nSource_ID;q;Verdict;Label;Labelled_At\r\n;;;;\r\nm4;hello;HAM;Spam;04.03.2026\r\n"},
		{"", "a.csv", "source_id,vars,verdict,label,labelled_at,note\n" + `m4,"{""q"": ""hello""}",ham,spam,2026-03-04,x`},
		{"", "a.csv", "source_id,vars.q,verdict,label,labelled_at,note\nm4,hello,ham,spam,2026-03-04,x"},
		{`fields = { source_id = "Id", vars = { q = "message" }, label = "user" }`, "a.csv", "id,Message,verdict,User,labelled_at,note\nm4,hello,ham,spam,2026-03-04,x"},
		{`fields = { vars = "request.body", verdict = "choices.0.text" }`, "a.jsonl", `{"source_id":"m4","request":{"body":{"q":"hello"}},"choices":[{"text":"ham"}],"label":"spam","labelled_at":1772582400}`},
		{"", "a.csv", dated("2026-03-04 01:00:00.000+01")},
		{"", "a.csv", dated("2026-03-04T00:00:00")},
		{"", "a.csv", dated("1772582400000")},
		{"", "a.csv", dated("Mar 4, 2026 12:00 am")},
		{`date_order = "dmy"`, "a.csv", dated("04/03/2026")},
		{`date_order = "mdy"`, "a.csv", dated("3/4/26 0:00")},
	} {
		l, err := list(t, c.settings, c.name, iotest.OneByteReader(strings.NewReader(c.log)))
		if err != nil || l.Candidates != 1 || l.Torn != "" {
			t.Errorf("%q: got %+v, %v", c.log, l, err)
			continue
		}
		first := l.Groups[0].Candidates[0]
		got := []string{first.ID, first.SourceID, first.Verdict, first.Label, record.FormatTime(first.LabelledAt)}
		if want := []string{"cap-08576d040e5f5ced", "m4", "ham", "spam", "2026-03-04T00:00:00+00:00"}; !slices.Equal(got, want) {
			t.Errorf("%q: got %q", c.log, got)
		}
	}
}

func TestBadLogsAreNamedByLine(t *testing.T) {
	good := row("a", "ham", "spam", 1)
	const table = "source_id,q,verdict,label,labelled_at\n"
	for _, c := range []struct{ name, log, want string }{
		{"a.jsonl", good + "{\"sour\n" + good, "a.jsonl:2: not valid JSON"},
		{"a.jsonl", good + "{\"sour\n", "a.jsonl:2: not valid JSON"},
		{"a.jsonl", "not a log", "a.jsonl:1: not valid JSON"},
		{"a.jsonl", good + strings.TrimSpace(row("b", "ham", "spm", 2)), `a.jsonl:2: the label "spm" is not declared (did you mean "spam"?)`},
		{"a.jsonl", strings.Replace(good, "verdict", "answer", 1), `a.jsonl:1: the row has no "verdict"`},
		{"a.jsonl", strings.Replace(good, `"label"`, `"rating"`, 1), `no row has "label"`},
		{"a.jsonl", strings.Replace(good, `{"q":"a"}`, `"a"`, 1), "a.jsonl:1: vars must be a JSON object"},
		{"a.jsonl", strings.Repeat("?\n", 99), "a.jsonl:10: not valid JSON: invalid character '?' at start of value\nthe rest"},
		{"a.json", "[\n" + strings.Repeat(good+",", 999) + row("b", "ham", "x", 1) + "]", "a.json:1001: the label"},
		{"a.json", "[\n" + strings.Repeat(good+",", 999) + `{"sour`, "a.json:1001: not valid JSON"},
		{"a.csv", table + "m,a,ham,spam,01/02/2026\n", "a.csv:2: labelled_at \"01/02/2026\" does not say"},
		{"a.csv", table + "m,a,ham,spam,46078\n", "is not a time"},
		{"a.csv", "source_id,verdict,label,labelled_at\nm,ham,spam,2026-01-01\n", `a.csv:2: the row has no "vars"`},
		{"a.csv", "when,what", "no header row"},
	} {
		if _, err := list(t, "", c.name, strings.NewReader(c.log)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	for _, name := range []string{"a.jsonl", "a.json", "a.csv"} {
		if l, err := list(t, "", name, iotest.ErrReader(errors.New("disk fault"))); err == nil {
			t.Errorf("%s cannot be read, yet gave %+v", name, l)
		}
	}
}

func TestALastLineCutAnywhereIsSkipped(t *testing.T) {
	for name, parts := range map[string][2]string{
		"a.jsonl": {row("a", "ham", "spam", 1), strings.TrimSpace(row("café", "ham", "spam", 2))},
		"a.csv":   {"source_id,labelled_at,q,verdict,label\nm1,2026-01-01,a,ham,spam\n", `m2,2026-01-02,"café, yes",ham,spam`},
	} {
		for cut := 1; cut < len(parts[1]); cut++ {
			l, err := list(t, "", name, strings.NewReader(parts[0]+parts[1][:cut]))
			if err != nil || l.Candidates != 1 || l.Torn == "" && l.Unlabelled == 0 {
				t.Errorf("%q: got %+v, %v", parts[1][:cut], l, err)
			}
		}
	}
}

func TestATableThatEndsInACellIsNotTakenForWhole(t *testing.T) {
	whole := map[string]string{
		"source_id": "m22", "labelled_at": "1772582400", "verdict": "ham", "label": "spam", "q": `"say ""hi"" now"`,
	}
	for last, cell := range whole {
		header, others := "", ""
		for column, other := range whole {
			if column != last {
				header, others = header+column+",", others+other+","
			}
		}
		log := header + last + "\n" + others + cell + "\n" + others
		for cut := range len(cell) + 1 {
			l, err := list(t, "", "a.csv", strings.NewReader(log+cell[:cut]))
			wantRows := 1
			if last == "label" && cut == len(cell) { // no other label starts so
				wantRows = 2
			}
			if err != nil || l.Rows != wantRows || (l.Torn == "") != (wantRows == 2) {
				t.Errorf("%s cut to %q: got %+v, %v", last, cell[:cut], l, err)
			}
		}
	}
}

func FuzzListFrom(f *testing.F) {
	f.Add(row("a", "ham", "spam", 2) + row("b", "ham", "true", 1))
	f.Add("[" + row("a", "{}", "refund", 2) + "]")
	f.Add("source_id,vars,verdict,label,labelled_at\nm,\"{\"\"q\"\":1}\",ham,spam,4 Mar 2026")
	f.Fuzz(func(t *testing.T, log string) {
		for _, name := range []string{"a.jsonl", "a.json", "a.csv"} {
			l, err := list(t, "", name, strings.NewReader(log))
			for i := 0; err == nil && i < len(l.Groups); i++ {
				for _, c := range l.Groups[i].Candidates {
					if id := capture.ID(must(record.ParseValue([]byte(c.Vars))).(record.Object)); id != c.ID {
						t.Errorf("%s is listed as %s, and would be filed as %s", c.Vars, c.ID, id)
					}
				}
			}
		}
	})
}
