package gitstore_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/record"
)

var support = gitstore.Layout{Root: ".", Tenant: "acme", Suite: "support"}

// scratch is a store in a temporary folder.
type scratch struct {
	*gitstore.Store
	t   *testing.T
	top string
}

func newScratch(t *testing.T) *scratch { return openScratch(t, t.TempDir(), support) }

func openScratch(t *testing.T, top string, layout gitstore.Layout) *scratch {
	t.Helper()
	store, err := gitstore.Open(top, layout)
	succeed(t, err)
	return &scratch{store, t, top}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refuse(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func (s *scratch) place(file string) string {
	full := filepath.Join(s.top, filepath.FromSlash(file))
	succeed(s.t, os.MkdirAll(filepath.Dir(full), 0o777))
	return full
}

func (s *scratch) put(file, content string) {
	succeed(s.t, os.WriteFile(s.place(file), []byte(content), 0o666))
}

func (s *scratch) text(file string) string {
	data, err := s.ReadFile(file)
	succeed(s.t, err)
	return string(data)
}

// runOn makes the run of one day of January 2027.
func runOn(day int) *record.Run {
	return &record.Run{
		Provenance:    &record.Provenance{},
		SchemaVersion: record.SchemaVersion, Tenant: "acme", Suite: "support", Environment: "dev", ConfigHash: "c0ffee",
		CreatedAt: record.FormatTime(time.Date(2027, 1, day, 0, 0, 0, 0, time.UTC)), Results: []record.Case{},
	}
}

func textOf(t *testing.T, run *record.Run) string {
	var text bytes.Buffer
	succeed(t, record.Encode(&text, run))
	return text.String()
}

func TestARunIsWrittenOnceAndPrivately(t *testing.T) {
	s, run := newScratch(t), runOn(1)
	inputs := gitstore.Inputs{{Path: "a file.txt", Blob: "11"}, {Path: "b\n", Blob: "22"}}
	succeed(t, s.WriteRun(run, inputs))
	refuse(t, s.WriteRun(run, nil), "already exists")
	if read, err := s.ReadRun(run.Key()); err != nil || read.Key() != run.Key() {
		t.Errorf("read %v, %v", read, err)
	}
	if read, err := s.ReadInputs(inputs.Digest()); err != nil || read.Digest() != inputs.Digest() {
		t.Errorf("read %v, %v", read, err)
	}
	if got := s.text(".digline/acme/runs/.gitignore"); got != "*\n" {
		t.Errorf("the runs are hidden by %q", got)
	}
	if _, err := s.ReadRun(runOn(2).Key()); !errors.Is(err, gitstore.ErrNoSuchRun) {
		t.Errorf("got %v", err)
	}
}

func TestNamesCannotLeaveTheStore(t *testing.T) {
	s := newScratch(t)
	for _, name := range []string{"", "..", "../x", "a/b", `a\b`, ".hidden", "é"} {
		_, err := gitstore.Open(s.top, gitstore.Layout{Root: ".", Tenant: name, Suite: "support"})
		refuse(t, err, "cannot name a tenant or suite")
		_, err = gitstore.Open(s.top, gitstore.Layout{Root: ".", Tenant: "acme", Suite: name})
		refuse(t, err, "cannot name a tenant or suite")
		_, err = s.ReadRun(name)
		refuse(t, err, "is not a run key")
	}
	refuse(t, s.Apply(gitstore.Replace(".digline/../x", nil)), "outside the store")
	refuse(t, s.Apply(gitstore.Edit{Path: "suite.toml"}), "outside the store")
}

func TestALinkCannotLeaveTheStore(t *testing.T) {
	for _, link := range []string{".digline/acme", ".digline/acme/runs", support.Runs(), support.Run(runOn(1).Key())} {
		s, outside := newScratch(t), t.TempDir()
		if err := os.Symlink(outside, s.place(link)); err != nil {
			t.Skip(err)
		}
		refuse(t, s.WriteRun(runOn(1), nil), "leaves the store")
		_, err := s.ReadRun(runOn(1).Key())
		refuse(t, err, "leaves the store")
		if entries, _ := os.ReadDir(outside); len(entries) > 0 {
			t.Errorf("wrote %v through %s", entries, link)
		}
	}
}

func TestTheStoreItselfMayBeALink(t *testing.T) {
	s := newScratch(t)
	if err := os.Symlink(t.TempDir(), s.place(".digline")); err != nil {
		t.Skip(err)
	}
	succeed(t, s.WriteRun(runOn(1), nil))
	if listing, err := s.List(); err != nil || len(listing.Runs) != 1 {
		t.Errorf("listed %v, %v", listing, err)
	}
}

func TestAFolderThatCannotBeReadIsNotEmpty(t *testing.T) {
	s := newScratch(t)
	s.put(s.Runs(), "a file in its place")
	if listing, err := s.List(); err == nil {
		t.Errorf("listed %v", listing)
	}
	s = newScratch(t)
	succeed(t, os.Mkdir(s.place(s.Runs()), 0))
	if _, err := os.ReadDir(s.place(s.Runs())); err == nil {
		return // root reads anything
	}
	if _, err := s.List(); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestAttributesAreAddedOnceAndKeepTheUsersLines(t *testing.T) {
	s := newScratch(t)
	const own = "*/register/*.jsonl   merge=union -filter\r\n* text"
	s.put(s.Attributes(), own)
	edits, err := s.AttributeEdits()
	succeed(t, errors.Join(err, s.Apply(edits...)))
	const added = "\r\n*/ledger/*.jsonl merge=union -filter\r\n*/baselines/*.json merge=binary diff=digline\r\n" +
		"*/baselines/*.details merge=binary -diff linguist-generated gitlab-generated\r\n"
	if got := s.text(s.Attributes()); got != own+added {
		t.Errorf("got %q", got)
	}
	if edits, err = s.AttributeEdits(); err != nil || edits != nil {
		t.Errorf("then %v, %v", edits, err)
	}
}

func TestAReplayDoesNotOutliveItsSource(t *testing.T) {
	s, replay := newScratch(t), runOn(2)
	replay.RejudgedFrom = runOn(1).Key()
	refuse(t, s.WriteRun(replay, nil), "was deleted while it was being rejudged")
	succeed(t, s.WriteRun(runOn(1), nil))
	succeed(t, s.WriteRun(replay, nil))
}
