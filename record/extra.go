package record

import (
	"fmt"
	"slices"
)

// Extra is the samples that a case got beyond the planned ones, because it
// looked worse than the baseline, or fixed. They enter no score. A baseline keeps
// them to show what its approval gave up: no test compares a run with them.
type Extra struct {
	// Asked is zero for a case that was passed over, since the extra calls were used up.
	Asked int `json:"asked"`
	// Scores has a list for each of the case's verdicts, in their order. It
	// lacks the samples that could not be judged.
	Scores  [][]Float `json:"scores"`
	Unknown Unknown   `json:",embed"`
}

// MaxExtraSamples bounds Extra.Asked.
const MaxExtraSamples = 100

// MaxFalseAlarmRate bounds Provenance.FalseAlarmRate.
const MaxFalseAlarmRate = 0.5

// FalseAlarmRate is the rate that the run's suite declared, or zero.
func (r *Run) FalseAlarmRate() Float { return r.provenance().FalseAlarmRate }

func (r *Run) validateNoise() error {
	if rate := r.FalseAlarmRate(); rate < 0 || rate > MaxFalseAlarmRate {
		return fmt.Errorf("false_alarm_rate %v is out of range", rate)
	}
	for i := range r.Results {
		result := &r.Results[i]
		extra, taken := r.provenance().Extra[result.ID]
		misfit := func(scores []Float) bool {
			outside := func(score Float) bool { return !inUnit(score) }
			return len(scores) > extra.Asked || slices.ContainsFunc(scores, outside)
		}
		miscounted := extra.Asked > MaxExtraSamples || len(extra.Scores) != len(result.Verdicts)
		if taken && (miscounted || slices.ContainsFunc(extra.Scores, misfit)) {
			return fmt.Errorf("case %q: its extra samples do not fit its verdicts", result.ID)
		}
	}
	return nil
}
