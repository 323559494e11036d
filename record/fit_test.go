package record

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestFitLeavesOutTheLargestAnswersAndKeepsEveryScore(t *testing.T) {
	build := func() *Run {
		run := &Run{
			Tenant: "t", Suite: "s", Environment: "e", ConfigHash: "c0ffee", CreatedAt: "2027-01-01T00:00:00+00:00",
			SchemaVersion: SchemaVersion,
		}
		for id, size := range map[string]int{"small": 1000, "large": 9000, "middle": 5000} {
			verdict := Verdict{Assertion: "a", AssertionID: "a", Score: new(Float(1)), Status: Pass, Reason: strings.Repeat("r", 2000)}
			answer := Response{Output: new(strings.Repeat("\x01", size/6)), CostUSD: new(Float(0.5))}
			run.Results = append(run.Results, Case{ID: id, Verdicts: []Verdict{verdict}, Responses: []Response{answer}})
		}
		return run
	}
	encode := func(run *Run) []byte {
		var document bytes.Buffer
		if err := Encode(&document, run); err != nil {
			t.Fatal(err)
		}
		return document.Bytes()
	}
	whole := len(encode(build()))
	for excess, want := range map[int][]string{
		0: nil, 1: {"large"}, 9500: {"large", "middle"}, 19000: {"large", "middle", "small"},
	} {
		run := build()
		if err := run.Fit(whole - excess); err != nil {
			t.Fatal(err)
		}
		document := encode(run)
		read, err := Decode(document)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Sorted(slices.Values(read.CasesWithoutAnswers()))
		if len(document) > whole-excess || !slices.Equal(got, want) || read.Tally().Passed != 3 {
			t.Errorf("%d too many: %d of %d bytes, without %v, %+v", excess, len(document), whole, got, read.Tally())
		}
		if cost := read.Results[0].Responses[0].CostUSD; cost == nil || *cost != 0.5 {
			t.Errorf("%d too many: the cost is lost", excess)
		}
	}
}

func TestADocumentWithoutProvenanceIsWrittenWithout(t *testing.T) {
	const document = `{"tenant": "t", "suite": "s", "environment": "e", "config_hash": "c0ffee", "results": [],
		"created_at": "2027-01-01T00:00:00+00:00", "schema_version": 25`
	run, err := Decode([]byte(document + "}"))
	if err != nil || run.Provenance == nil || run.HasProvenance() {
		t.Fatalf("got %+v, %v", run, err)
	}
	bare := *run
	bare.Provenance = nil
	got, _ := run.ContentDigest()
	want, _ := bare.ContentDigest()
	if line, _ := Line(run); got != want || got == "" || bytes.Contains(line, []byte("provenance")) {
		t.Errorf("digest %s, want %s, of %s", got, want, line)
	}
	if _, err := Decode([]byte(document + `, "provenance": {}}`)); err == nil {
		t.Error("a provenance without a version was read")
	}
}
