package runner

import (
	"cmp"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/record"
)

// estimate prices the planned calls at what each cost in the newest run that cost anything, or else in the baseline.
func (p *Plan) estimate(store *gitstore.Store, baseline *record.Run) error {
	listing, err := store.List()
	if err != nil {
		return err
	}
	runs := listing.Runs
	if baseline != nil {
		runs = append(slices.Clip(runs), gitstore.Summary{Usage: baseline.Usage})
	}
	for _, run := range runs {
		if run.Usage != nil && run.Usage.SpentUSD() > 0 && run.RejudgedFrom == "" {
			p.EstimateUSD = new(record.Float)
			p.addEstimate("target", p.TargetCalls, &run.Usage.Target)
			p.addEstimate("judge", p.JudgeCalls, &run.Usage.Judge)
			break
		}
	}
	return nil
}

func (p *Plan) addEstimate(party string, calls int, earlier *record.Totals) {
	// Calls that failed before any token was counted would thin the cost out.
	paid := cmp.Or(earlier.Counted, earlier.Calls)
	if paid > 0 {
		*p.EstimateUSD += earlier.SpentUSD * record.Float(calls) / record.Float(paid)
	}
	known := earlier.EveryCostKnown != nil && *earlier.EveryCostKnown
	if calls > 0 && earlier.SpentUSD == 0 && !known {
		p.EstimateOmits = append(p.EstimateOmits, party)
	}
}
