package record

import (
	"slices"
	"time"
)

// AsBaseline is the form of the run that is committed: it holds no answers,
// and no reason that may quote one.
func (r *Run) AsBaseline(promotedAt time.Time) *Run {
	baseline := *r
	baseline.PromotedAt = FormatTime(promotedAt)
	baseline.Provenance = new(*r.provenance())
	baseline.Results = slices.Clone(r.Results)
	for i := range baseline.Results {
		result := &baseline.Results[i]
		result.Responses = nil
		result.Verdicts = slices.Clone(result.Verdicts)
		for j := range result.Verdicts {
			if verdict := &result.Verdicts[j]; !r.Redacted {
				verdict.Reason = verdict.PublicReason()
			}
		}
	}
	return &baseline
}
