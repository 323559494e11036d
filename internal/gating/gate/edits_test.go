package gate_test

import (
	"slices"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func expectAnswer(t *testing.T, result *gate.Result, exit gate.Exit, sentence string) {
	t.Helper()
	if result.Exit() != exit || result.Sentence() != sentence {
		t.Errorf("exit %d, %q; want %d, %q", result.Exit(), result.Sentence(), exit, sentence)
	}
}

func TestAMeanIsNotComparedWithAShareOfVotes(t *testing.T) {
	mean := runOf(answered("a", sampled(rubric(t, nil), five(0.95)...)))
	votes := runOf(answered("a", sampled(rubric(t, record.Object{"at_least": "5/5"}), five(0.55)...)))
	const edited = "a check was edited, so its scores cannot be compared"
	expectAnswer(t, compare(t, mean, votes), gate.Unjudged, edited)
	expectAnswer(t, compare(t, votes, mean), gate.Unjudged, edited)
	expectAnswer(t, compare(t, votes, votes), gate.Fine, "nothing got worse in 1 case")
}

func TestTheOrderOfACheckListedTwiceDecidesNothing(t *testing.T) {
	lenient, strict := scored(rubric(t, nil), 0.8), scored(rubric(t, record.Object{"threshold": 0.9}), 0.8)
	expectAnswer(t, compare(t, runOf(answered("a", lenient, strict)), runOf(answered("a", strict, lenient))), gate.Fine, "nothing got worse in 1 case")
}

func TestAReinstatedCaseIsANewOne(t *testing.T) {
	before := accuracyOf(t, 0.9, "pass", "pass", "suspended")
	expectAnswer(t, compare(t, before, accuracyOf(t, 0.9, "pass", "pass", "fail")), gate.Fine, "nothing got worse in 3 cases; 1 new case, 1 failing")
	// Its pass does not make up for another case's failure.
	expectAnswer(t, compare(t, accuracyOf(t, 0.5, "pass", "pass", "suspended"), accuracyOf(t, 0.5, "pass", "fail", "pass")), gate.Worse,
		"1 of 3 cases got worse; 1 aggregate got worse; 1 new case, 0 failing")
}

func TestTheHeadlineCountsNewChecks(t *testing.T) {
	old, added := scored(rubric(t, nil), 1), rubric(t, record.Object{"name": "added"})
	before := runOf(answered("a", old), answered("b", old))
	after := runOf(answered("a", old, scored(added, 0)), answered("b", old, scored(added, 1)))
	expectAnswer(t, compare(t, before, after), gate.Fine, "nothing got worse in 2 cases; 1 new check, 1 failing")
}

func TestTheHeadlineCountsScoresThatLeaveOutSamples(t *testing.T) {
	rule := rubric(t, nil)
	thinned := rule.Fold(append(slices.Repeat([]record.Verdict{scored(rule, 1)}, 4), rule.Errored("the judge abstained")), 0.8)
	expectAnswer(t, compare(t, runOf(answered("a", sampled(rule, five(1)...))), runOf(answered("a", thinned))), gate.Fine,
		"nothing got worse in 1 case; samples that could not be judged are left out of 1 score")
}

func TestACalibrationCaseIsTalliedByItsBand(t *testing.T) {
	rule := rubric(t, record.Object{"threshold": 0.7})
	for score, want := range map[record.Float]record.Tally{0.5: {Cases: 1, Passed: 1}, 0.9: {Cases: 1, Failed: 1}} {
		fixed := answered("fixed", scored(rule, score))
		fixed.Calibration = &record.Calibration{AssertionID: rule.ID, Low: 0.3, High: 0.6}
		if got := runOf(fixed).Tally(); got != want {
			t.Errorf("score %v: %+v, want %+v", score, got, want)
		}
	}
}
