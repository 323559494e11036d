package check

import (
	"context"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// table reads the inside of an inline TOML table.
func table(t testing.TB, settings string) *form.Table {
	t.Helper()
	var document struct{ Check record.Object }
	if err := toml.Unmarshal([]byte("check = {"+settings+"}"), &document); err != nil {
		t.Fatalf("%s: %v", settings, err)
	}
	return form.New(document.Check)
}

func sampled(t testing.TB, settings string, samples int) *Rule {
	t.Helper()
	entry := table(t, settings)
	r := Parse(entry, samples)
	if r == nil {
		t.Fatalf("%s: %v", settings, entry.Problems())
	}
	return r
}

func rule(t testing.TB, settings string) *Rule { t.Helper(); return sampled(t, settings, 1) }

func text(output string) *record.Response {
	return &record.Response{Kind: record.Text, Output: &output}
}

func structured(output string) *record.Response {
	return &record.Response{Kind: record.Structured, Output: &output}
}

// script answers each call with its next reply, and then with the last again.
type script struct {
	replies  []string
	err      error
	requests []string
}

func (s *script) Ask(_ context.Context, _ *llm.Model, _, user string) (string, error) {
	s.requests = append(s.requests, user)
	if s.err != nil {
		return "", s.err
	}
	return s.replies[min(len(s.requests), len(s.replies))-1], nil
}

func (s *script) Run(ctx context.Context, _ *Program, request []byte) ([]byte, error) {
	printed, err := s.Ask(ctx, nil, "", string(request))
	return []byte(printed), err
}

func says(replies ...string) *script { return &script{replies: replies} }

// storable fails unless a run may hold the verdict.
func storable(t testing.TB, v record.Verdict) {
	t.Helper()
	run := record.Run{
		Tenant: "t", Suite: "s", Environment: "e", ConfigHash: "h", CreatedAt: "2027-01-02T00:00:00+00:00",
		Results: []record.Case{{ID: "c", Verdicts: []record.Verdict{v}}},
	}
	if err := run.Validate(); err != nil {
		t.Errorf("%v in %+v", err, v)
	}
	if _, err := record.Line(&v); err != nil {
		t.Errorf("%v in %+v", err, v)
	}
}

func expect(t testing.TB, what string, v record.Verdict, status record.Status, reason string) {
	t.Helper()
	storable(t, v)
	if v.Status != status || !strings.Contains(v.Reason, reason) {
		t.Errorf("%s: got %s %q, want %s with %q", what, v.Status, v.Reason, status, reason)
	}
}

func expectScore(t testing.TB, what string, v record.Verdict, score record.Float) {
	t.Helper()
	storable(t, v)
	if v.Score == nil || *v.Score != score {
		t.Errorf("%s: got %v (%s), want %v", what, v.Score, v.Reason, score)
	}
}

const (
	pass    = record.Pass
	fail    = record.Fail
	errored = record.Error
	rubric  = `type="llm_rubric", rubric="Is polite", judge="openai/m", threshold=0.7, tolerance=0.1`
)
