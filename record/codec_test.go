package record

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func edited(t *testing.T, data []byte, old, replacement string) []byte {
	t.Helper()
	if !bytes.Contains(data, []byte(old)) {
		t.Fatalf("the document does not hold %s", old)
	}
	return bytes.Replace(data, []byte(old), []byte(replacement), 1)
}

func decoded(t *testing.T, data []byte) *Run {
	t.Helper()
	run, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func digestOf(t *testing.T, data []byte) string {
	t.Helper()
	digest, err := decoded(t, data).ContentDigest()
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

func TestRewritesAPythonDocumentByteForByte(t *testing.T) {
	data, err := os.ReadFile("../../shared/data/python-digline/routing-s24.json")
	if err != nil {
		t.Skip("no documents of the Python digline here")
	}
	data = edited(t, data, `"schema_version": 24`, `"schema_version": 25`)
	if got := encoded(t, decoded(t, data)); !bytes.Equal(got, data) {
		t.Errorf("rewritten as\n%s", got)
	}
}

func TestUnknownKeysSurviveInTheirPlace(t *testing.T) {
	for _, cases := range []int{0, 2} {
		tree, _ := ParseValue(encoded(t, sampleRun(cases)))
		document := tree.(Object)
		places := []any{document, document["provenance"], document["target_config"]}
		for _, result := range document["results"].([]any) {
			places = append(places, result, result.(Object)["verdicts"].([]any)[1])
		}
		for _, place := range places {
			place.(Object)["b_later"] = Object{"results": []any{}, "x": []any{int64(1), 1.0, 1e-9, "é\u2028<"}}
			want := append(Style{Indent: true}.Append(nil, document), '\n')
			if got := encoded(t, decoded(t, want)); !bytes.Equal(got, want) {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	valid := encoded(t, sampleRun(2))
	for _, c := range [][3]string{
		{`"status": "fail"`, `"status": "pass"`, "contradicts score"},
		{`"status": "fail"`, `"status": "fail", "status": "pass"`, "duplicate"},
		{`"status": "pass"`, `"Status": "pass"`, "contradicts score"},
		{`"score": 1.0`, `"score": null`, "without a score"},
		{`"score": 1.0`, `"score": "1.0"`, `line 34: "/results/0/verdicts/0/score" has the wrong type`},
		{`"score": 1.0`, `"score": NaN`, "line 34: not valid JSON"},
		{`"score": 1.0`, `"score": 1.5`, "not between 0 and 1"},
		{`"score": 1.0`, `"score": 1.0, "samples": [0.5], "sample_min": 0.5, "sample_max": 1`, "do not span"},
		{`"threshold": 1.0`, `"threshold": 2.0`, "out of range"},
		{`valid JSON`, "valid \xff", "invalid UTF-8"},
		{`"case_id": "case-1"`, `"case_id": "case-0"`, "repeated case_id"},
		{`"suspended": false`, `"suspended": true`, "suspended case holds verdicts"},
		{`"suspended": false`, `"calibration": {"assertion_id": "x", "low": 0.2, "high": 0.4}`, "no verdict has"},
		{`"redacted": false`, `"redacted": true`, "redacted document holds a reason"},
		{`"projected": false`, `"projected": true`, "must be redacted"},
		{`"8a745d27d002e7dd"`, `"x/../../baselines/support"`, "is not a hash"},
		{`"2026-09-03T`, `"3 Sept `, "is not a time"},
		{`"results"`, `"Results"`, "results is missing"},
		{`"metadata": {}`, `"metadata": []`, "wrong type"},
		{`"metadata": {}`, `"metadata": {"a":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + "}", "nested more than"},
		{`"schema_version": 25`, `"schema_version": 25.5`, "wrong type"},
		{`"schema_version": 25`, `"schema_version": 24`, "older"},
		{`"tenant": "acme"`, `"tenant": "acme"}{`, "not valid JSON"},
		{string(valid), "[]", "not a JSON object"},
		{string(valid), "", "not valid JSON"},
	} {
		if run, err := Decode(edited(t, valid, c[0], c[1])); run != nil || err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.60s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestALaterFormatAsksForAnUpgrade(t *testing.T) {
	valid := encoded(t, sampleRun(1))
	later := edited(t, valid, `"schema_version": 25`, `"schema_version": 26`)
	for _, data := range [][]byte{later, edited(t, later, `"score": 1.0`, `"score": []`), edited(t, valid, `"version": 1`, `"version": 2`)} {
		if _, err := Decode(data); !errors.Is(err, ErrTooNew) {
			t.Errorf("got %v", err)
		}
	}
}

func TestInvalidUTF8DoesNotLoseTheRun(t *testing.T) {
	run := sampleRun(1)
	run.Results[0].Verdicts[0].Reason = "said \xff"
	if got := decoded(t, encoded(t, run)).Results[0].Verdicts[0].Reason; got != "said \ufffd" {
		t.Errorf("got %q", got)
	}
}

// Registers hold these digests. A new field that is always written, or a
// migration step that adds one, would make every approval look like a hand edit.
func TestContentDigestNeverChanges(t *testing.T) {
	data := encoded(t, sampleRun(2))
	const want = "d0cc802447eae11b22d2e93ea00c16a5b2ccfeb942eae9b1dbeeda3a25a95986"
	for name, same := range map[string][]byte{
		"as written":      data,
		"CRLF":            bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")),
		"no indentation":  bytes.ReplaceAll(data, []byte("  "), nil),
		"other escapes":   edited(t, edited(t, data, `"characters"`, `"\u0063haracters"`), "valid JSON", `v\u0061lid JSON`),
		"other numbers":   edited(t, edited(t, data, `"max_ms": 800.0`, `"max_ms": 8e2`), `"score": 1.0`, `"score": 1`),
		"other key order": edited(t, edited(t, data, `"length": 0,`, ``), `"unit": "characters"`, `"unit": "characters", "length": 0`),
	} {
		if got := digestOf(t, same); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for _, edit := range [][2]string{
		{`"tolerance": 0.0`, `"tolerance": 0.1`}, {`"maximum": 400`, `"maximum": 401`}, {`"samples": 1`, `"samples": 2`},
		{`"case_id"`, `"later": 1, "case_id"`}, {`"environment": "dev"`, `"environment": "prod"`},
	} {
		if digestOf(t, edited(t, data, edit[0], edit[1])) == want {
			t.Errorf("%s leaves the digest as it was", edit[1])
		}
	}
}

func TestDocumentsAreCanonicalAndRoundTrip(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		run := anyRun().Draw(r, "run")
		data := encoded(t, run)
		tree, err := ParseValue(data)
		if err != nil {
			r.Fatal(err)
		}
		if want := append(Style{Indent: true}.Append(nil, tree), '\n'); !bytes.Equal(data, want) {
			r.Fatalf("got\n%s\nwant\n%s", data, want)
		}
		if again := encoded(t, decoded(t, data)); !bytes.Equal(again, data) {
			r.Fatalf("rewritten as\n%s\nfrom\n%s", again, data)
		}
		if before, _ := run.ContentDigest(); before != digestOf(t, data) || before != digestByRecipe(run) {
			r.Fatalf("the digest depends on how it is computed, for\n%s", data)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, sampleRun(1)))
	f.Add(bytes.Replace(encoded(f, sampleRun(1)), []byte(`"score"`), []byte(`"x": [1e3, {}], "score"`), 1))
	f.Add([]byte(`{"schema_version": 7, "results": {}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := Decode(data)
		var rewritten bytes.Buffer
		if err != nil || Encode(&rewritten, run) != nil {
			return
		}
		if again := decoded(t, rewritten.Bytes()); again.Key() != run.Key() || again.Tally() != run.Tally() || !IsName(run.Key()) {
			t.Errorf("another run after a rewrite:\n%s", &rewritten)
		}
	})
}
