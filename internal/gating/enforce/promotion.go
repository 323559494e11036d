package enforce

import (
	"slices"

	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// promotionOf compares a baseline that the change approves with the one that it replaces. It is nil for any other.
func (c *change) promotionOf(b baseline) (*gate.Result, error) {
	if !approved(b.approval) || b.approval.Kind == verify.Merged {
		return nil, nil
	}
	after, err := c.verifier.BaselineIn(c.files, b.layout)
	if err != nil {
		return nil, err
	}
	before, err := c.replaced(b)
	if err != nil {
		return nil, err
	}
	return gate.Compare(after, before)
}

// replaced is the baseline from before the change, or nil.
func (c *change) replaced(b baseline) (*record.Run, error) {
	return c.verifier.BaselineIn(c.trusted()[b.approval.Parent], b.layout)
}

// withPredecessors sets each first baseline against that of the retired suite which it continues.
// Otherwise a new name would hide all that the promotion gives up.
func (c *change) withPredecessors(plans []plan) ([]plan, error) {
	plans = slices.Clone(plans)
	for i, retired := range plans {
		if !retired.is(Retired) {
			continue
		}
		before, err := c.replaced(retired.baseline)
		if err != nil {
			return nil, err
		}
		next := successorOf(before, plans)
		if next < 0 {
			continue
		}
		after := plans[next].promotion.Run
		renamed := *before
		renamed.Tenant, renamed.Suite = after.Tenant, after.Suite
		plans[next].predecessor = before.Suite
		plans[next].promotion, err = gate.Compare(after, &renamed)
		if err != nil {
			return nil, err
		}
		plans[i].settled = outcome(Retired, "it was retired, and suite "+after.Suite+" takes its place")
	}
	return plans, nil
}

// successorOf finds the first baseline with the retired one's suite file, or else with most of its cases.
// It is -1 for none.
func successorOf(retired *record.Run, plans []plan) int {
	if retired == nil {
		return -1
	}
	cases := map[string]bool{}
	for i := range retired.Results {
		cases[retired.Results[i].ID] = true
	}
	best, mostShared := -1, 0
	for i, p := range plans {
		isFirst := p.promotion != nil && p.promotion.Baseline == nil
		if !isFirst || p.baseline.projected || retired.Projected {
			continue
		}
		if p.path != "" && p.path == retired.Provenance.SuitePath {
			return i
		}
		if shared := countCases(p.promotion.Run, cases); shared > mostShared {
			best, mostShared = i, shared
		}
	}
	return best
}

func countCases(run *record.Run, ids map[string]bool) (count int) {
	for i := range run.Results {
		if ids[run.Results[i].ID] {
			count++
		}
	}
	return count
}
