package gate

import "github.com/digline/digline-go/record"

// Counts sums the rows.
type Counts struct {
	Regressed, Improved, Unchanged, New, Missing, Errored int

	WithinNoise, Undersampled int
	// OnTheLine counts verdicts whose samples fall on both sides of the threshold.
	OnTheLine        int
	DenominatorMoved int
	// Unpaired counts pairs of a Missing and a New row.
	Unpaired int
	// WorseCases counts the cases that got worse, and CanaryMoved the canaries
	// that moved either way. No case is in both.
	WorseCases, CanaryMoved int
	// ImprovedScores is Improved without the canaries, for which a rise is no gain.
	ImprovedScores int
	// NewChecks counts the checks and aggregates that are new to cases which
	// are not, and NewChecksFailing those of them that fail anywhere.
	NewChecks, NewChecksFailing int
	// Thinned counts the rows for which Result.Thinned holds.
	Thinned int
}

// Thinned reports whether the row's score leaves out samples that could not be judged.
func (r *Result) Thinned(row *Row) bool {
	return row.CaseID != "" && row.Counted() && row.After != nil && !r.Run.Provenance.AutoSamples &&
		len(row.After.Samples) > 0 && len(row.After.Samples) < r.Run.Provenance.Samples
}

func (r *Result) count() {
	c := &r.Counts
	byOutcome := map[Outcome]*int{
		Regressed: &c.Regressed, Improved: &c.Improved, Unchanged: &c.Unchanged,
		New: &c.New, Missing: &c.Missing, Errored: &c.Errored,
	}
	lastWorse := ""
	newFails := map[string]bool{}
	for i := range r.Rows {
		row := &r.Rows[i]
		tick(&c.DenominatorMoved, row.DenominatorMoved)
		tick(&c.Unpaired, row.Unpaired && row.Outcome == Missing)
		if !row.Counted() {
			continue
		}
		*byOutcome[row.Outcome]++
		tick(&c.WithinNoise, row.WithinNoise)
		tick(&c.Undersampled, row.Undersampled)
		tick(&c.OnTheLine, onTheLine(row.After))
		tick(&c.ImprovedScores, row.State() == StateImproved)
		tick(&c.Thinned, r.Thinned(row))
		if row.Outcome == New && !row.NewCase && !row.Unpaired {
			newFails[row.After.AssertionID] = newFails[row.After.AssertionID] || row.Fails()
		}
		if row.Gates() && row.CaseID != "" && row.CaseID != lastWorse {
			lastWorse = row.CaseID
			tick(&c.WorseCases, !row.Canary)
			tick(&c.CanaryMoved, row.Canary)
		}
	}
	c.Undersampled += len(r.UndersampledChecks())
	c.NewChecks = len(newFails)
	for _, fails := range newFails {
		tick(&c.NewChecksFailing, fails)
	}
}

func tick(counter *int, holds bool) {
	if holds {
		*counter++
	}
}

func onTheLine(v *record.Verdict) bool {
	if v == nil || len(v.Samples) == 0 {
		return false
	}
	low, high, threshold := record.Round(*v.SampleMin), record.Round(*v.SampleMax), record.Round(v.Threshold)
	return low < high && low <= threshold && threshold <= high
}
