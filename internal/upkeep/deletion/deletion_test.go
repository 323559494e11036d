package deletion

import (
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func storeOf(top, suite string) *gitstore.Store {
	return must(gitstore.Open(top, gitstore.Layout{Root: ".", Tenant: "acme", Suite: suite}))
}

func createdOn(day int) string {
	return record.FormatTime(time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC))
}

func keyOn(day int) string { return record.KeyOf(createdOn(day), "c0ffee") }

func write(t *testing.T, store *gitstore.Store, day int, replayOf string) {
	t.Helper()
	run := &record.Run{
		Provenance:    &record.Provenance{},
		SchemaVersion: record.SchemaVersion, Tenant: store.Tenant, Suite: store.Suite, Environment: "dev",
		ConfigHash: "c0ffee", CreatedAt: createdOn(day), RejudgedFrom: replayOf, Results: []record.Case{},
	}
	err := store.Locked(func() error {
		return store.Apply(gitstore.Edit{Path: store.Run(run.Key()), Content: gitstore.Document(run)})
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestARunUnderWayIsLeftAlone(t *testing.T) {
	store, inputs := storeOf(t.TempDir(), "support"), gitstore.Inputs{{Path: "suite.toml", Blob: "11"}}
	journal := must(store.NewJournal(keyOn(2), inputs))
	defer journal.Close()
	defer must(journal.NewAttempt()).Close(false)
	write(t, store, 1, "")
	if _, err := remove(t.Context(), nil, store, Request{Key: keyOn(2)}); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("got %v", err)
	}
	result := must(remove(t.Context(), nil, store, Request{OlderThan: time.Hour}))
	if len(result.Removed) != 1 || len(result.Spared) != 1 || len(must(store.Journals())) != 1 || must(store.ReadInputs(inputs.Digest())) == nil {
		t.Errorf("got %+v", result)
	}
}

func TestAnotherSuitesRunOfTheSameKeyKeepsItsReplays(t *testing.T) {
	top := t.TempDir()
	support, sales := storeOf(top, "support"), storeOf(top, "sales")
	write(t, support, 1, "")
	write(t, sales, 1, "")
	write(t, sales, 2, keyOn(1))
	if result := must(remove(t.Context(), nil, support, Request{Key: keyOn(1)})); len(result.Removed) != 1 || len(must(sales.List()).Runs) != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestACircleOfReplaysEnds(t *testing.T) {
	store := storeOf(t.TempDir(), "support")
	write(t, store, 1, keyOn(2))
	write(t, store, 2, keyOn(1))
	if result := must(remove(t.Context(), nil, store, Request{Key: keyOn(1)})); len(result.Removed) != 2 {
		t.Errorf("got %+v", result)
	}
}
