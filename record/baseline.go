package record

import (
	"slices"
	"time"
)

// PassedReason stands in a baseline for the reason of a check that passed, which stays in the run.
const PassedReason = "passed"

// AsBaseline is the form of the run that is committed: it holds no answers, no reason
// that may quote one or that explains a pass, and nothing of the files that git ignores.
func (r *Run) AsBaseline(promotedAt time.Time) *Run {
	baseline := *r
	baseline.PromotedAt = FormatTime(promotedAt)
	baseline.Provenance = new(*r.provenance())
	baseline.Provenance.Local, baseline.Provenance.Branch = nil, ""
	baseline.Results = slices.Clone(r.Results)
	var lists VerdictLists
	for i := range baseline.Results {
		result := &baseline.Results[i]
		result.Responses = nil
		result.Verdicts = slices.Clone(result.Verdicts)
		for j := range result.Verdicts {
			if verdict := &result.Verdicts[j]; !r.Redacted {
				verdict.Reason = verdict.committedReason()
			}
		}
		if baseline.Provenance.PrivateCases {
			result.withholdReasons()
		}
		result.Verdicts = lists.Share(result.Verdicts)
	}
	return &baseline
}

// HasReason reports whether the verdict holds its own reason, and not what stands for one in a baseline.
func (v *Verdict) HasReason() bool { return v.Reason != WithheldReason && v.Reason != PassedReason }

func (v *Verdict) committedReason() string {
	if v.Status == Pass {
		return PassedReason
	}
	return v.PublicReason()
}

func (c *Case) withholdReasons() {
	const withheld = "withheld, since git ignores the file of this case"
	if c.SuspendedReason != "" {
		c.SuspendedReason = withheld
	}
	for i := range c.Verdicts {
		c.Verdicts[i].Reason = withheld
	}
}
