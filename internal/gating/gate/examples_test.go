package gate_test

import (
	"slices"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

func TestWorkedExamples(t *testing.T) {
	s := []record.Float{0.7, 0.8, 0.9, 0.8, 0.8}
	plain, tolerant, floored := rubric(t, nil), rubric(t, record.Object{"tolerance": 0.05}), rubric(t, record.Object{"floor_standard_errors": int64(2)})
	mostlyErrors := plain.Fold([]record.Verdict{scored(plain, 1), plain.Errored("e"), plain.Errored("e"), plain.Errored("e"), plain.Errored("e")}, 0.8)
	steady := answered("steady", scored(plain, 1))
	canary := func(score record.Float) record.Case {
		c := answered("canary", scored(plain, score))
		c.Canary = true
		return c
	}
	calibration := func(score record.Float) record.Case {
		c := answered("calibration", scored(plain, score))
		c.Calibration = &record.Calibration{AssertionID: plain.ID, Check: plain.Name, Low: 0.3, High: 0.7}
		return c
	}
	one := func(verdict record.Verdict) *record.Run { return runOf(answered("a", verdict)) }
	repeated := func(threshold float64, score record.Float) *record.Run {
		inner := rubricTable(record.Object{"threshold": threshold})
		return one(scored(parse(t, record.Object{"type": "repeated", "inner": inner, "samples": int64(2), "min_agreement": "1/2"}), score))
	}
	fraction := rubric(t, record.Object{"tolerance": "1/21"})
	wide := rubric(t, record.Object{"tolerance": 0.1})

	for _, example := range []struct {
		name          string
		before, after *record.Run
		outcomes      []gate.Outcome
		exit          gate.Exit
		causes        []gate.Cause
		also          func(*gate.Result) bool
	}{
		{name: "a drop beyond the tolerance", before: one(scored(tolerant, 0.91)), after: one(scored(tolerant, 0.78)),
			outcomes: []gate.Outcome{gate.Regressed}, exit: gate.Worse,
			also: func(r *gate.Result) bool { return r.Rows[0].Delta == -0.13 }},
		{name: "a drop of exactly the tolerance", before: one(scored(fraction, 0.761905)), after: one(scored(fraction, 0.714286)),
			outcomes: []gate.Outcome{gate.Unchanged}},
		{name: "a flip within the tolerance", before: one(scored(wide, 0.5)), after: one(scored(wide, 0.49)),
			outcomes: []gate.Outcome{gate.Regressed}, exit: gate.Worse},
		{name: "an old failure and a new one", before: one(scored(plain, 0.2)), after: runOf(answered("a", scored(plain, 0.2)), answered("b", scored(plain, 0))),
			outcomes: []gate.Outcome{gate.Unchanged, gate.New},
			also:     func(r *gate.Result) bool { return slices.Equal(r.Cases.AddedFailing, []string{"b"}) }},
		{name: "a drop inside the floor", before: one(sampled(floored, s...)), after: one(sampled(floored, five(0.72)...)),
			outcomes: []gate.Outcome{gate.Unchanged},
			also: func(r *gate.Result) bool {
				return r.Rows[0].WithinNoise && r.Rows[0].Floor.Min == 0.710557 && r.Rows[0].Floor.Max == 0.889443
			}},
		{name: "a drop below the floor", before: one(sampled(floored, s...)), after: one(sampled(floored, five(0.71)...)),
			outcomes: []gate.Outcome{gate.Regressed}, exit: gate.Worse},
		{name: "a drop with no floor declared", before: one(sampled(plain, s...)), after: one(sampled(plain, five(0.75)...)),
			outcomes: []gate.Outcome{gate.Regressed}, exit: gate.Worse},
		{name: "binary samples have no floor", before: one(sampled(floored, 1, 1, 1, 1, 0)), after: one(sampled(floored, 1, 1, 1, 0, 0)),
			outcomes: []gate.Outcome{gate.Regressed}, exit: gate.Worse},
		{name: "too little agreement", before: one(sampled(plain, five(1)...)), after: runOf(answered("a", mostlyErrors), steady),
			outcomes: []gate.Outcome{gate.Errored, gate.New}, exit: gate.Unjudged, causes: []gate.Cause{gate.CauseUnjudged}},
		{name: "a regression outranks an error",
			before:   runOf(answered("a", sampled(plain, five(1)...)), answered("b", scored(tolerant, 0.91))),
			after:    runOf(answered("a", mostlyErrors), answered("b", scored(tolerant, 0.78))),
			outcomes: []gate.Outcome{gate.Errored, gate.Regressed}, exit: gate.Worse, causes: []gate.Cause{gate.CauseUnjudged}},
		{name: "a passing case suspended", before: accuracyOf(t, 0.5, "pass", "pass", "fail", "pass"), after: accuracyOf(t, 0.5, "pass", "pass", "fail", "suspended"),
			outcomes: []gate.Outcome{gate.Unchanged, gate.Unchanged, gate.Unchanged, gate.Missing, gate.Regressed},
			exit:     gate.Unjudged, causes: []gate.Cause{gate.CauseWeakened},
			also: func(r *gate.Result) bool { return r.Counts.DenominatorMoved == 1 && !r.Worse() }},
		{name: "and the aggregate flips", before: accuracyOf(t, 0.7, "pass", "pass", "fail", "pass"), after: accuracyOf(t, 0.7, "pass", "pass", "fail", "suspended"),
			outcomes: []gate.Outcome{gate.Unchanged, gate.Unchanged, gate.Unchanged, gate.Missing, gate.Regressed},
			exit:     gate.Worse, causes: []gate.Cause{gate.CauseWeakened}},
		{name: "a canary improves", before: runOf(steady, canary(0.6)), after: runOf(steady, canary(0.9)),
			outcomes: []gate.Outcome{gate.Unchanged, gate.Improved}, exit: gate.Worse,
			also: func(r *gate.Result) bool { return r.Counts.CanaryMoved == 1 }},
		{name: "a judge leaves its band", before: runOf(steady, calibration(0.5)), after: runOf(steady, calibration(1)),
			outcomes: []gate.Outcome{gate.Unchanged, gate.Improved}, exit: gate.Unjudged, causes: []gate.Cause{gate.CauseScaleLost}},
		{name: "only a canary is judged", before: runOf(steady, canary(0.6)), after: runOf(suspended("steady"), canary(0.6)),
			outcomes: []gate.Outcome{gate.Missing, gate.Unchanged}, exit: gate.Unjudged, causes: []gate.Cause{gate.CauseNothingJudged, gate.CauseWeakened}},
		{name: "a repeated check's threshold is edited", before: repeated(0.7, 0.75), after: repeated(0.6, 0.65),
			outcomes: []gate.Outcome{gate.New, gate.Missing}, exit: gate.Unjudged, causes: []gate.Cause{gate.CauseUnpaired}},
	} {
		t.Run(example.name, func(t *testing.T) {
			result := compare(t, example.before, example.after)
			var outcomes []gate.Outcome
			for _, row := range result.Rows {
				outcomes = append(outcomes, row.Outcome)
			}
			if !slices.Equal(outcomes, example.outcomes) || result.Exit() != example.exit || !slices.Equal(result.Causes(), example.causes) {
				t.Errorf("got %v, exit %d, causes %v; want %v, exit %d, causes %v", outcomes, result.Exit(), result.Causes(), example.outcomes, example.exit, example.causes)
			}
			if example.also != nil && !example.also(result) {
				t.Errorf("wrong details in %+v", result.Rows)
			}
		})
	}
}
