package register

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

const versionOne = `{"baseline":{"config_hash":"c","key":"b","promoted_at":null},"digline_version":"0.20.0","disposition":"unsure","exit_code":1,` +
	`"outcome":{"regressed":2,"worse":true},"recorded_at":"2026-09-03T13:12:00.669324+00:00","register_version":1,"run":{"key":"r","rejudged":false}}`

func promotion(at time.Time) Entry {
	return Entry{Act: Promotion, Tenant: "default", Suite: "support", Disposition: Accepted, RecordedAt: record.FormatTime(at), Transition: &Transition{None, "b"}}
}

func TestVersionOneIsReadAndKept(t *testing.T) {
	typed := "\ufeff" + versionOne + "\r\n\r\n" + versionOne
	book, err := Parse("r.jsonl", []byte(typed))
	if err != nil || len(book.Entries) != 1 || book.Entries[0].Act != Review || book.Entries[0].Outcome.Regressed != 2 {
		t.Fatalf("%+v, %v", book, err)
	}
	if _, err := book.Append(promotion(time.Unix(0, 0)), nil); err != nil || !bytes.HasPrefix(book.data, []byte(typed+"\n{")) {
		t.Fatalf("%s, %v", book.data, err)
	}
}

func TestBadLines(t *testing.T) {
	for line, cause := range map[string]string{
		`{"register_version":1,`:                                    "not a JSON object",
		`{"register_version":1,"register_version":1}`:               "not a JSON object",
		`{"register_version":3,"run":7}`:                            "upgrade digline",
		strings.Replace(versionOne, `"unsure"`, `"fine"`, 1):        "disposition",
		strings.Replace(versionOne, `:2,`, `:"2",`, 1):              `"/outcome/regressed" has the wrong type`,
		strings.Replace(versionOne, `n":1`, `n":2,"act":"x"`, 1):    "unknown",
		strings.Replace(versionOne, `"register_version":1,`, "", 1): "register_version",
	} {
		if _, err := Parse("r.jsonl", []byte(line+"\n"+versionOne)); err == nil || !strings.HasPrefix(err.Error(), "r.jsonl:1: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", line, err)
		}
		book, err := Parse("r.jsonl", []byte(versionOne+"\n"+line))
		if err != nil || len(book.Entries) != 1 {
			t.Fatalf("%s as the last line: %v", line, err)
		}
		if _, err := book.Append(promotion(time.Now()), nil); err == nil {
			t.Errorf("appended after %s", line)
		}
	}
}

func TestOrderSurvivesShufflingAndClocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		book := &Book{}
		for _, second := range rapid.SliceOfN(rapid.Int64Range(0, 5), 1, 8).Draw(t, "clocks") {
			if _, err := book.Append(promotion(time.Unix(second, 0)), nil); err != nil {
				t.Fatal(err)
			}
		}
		lines := strings.Split(string(book.data), "\n")
		shuffled := rapid.Permutation(append(lines, lines[0])).Draw(t, "lines")
		read, err := Parse("", []byte(strings.Join(shuffled, "\n")))
		if err != nil || !slices.EqualFunc(read.Entries, book.Entries, func(a, b *Entry) bool { return a.ID() == b.ID() }) {
			t.Fatalf("the order changed: %v", err)
		}
	})
}

func FuzzParse(f *testing.F) {
	line, _ := record.Line(promotion(time.Unix(0, 0)))
	f.Add([]byte(versionOne))
	f.Add(bytes.Replace(line, []byte(`"register_version":0`), []byte(`"register_version":2,"signature":"U1NIU0lH"`), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		book, err := Parse("", data)
		if err != nil {
			return
		}
		for _, entry := range book.Entries {
			if new(Approvers).Verify(entry).Counts() {
				t.Fatal("an empty list admitted a line")
			}
		}
	})
}

func FuzzParseApprovers(f *testing.F) {
	const key = " ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	for _, seed := range []string{"a" + key, `"a b" namespaces="git,dig*",valid-after="20270101"` + key, `"`, "# none", key} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		lines := 0
		for _, line := range Lines(data) {
			if line[0] != '#' {
				lines++
			}
		}
		if list, err := ParseApprovers("", data); (err == nil) != (len(list.Names()) == lines) {
			t.Fatalf("%d lines gave %q and %v", lines, list.Names(), err)
		}
	})
}
