package gate

import (
	"slices"

	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/record"
)

// sameCalls says of each planned sample whether it had the baseline's very replies. It is nil when none had.
func (r *Result) sameCalls(row *sampledRow) []bool {
	before, after := r.Baseline.Calls(), r.Run.Calls()
	// A sample that could not be judged has no score, so the others no longer line up.
	linedUp := len(row.Before.Samples) == r.Baseline.Provenance.Samples && len(row.after) == row.planned
	if len(after) == 0 || !linedUp || len(row.after) > len(row.before) {
		return nil
	}
	same := make([]bool, len(row.after))
	for i := range same {
		same[i] = after.Same(before, row.CaseID, i)
	}
	if !slices.Contains(same, true) {
		return nil
	}
	return same
}

// repeatedSamples counts those that repeat the baseline's calls and score.
func (r *sampledRow) repeatedSamples() (count int) {
	for i, same := range r.sameCalls {
		tick(&count, same && r.before[i] == r.after[i])
	}
	return count
}

// numbering turns the samples of two sides into a stratum.
type numbering func(before, after []record.Float) stats.Stratum

// appendStrata adds the row's first samples to a test across cases.
//
// Under replay a sample is tied to the baseline's of the same number, so only those two may
// change sides, and a pair with one score says nothing. Pooling the pairs that differ would
// count each twice, and so would raise false alarms where the gateway does not see all the noise.
func (r *sampledRow) appendStrata(test stats.Test, first int, number numbering) stats.Test {
	add := func(stratum stats.Stratum) {
		if stratum.Varies() {
			test = append(test, stratum)
		}
	}
	after := r.firstSamples(first)
	switch {
	case r.ranks == nil:
	case r.sameCalls == nil:
		add(number(samplesOf(r.Before), after))
	default:
		for i := range after {
			add(number(r.before[i:i+1], after[i:i+1]))
		}
	}
	return test
}
