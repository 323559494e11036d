package gate_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/check"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func TestLooseningNeverPasses(t *testing.T) {
	unit := rapid.Map(rapid.IntRange(0, 20), func(n int) float64 { return float64(n) / 20 })
	rapid.Check(t, func(r *rapid.T) {
		side := func(name string) (*check.Rule, record.Float) {
			return rubric(t, record.Object{"threshold": unit.Draw(r, name+" threshold"), "tolerance": unit.Draw(r, name+" tolerance")}), record.Float(unit.Draw(r, name+" score"))
		}
		oldRule, oldScore := side("old")
		newRule, newScore := side("new")
		exit := compare(t, runOf(answered("a", scored(oldRule, oldScore))), runOf(answered("a", scored(newRule, newScore)))).Exit()
		if record.Round(oldScore-newScore) > oldRule.Tolerance && exit != gate.Worse {
			r.Fatalf("a drop beyond the approved tolerance exits %d", exit)
		}
		if (newRule.Threshold < oldRule.Threshold || newRule.Tolerance > oldRule.Tolerance) && exit == gate.Fine {
			r.Fatal("a loosened rule passes")
		}
	})
}

func TestOrderOfCasesAndChecksIsNoChange(t *testing.T) {
	rules := []*check.Rule{rubric(t, nil), rubric(t, record.Object{"rubric": "is short"}), rubric(t, record.Object{"name": "other"})}
	rapid.Check(t, func(r *rapid.T) {
		before, after := runOf(), runOf()
		for i := range rapid.IntRange(1, 6).Draw(r, "cases") {
			var verdicts []record.Verdict
			for _, rule := range rules {
				verdicts = append(verdicts, scored(rule, record.Float(rapid.Float64Range(0, 1).Draw(r, "score"))))
			}
			before.Results = append(before.Results, answered(fmt.Sprint(i), verdicts...))
			after.Results = append(after.Results, answered(fmt.Sprint(i), rapid.Permutation(verdicts).Draw(r, "checks")...))
		}
		after.Results = rapid.Permutation(after.Results).Draw(r, "order")
		if result := compare(t, before, after); result.Exit() != gate.Fine || result.Counts.Unchanged != len(before.Results)*len(rules) {
			r.Fatalf("%s: %+v", result.Sentence(), result.Counts)
		}
	})
}

func TestGrownSuiteComparesAggregatesOverSharedCases(t *testing.T) {
	before := accuracyOf(t, 0.7, "pass", "pass", "pass", "fail")
	if result := compare(t, before, accuracyOf(t, 0.7, "pass", "pass", "pass", "fail", "fail", "fail")); result.Exit() != gate.Fine {
		t.Errorf("new failing cases gate: %s", result.Sentence())
	}
	masked := compare(t, before, accuracyOf(t, 0.7, "pass", "pass", "fail", "fail", "pass", "pass", "pass", "pass"))
	if aggregate := masked.Rows[len(masked.Rows)-1]; aggregate.Outcome != gate.Regressed || aggregate.Delta != -0.25 {
		t.Errorf("new passing cases hide a drop: %+v", aggregate)
	}
}

func TestErroredAggregateIsUnjudged(t *testing.T) {
	run := accuracyOf(t, 0.5, "pass")
	run.Aggregate[0].Score, run.Aggregate[0].Status = nil, record.Error
	if causes := compare(t, accuracyOf(t, 0.5, "pass"), run).Causes(); !slices.Equal(causes, []gate.Cause{gate.CauseUnjudged}) {
		t.Errorf("causes are %v", causes)
	}
}

func TestPins(t *testing.T) {
	pinning := func(path, text string, pinned bool) *record.Run {
		run := runOf(answered("a", scored(rubric(t, nil), 1)))
		run.Artifacts = map[string]record.Artifact{path: record.NewArtifact(text)}
		if pinned {
			run.Pinned = []string{path}
		}
		return run
	}
	for name, test := range map[string]struct {
		before, after *record.Run
		causes        []gate.Cause
	}{
		"unpinned edit": {pinning("p", "old", false), pinning("p", "new", false), nil},
		"newly pinned":  {pinning("p", "old", false), pinning("p", "old", true), nil},
		"drifted":       {pinning("p", "old", true), pinning("p", "new", true), []gate.Cause{gate.CausePinnedDrifted}},
		"withdrawn":     {pinning("p", "old", true), pinning("p", "old", false), []gate.Cause{gate.CauseWeakened}},
		"renamed":       {pinning("p", "old", true), pinning("q", "new", true), []gate.Cause{gate.CausePinnedLost, gate.CauseWeakened}},
	} {
		if causes := compare(t, test.before, test.after).Causes(); !slices.Equal(causes, test.causes) {
			t.Errorf("%s: causes are %v, want %v", name, causes, test.causes)
		}
	}
}

func TestWhatABaselineDidNotRecordIsNoChange(t *testing.T) {
	rule := parse(t, record.Object{"type": "pii_absent"})
	theirs := scored(rule, 1)
	theirs.AssertionID = "another id"
	before, after := runOf(answered("a", theirs)), runOf(answered("a", scored(rule, 1)))
	before.Provenance, before.DiglineVersion = &record.Provenance{}, ""
	after.Provenance.Cases = map[string]string{"a": "digest"}
	after.Artifacts = map[string]record.Artifact{"prompt.txt": record.NewArtifact("text")}
	after.TargetConfig.Values = record.Values{"model": "m"}
	after.JudgeConfig.Identities = []string{"openai/judge"}

	result := compare(t, before, after)
	if result.Exit() != gate.Fine || result.Counts.Unchanged != 1 || result.ArtifactsChanged() || gate.AnyDiffers(result.TargetConfig) || gate.AnyDiffers(result.JudgeConfig) {
		t.Errorf("%s: %+v", result.Sentence(), result)
	}
}
