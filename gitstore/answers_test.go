package gitstore

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/record"
)

func boundAnswers(t *testing.T, perRun, perSuite int64) {
	run, suite := maxRunAnswerBytes, maxSuiteAnswerBytes
	maxRunAnswerBytes, maxSuiteAnswerBytes = perRun, perSuite
	t.Cleanup(func() { maxRunAnswerBytes, maxSuiteAnswerBytes = run, suite })
}

// answeredRun stores a run of one case, made some minutes into a day, and opens its answers.
func answeredRun(t *testing.T, s *Store, minute int, partial *record.Partial) (*record.Run, *AnswerWriter) {
	t.Helper()
	run := &record.Run{
		SchemaVersion: record.SchemaVersion, Tenant: s.Tenant, Suite: s.Suite, Environment: "test",
		ConfigHash: "0123456789abcdef", CreatedAt: record.FormatTime(time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC)),
		Provenance: &record.Provenance{Version: record.ProvenanceVersion, Samples: 2, Partial: partial},
		Results:    []record.Case{{ID: "a", Suspended: true, SuspendedReason: "later"}},
	}
	if err := s.WriteRun(run, nil); err != nil {
		t.Fatal(err)
	}
	w, err := s.AppendAnswers(run.Key())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return run, w
}

func storeForAnswers(t *testing.T) *Store {
	s, err := Open(t.TempDir(), Layout{Root: ".", Tenant: "default", Suite: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAnswersOutliveATornLineAndTheLastOfASampleCounts(t *testing.T) {
	s := storeForAnswers(t)
	run, first := answeredRun(t, s, 0, nil)
	first.Add("a", 1, &record.Response{Output: new("replaced")})
	first.Add("unwanted", 0, &record.Response{Output: new("other")})
	first.write([]byte(`{"case":"a","sample":0,"answer":{"outp`))
	second, err := s.AppendAnswers(run.Key())
	if err != nil {
		t.Fatal(err)
	}
	second.Add("a", 1, &record.Response{Output: new("two\nlines")})
	if err := second.Close(); err != nil {
		t.Fatal(err)
	}
	got, err := s.ReadAnswers(run, func(id string) bool { return id == "a" })
	if err != nil || len(got) != 1 || len(got["a"]) != 2 || got["a"][0].Output != nil || *got["a"][1].Output != "two\nlines" {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestARunsAnswersStayWithinTheirBoundAndFailingOnesGetTheLastRoom(t *testing.T) {
	boundAnswers(t, 4000, 16000)
	s := storeForAnswers(t)
	run, w := answeredRun(t, s, 0, nil)
	kept := map[bool]int{}
	for _, failing := range []bool{false, true} {
		for i := range 50 {
			if w.HasRoom(failing) && w.Add(fmt.Sprint(failing, i), 0, &record.Response{Output: new(strings.Repeat("x", 150))}) {
				kept[failing]++
			}
		}
	}
	info, err := os.Stat(s.onDisk(s.Answers(run.Key())))
	if err != nil || info.Size() > 4000 || kept[false] < 10 || kept[true] < 3 {
		t.Errorf("kept %v in %d bytes, %v", kept, info.Size(), err)
	}
}

func TestTrimmingDropsTheOldestAnswersAndSparesTheBaselineAndTheNewestWholeRun(t *testing.T) {
	boundAnswers(t, 1000, 4000)
	s := storeForAnswers(t)
	var keys []string
	for minute := range 9 {
		var partial *record.Partial
		if minute > 2 {
			partial = &record.Partial{Cases: []string{"a"}}
		}
		run, w := answeredRun(t, s, minute, partial)
		w.Add("a", 0, &record.Response{Output: new(strings.Repeat("x", 900))})
		keys = append(keys, run.Key())
		if err := s.TrimAnswers(run.Key(), keys[0]); err != nil {
			t.Fatal(err)
		}
	}
	got, err := s.RunsWithAnswers()
	if want := []string{keys[0], keys[2], keys[7], keys[8]}; err != nil || !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v; %v", got, want, err)
	}
}
