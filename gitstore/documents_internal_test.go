package gitstore

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/record"
)

func TestARunThatIsTooLargeIsStoredWithoutItsAnswers(t *testing.T) {
	defer func(limit int) { largestRun = limit }(largestRun)
	largestRun = 10_000
	store, err := Open(t.TempDir(), Layout{Root: ".", Tenant: "t", Suite: "s"})
	if err != nil {
		t.Fatal(err)
	}
	run := &record.Run{
		Tenant: "t", Suite: "s", Environment: "e", ConfigHash: "c0ffee", CreatedAt: "2027-01-01T00:00:00+00:00",
		SchemaVersion: record.SchemaVersion, Provenance: &record.Provenance{},
		Results: []record.Case{
			{ID: "short", Responses: []record.Response{{Output: new("yes")}}},
			{ID: "long", Responses: []record.Response{{Output: new(strings.Repeat("a", largestRun))}}},
		},
	}
	if err := store.WriteRun(run, nil); err != nil {
		t.Fatal(err)
	}
	read, err := store.ReadRun(run.Key())
	if err != nil {
		t.Fatal(err)
	}
	if left := read.CasesWithoutAnswers(); len(left) != 1 || left[0] != "long" {
		t.Errorf("the answers of %v were left out", left)
	}
}
