package comparison

import (
	"slices"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// AnswerChange is the pair of answers that best shows why a score fell. Before is nil when it was not kept.
type AnswerChange struct{ Before, After *record.Response }

// AnswerChanges gives the answers behind each row, as far as this clone keeps them. Of several
// samples it takes the one that scored highest before, and the one that scores lowest now.
func (c *Comparison) AnswerChanges(rows []*gate.Row) map[*gate.Row]AnswerChange {
	if c.Store == nil || c.Baseline == nil || len(rows) == 0 {
		return nil
	}
	wanted := make(map[string]bool, len(rows))
	for _, row := range rows {
		wanted[row.CaseID] = true
	}
	now := c.answersOf(c.Run, wanted)
	var before map[string][]record.Response
	if original, err := c.Store.ReadCases(c.Baseline.Key(), wanted); err == nil { // most clones lack it
		before = c.answersOf(original, wanted)
	}
	changes := map[*gate.Row]AnswerChange{}
	for _, row := range rows {
		after := sampleScoring(slices.Min, now[row.CaseID], row.After)
		if after != nil {
			changes[row] = AnswerChange{sampleScoring(slices.Max, before[row.CaseID], row.Before), after}
		}
	}
	return changes
}

// answersOf gives what it can read: the gate's answer does not rest on it.
func (c *Comparison) answersOf(run *record.Run, wanted map[string]bool) map[string][]record.Response {
	answers, _ := c.Store.ReadAnswers(run, func(id string) bool { return wanted[id] })
	return answers
}

// sampleScoring gives the answer whose score is the extreme one, or the first when the scores are not one for each.
func sampleScoring(extreme func([]record.Float) record.Float, answers []record.Response, v *record.Verdict,
) *record.Response {
	if len(answers) == 0 || v == nil {
		return nil
	}
	chosen := &answers[0]
	if len(v.Samples) == len(answers) {
		chosen = &answers[slices.Index(v.Samples, extreme(v.Samples))]
	}
	if chosen.Output == nil {
		return nil
	}
	return chosen
}
