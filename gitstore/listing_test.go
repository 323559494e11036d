package gitstore_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/gitstore"
)

func TestLatestNeverQuietlyTakesAnOlderRun(t *testing.T) {
	older, newer := textOf(t, runOn(1)), textOf(t, runOn(3))
	for name, c := range map[string]struct {
		file, content string
		kind          gitstore.StrayKind
		refused       bool
	}{
		"newer and misfiled":        {"rossi", newer, gitstore.Misfiled, true},
		"newer under an older key":  {runOn(1).Key(), newer, gitstore.Misfiled, true},
		"as new, of other rules":    {"rossi", strings.Replace(textOf(t, runOn(2)), "c0ffee", "decaf", 1), gitstore.Misfiled, true},
		"older and misfiled":        {"rossi", older, gitstore.Misfiled, false},
		"a copy":                    {"backup", textOf(t, runOn(2)), gitstore.Copy, false},
		"newer and cut short":       {runOn(3).Key(), newer[:40], gitstore.Unreadable, true},
		"newer and empty":           {runOn(3).Key(), "", gitstore.Unreadable, true},
		"older and cut short":       {runOn(1).Key(), older[:40], gitstore.Unreadable, false},
		"unnamed and just written":  {"notes", "{", gitstore.Unreadable, true},
		"newer and another suite's": {runOn(3).Key(), strings.Replace(newer, "support", "sales", 1), gitstore.Unreadable, true},
		"newer and too new":         {runOn(3).Key(), strings.Replace(newer, ": 25", ": 26", 1), gitstore.TooNew, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t)
			s.put(s.Run(runOn(2).Key()), textOf(t, runOn(2)))
			s.put(s.Run(c.file), c.content)
			modified := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
			succeed(t, os.Chtimes(s.place(s.Run(c.file)), modified, modified))
			for range 2 { // the second time from the cache
				listing, err := s.List()
				if err != nil || len(listing.Runs) != 1 || len(listing.Strays) != 1 || listing.Strays[0].Kind != c.kind {
					t.Fatalf("listed %+v, %v", listing, err)
				}
				if latest, err := listing.Latest(); c.refused {
					refuse(t, err, c.file+".json")
				} else if err != nil || latest.Key != runOn(2).Key() {
					t.Errorf("latest is %v, %v", latest, err)
				}
			}
			if run, err := s.ReadRun(c.file); err == nil {
				t.Errorf("read %s as %s", run.Key(), c.file)
			}
		})
	}
}

func TestRunsAreListedByTimeWhateverTheirNamesOrSchema(t *testing.T) {
	s := newScratch(t)
	times := []string{"2027-01-01T09:30:00-02:00", "2027-01-01T10:00:00.000001+00:00", "2027-01-01T10:00:00+00:00", "2027-01-01T11:00:00+02:00"}
	for _, created := range times {
		run := runOn(1)
		run.CreatedAt = created
		s.put(s.Run(run.Key()), strings.Replace(textOf(t, run), ": 25", ": 7", 1))
	}
	listing, err := s.List()
	succeed(t, err)
	for i, created := range times {
		if listing.Runs[i].CreatedAt != created {
			t.Errorf("run %d is of %s", i, listing.Runs[i].CreatedAt)
		}
	}
}

func TestTheCacheOfSummariesFollowsTheFiles(t *testing.T) {
	s, run := newScratch(t), runOn(1)
	environments := func() (all string) {
		listing, err := s.List()
		succeed(t, err)
		for _, run := range listing.Runs {
			all += run.Environment
		}
		return all
	}
	succeed(t, s.WriteRun(run, nil))
	run.Environment = "staging"
	s.put(s.Run(run.Key()), textOf(t, run))
	if got := environments(); got != "staging" {
		t.Errorf("after an edit: %q", got)
	}
	s.put(s.Runs()+"/.summaries-4", "{damaged")
	if got := environments(); got != "staging" {
		t.Errorf("with a damaged cache: %q", got)
	}
	succeed(t, os.Remove(s.place(s.Run(run.Key()))))
	if got := environments(); got != "" {
		t.Errorf("after a removal: %q", got)
	}
}

func TestRefileOverwritesNothing(t *testing.T) {
	s, run := newScratch(t), runOn(1)
	s.put(s.Run("rossi"), textOf(t, run))
	s.put(s.Run(run.Key()), "in the way")
	refuse(t, s.Refile(s.Run("rossi")), "already exists")
	if s.text(s.Run(run.Key())) != "in the way" || s.text(s.Run("rossi")) == "" {
		t.Error("a file was lost")
	}
}
