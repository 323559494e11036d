package gate

import (
	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/record"
)

// Outlier says that a run scored higher than chance usually allows beside other
// runs of the same inputs. As a baseline it would make ordinary runs look worse.
type Outlier struct {
	// Runs counts the other runs. Score and Usual are means over all checks.
	Runs         int
	Score, Usual record.Float
}

// FindOutlier is nil unless run stands out from others, which had the same inputs.
func FindOutlier(run *record.Run, others []*record.Run) *Outlier {
	const level = 0.1
	// Cases may share a verdict.
	type place struct {
		caseID  string
		verdict *record.Verdict
	}
	usual := map[place][]record.Float{}
	for _, other := range others {
		r := &Result{Run: run, Baseline: other}
		r.pairCases()
		for i := range r.Rows {
			if row := &r.Rows[i]; row.Scored() && row.Counted() {
				at := place{row.CaseID, row.After}
				usual[at] = append(usual[at], samplesOf(row.Before)...)
			}
		}
	}
	var test stats.Test
	var change stats.Change
	for i := range run.Results {
		for j := range run.Results[i].Verdicts {
			verdict := &run.Results[i].Verdicts[j]
			scores := usual[place{run.Results[i].ID, verdict}]
			if len(scores) == 0 {
				continue
			}
			change.Add(samplesOf(verdict), scores)
			if stratum := stats.Scaled(samplesOf(verdict), scores); stratum.Varies() {
				test = append(test, stratum)
			}
		}
	}
	if !test.Proves(level) {
		return nil
	}
	if own, rest := change.Means(); own > rest {
		return &Outlier{Runs: len(others), Score: rounded(own), Usual: rounded(rest)}
	}
	return nil
}
