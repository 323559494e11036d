package gate_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

func parse(t testing.TB, settings record.Object) *check.Rule {
	t.Helper()
	table := form.New(settings)
	rule := check.Parse(table, 5)
	if rule == nil || len(table.Problems()) > 0 {
		t.Fatal(table.Problems())
	}
	return rule
}

// rubricTable is a graded check with threshold 0.5 and tolerance 0, unless settings say otherwise.
func rubricTable(settings record.Object) record.Object {
	table := record.Object{"type": "llm_rubric", "rubric": "is right", "judge": "openai/judge", "threshold": 0.5, "tolerance": 0.0}
	maps.Copy(table, settings)
	return table
}

func rubric(t testing.TB, settings record.Object) *check.Rule { return parse(t, rubricTable(settings)) }

func scored(rule *check.Rule, score record.Float) record.Verdict {
	verdict := rule.Errored("a reason")
	verdict.Score, verdict.Status = &score, record.StatusOf(score, verdict.Threshold)
	return verdict
}

func sampled(rule *check.Rule, scores ...record.Float) record.Verdict {
	var samples []record.Verdict
	for _, score := range scores {
		samples = append(samples, scored(rule, score))
	}
	return rule.Fold(samples, 0)
}

func five(score record.Float) []record.Float { return slices.Repeat([]record.Float{score}, 5) }

func answered(id string, verdicts ...record.Verdict) record.Case {
	return record.Case{ID: id, Verdicts: verdicts}
}

func suspended(id string) record.Case { return record.Case{ID: id, Suspended: true} }

func runOf(cases ...record.Case) *record.Run {
	return &record.Run{Tenant: "default", Suite: "s", DiglineVersion: "0", Results: cases, Provenance: &record.Provenance{Version: 1, Samples: 5}}
}

// accuracyOf is a run of positive cases that "pass", "fail" or are "suspended", with their accuracy.
func accuracyOf(t testing.TB, threshold float64, states ...string) *record.Run {
	rule, run := rubric(t, nil), runOf()
	labels := map[string]record.Label{}
	for i, state := range states {
		id := fmt.Sprint("case-", i)
		labels[id] = record.Positive
		run.Results = append(run.Results, map[string]record.Case{
			"pass": answered(id, scored(rule, 1)), "fail": answered(id, scored(rule, 0)), "suspended": suspended(id),
		}[state])
	}
	aggregate := check.ParseAggregate(form.New(record.Object{"type": "accuracy", "over": rule.Name, "threshold": threshold, "tolerance": 0.0}))
	run.Aggregate = []record.Verdict{aggregate.Verdict(check.NewPopulation(run.Results, labels, nil))}
	run.Provenance.Labels, run.Provenance.Aggregates = labels, map[string]record.Metric{aggregate.ID: aggregate.Metric}
	return run
}

func compare(t testing.TB, before, after *record.Run) *gate.Result {
	t.Helper()
	result, err := gate.Compare(after, before)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
