package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/gitstore"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func verdict(name string, score, tolerance record.Float) record.Verdict {
	return record.Verdict{Assertion: name, AssertionID: name, Score: &score, Status: record.StatusOf(score, 0.5), Threshold: 0.5, Tolerance: tolerance, Reason: "why"}
}

func runOn(day int, verdicts ...record.Verdict) *record.Run {
	return &record.Run{
		Provenance:    &record.Provenance{},
		SchemaVersion: record.SchemaVersion, Tenant: "default", Suite: "s", Environment: "dev", ConfigHash: "0123456789abcdef",
		CreatedAt: record.FormatTime(time.Date(2026, 3, day, 12, 0, 0, 0, time.UTC)), Results: []record.Case{{ID: "c", Verdicts: verdicts}},
	}
}

func TestPairs(t *testing.T) {
	noisy := verdict("a", 0.8, 0)
	noisy.Samples, noisy.SampleMin, noisy.SampleMax, noisy.FloorStandardErrors = []record.Float{0.6, 1}, new(record.Float(0.6)), new(record.Float(1)), 3
	for name, c := range map[string]struct {
		left, right record.Verdict
		want        string
	}{
		"a flip within the tolerance": {verdict("a", 0.49, 0.3), verdict("a", 0.5, 0.3), "differs right"},
		"the larger tolerance":        {verdict("a", 0.9, 0), verdict("a", 0.7, 0.2), "same "},
		"just beyond it":              {verdict("a", 0.9, 0.2), verdict("a", 0.699999, 0.2), "differs left"},
		"samples excuse nothing":      {noisy, verdict("a", 0.7, 0), "differs left"},
		"an error":                    {verdict("a", 1, 0), record.Verdict{Assertion: "a", AssertionID: "a", Status: record.Error}, "errored "},
	} {
		d, err := NewDiff(runOn(1, c.left), runOn(2, c.right))
		if err != nil || fmt.Sprint(d.Pairs[0].Outcome, " ", d.Pairs[0].Favours) != c.want {
			t.Errorf("%s: %+v, %v", name, d, err)
		}
	}
}

func TestSwappingTheRunsOnlySwapsTheSides(t *testing.T) {
	draw := func(t *rapid.T, day int) *record.Run {
		run := runOn(day)
		run.Results, run.Provenance = nil, &record.Provenance{}
		if rapid.Bool().Draw(t, "partial") {
			run.Provenance.Partial = &record.Partial{}
		}
		for _, id := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.ID).Draw(t, "cases") {
			scores := rapid.SampledFrom([]record.Float{0, 0.4, 0.5, 0.6, 1})
			run.Results = append(run.Results, record.Case{ID: id, Verdicts: []record.Verdict{verdict("x", scores.Draw(t, "score"), scores.Draw(t, "tolerance"))}})
		}
		return run
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := draw(t, 1), draw(t, 2)
		there, _ := NewDiff(a, b)
		back, _ := NewDiff(b, a)
		n := back.Counts
		n.OnlyLeft, n.OnlyRight, n.FavoursLeft, n.FavoursRight = n.OnlyRight, n.OnlyLeft, n.FavoursRight, n.FavoursLeft
		if there.Counts != n || n.Same+n.Differs+n.OnlyLeft != len(a.Results) {
			t.Fatalf("%+v against %+v", there.Counts, back.Counts)
		}
	})
}

func TestRunsThatWereMeasuredDifferentlyAreRefused(t *testing.T) {
	for want, change := range map[string]func(*record.Run){
		"both sides":       func(r *record.Run) { r.CreatedAt = runOn(1).CreatedAt },
		"different checks": func(r *record.Run) { r.ConfigHash = "f" },
		"different judges": func(r *record.Run) { r.JudgeConfig.Identities = []string{"openai/b"} },
		"evidence": func(r *record.Run) {
			r.Provenance = &record.Provenance{Evidence: map[string]record.Artifact{"unit": {SHA: "b"}}}
		},
		"other/s": func(r *record.Run) { r.Tenant = "other" },
	} {
		left, right := runOn(1), runOn(2)
		left.JudgeConfig.Identities = []string{"openai/a"}
		left.Provenance = &record.Provenance{Evidence: map[string]record.Artifact{"unit": {SHA: "a"}}}
		change(right)
		if _, err := NewDiff(left, right); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestLog(t *testing.T) {
	top := t.TempDir()
	store, err := gitstore.Open(top, gitstore.Layout{Root: ".", Tenant: "default", Suite: "s"})
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range []struct {
		model, reported string
		accuracy        record.Float
		replay          bool
	}{
		{"m", "m-1", 0.1, false}, {"m", "m-1", 0.2, false}, {"m", "m", 0.3, false}, {"other", "other-1", 0.4, false},
		{"m", "m-2", 0.9, false}, {"m", "m-1", 0, true}, {"m", "m-2", 0.7, false}, {"m", "m-2", 0.5, false},
	} {
		run := runOn(i+1, verdict("a", 1, 0))
		run.TargetConfig.Values = record.Values{"provider": "openai", "model": r.model, "resolved_model": r.reported}
		run.Aggregate = []record.Verdict{verdict("accuracy", r.accuracy, 0)}
		if r.replay {
			run.RejudgedFrom = runOn(1).Key()
		}
		if err := store.WriteRun(run, nil); err != nil {
			t.Fatal(err)
		}
		// With its size and time kept, only a log that opens the file can notice.
		file := filepath.Join(top, store.Run(run.Key()))
		info, _ := os.Stat(file)
		if os.WriteFile(file, make([]byte, info.Size()), 0o600) != nil || os.Chtimes(file, info.ModTime(), info.ModTime()) != nil {
			t.Fatal("cannot blank ", file)
		}
	}
	read := func(since, until string) (lines []string) {
		window, err := ParseWindow(since, until)
		if err != nil {
			t.Fatal(err)
		}
		log, err := ReadLog(store, window)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range log.Spans {
			lines = append(lines, fmt.Sprintf("%s %s ×%d", s.Reported, s.Identity, s.Runs))
		}
		for _, r := range log.Changes {
			lines = append(lines, fmt.Sprintf("%s %.10s → %s %.10s", r.From, r.LastBefore.Key, r.To, r.FirstAfter.Key))
		}
		for _, r := range log.Ranges {
			lines = append(lines, fmt.Sprint(r.Score, r.Earlier, r.Min, r.Max))
		}
		return lines
	}
	const roll = "m-1 2026-03-02 → m-2 2026-03-05"
	for window, want := range map[[2]string][]string{
		{}:                           {"m-1 reported ×2", "m echoed ×1", "other-1 reported ×1", "m-2 reported ×3", roll, "0.5 2 0.7 0.9"},
		{"2026-03-05", "7 Mar 2026"}: {"m-2 reported ×2", roll, "0.7 1 0.9 0.9"},
		{"2026-03-07", ""}:           {"m-2 reported ×2", "0.5 1 0.7 0.7"},
		{"", "2026-03-01T11:00:00Z"}: nil,
	} {
		if got := read(window[0], window[1]); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", window, got, want)
		}
	}
}
