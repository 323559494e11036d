package gate_test

import (
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

func TestTheHeadlineCountsCanariesApart(t *testing.T) {
	const moved = " moved, so the model may have changed"
	plain := rubric(t, nil)
	side := func(scores [3]record.Float) *record.Run {
		run := runOf(
			answered("case", scored(plain, scores[0])),
			answered("canary", scored(plain, scores[1])),
			answered("second canary", scored(plain, scores[2])))
		run.Results[1].Canary, run.Results[2].Canary = true, true
		return run
	}
	for after, want := range map[[3]record.Float]string{
		{0.8, 0.6, 0.8}: "a canary" + moved,
		{0.8, 1.0, 0.6}: "2 canaries" + moved,
		{1.0, 0.6, 0.8}: "a canary" + moved + "; 1 score improved",
		{1.0, 1.0, 0.8}: "a canary" + moved + "; 1 score improved",
		{0.6, 0.6, 0.8}: "1 of 3 cases got worse; a canary" + moved,
	} {
		result, err := gate.Compare(side(after), side([3]record.Float{0.8, 0.8, 0.8}))
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Sentence(); got != want || result.Exit() != gate.Worse {
			t.Errorf("%v: exit %d, %q, want %q", after, result.Exit(), got, want)
		}
	}
}
