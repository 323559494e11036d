package gitstore

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/plumbing/disk"
)

func TestJournalLegsLocksAndRemoval(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := Open(t.TempDir(), Layout{Root: ".", Tenant: "t", Suite: "s"})
	check(err)
	journal, err := s.NewJournal("k", nil)
	check(err)
	var want []string
	for i := range 11 { // attempt 10 sorts before attempt 2 by name
		attempt, err := journal.NewAttempt()
		check(err)
		want = append(want, strings.Repeat(string(rune('a'+i)), 1<<(2*i))+"\n") // the last pass the reader's buffer
		check(attempt.Append([]byte(want[i] + strings.Repeat("[", 201) + strings.Repeat("]", 201) + "\ncut sh")))
		check(attempt.Close(false))
	}
	if listed, err := s.Journals(); err != nil || len(listed) != 1 || !listed[0].Live || len(listed[0].Files) != 12 {
		t.Fatalf("while held: %+v, %v", listed, err)
	}
	if _, err := s.OpenJournal("k"); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Fatalf("a live journal was opened: %v", err)
	}
	check(journal.Close())
	if listed, err := s.Journals(); err != nil || listed[0].Live {
		t.Fatalf("once abandoned: %+v, %v", listed, err)
	}

	journal, err = s.OpenJournal("k")
	check(err)
	var got []string
	check(journal.Read(func(_ string, _ bool, line []byte) error { got = append(got, string(line)); return nil }))
	if !slices.Equal(got, want) {
		t.Fatalf("read %q, want %q", got, want)
	}
	check(journal.Remove())
	if _, err := s.OpenJournal("k"); err == nil {
		t.Fatal("a removed journal was opened")
	}
	if left, err := s.ReadFolder(s.pending()); err != nil || len(left) > 0 {
		t.Fatalf("left behind: %v, %v", left, err)
	}
}

func TestJournalSyncsInBatchesAndReportsAFailure(t *testing.T) {
	s, err := Open(t.TempDir(), Layout{Root: ".", Tenant: "t", Suite: "s"})
	if err != nil {
		t.Fatal(err)
	}
	journal, err := s.NewJournal("k", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	full := errors.New("no space left")
	defer func(before func(string) error) { disk.BeforeStep = before }(disk.BeforeStep)
	disk.BeforeStep = func(string) error { return full }
	attempt, err := journal.NewAttempt()
	if err != nil {
		t.Fatal(err)
	}
	if err := attempt.Append([]byte("line\n")); err != nil {
		t.Fatalf("a line waited for its sync: %v", err)
	}
	if err := attempt.Close(true); !errors.Is(err, full) {
		t.Fatalf("closing gave %v", err)
	}
}
