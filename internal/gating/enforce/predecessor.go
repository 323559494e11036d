package enforce

import (
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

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
		successor, err := succeed(before, plans)
		if err != nil {
			return nil, err
		}
		if successor != "" {
			plans[i].settled = outcome(Retired, "it was retired, and suite "+successor+" takes its place")
		}
	}
	if !slices.ContainsFunc(plans, plan.isFirstPromotion) {
		return plans, nil
	}
	earlier, err := c.retiredEarlier()
	if err != nil {
		return nil, err
	}
	for _, before := range earlier {
		if _, err := succeed(before, plans); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func (p plan) isFirstPromotion() bool { return p.promotion != nil && p.promotion.Baseline == nil }

// succeed sets the plan that continues a retired baseline against it, and gives that suite's name, or "".
func succeed(retired *record.Run, plans []plan) (suite string, err error) {
	next := successorOf(retired, plans)
	if next < 0 {
		return "", nil
	}
	after := plans[next].promotion.Run
	renamed := *retired
	renamed.Tenant, renamed.Suite = after.Tenant, after.Suite
	plans[next].predecessor = retired.Suite
	plans[next].promotion, err = gate.Compare(after, &renamed)
	return after.Suite, err
}

// retiredEarlier gives the last baseline of each suite that was retired before the change, newest first.
// Such a suite has left its register behind.
func (c *change) retiredEarlier() (baselines []*record.Run, _ error) {
	tip := c.base.tip
	if tip == "" {
		tip = c.parents[0].commit
	}
	var layouts []gitstore.Layout
	files := c.repo.At(tip)
	_, err := files.Files(repo.Selection{Roots: []string{"."}, Keep: func(file string) bool {
		if layout, ok := verify.SuiteOf(file); ok && file == layout.Register() {
			layouts = append(layouts, layout)
		}
		return false
	}})
	if err != nil {
		return nil, err
	}
	for _, layout := range layouts {
		if holds(files, layout.Baseline()) {
			continue
		}
		last, err := c.lastBaseline(tip, layout)
		if err != nil {
			return nil, err
		}
		if last != nil {
			baselines = append(baselines, last)
		}
	}
	slices.SortFunc(baselines, func(a, b *record.Run) int { return strings.Compare(b.PromotedAt, a.PromotedAt) })
	return baselines, nil
}

// lastBaseline is the newest readable baseline of a suite in the history of tip, or nil.
func (c *change) lastBaseline(tip repo.ID, layout gitstore.Layout) (*record.Run, error) {
	commits, err := c.repo.History(tip, []string{layout.Baseline()})
	for _, commit := range slices.Backward(commits) {
		// Nobody could repair a damaged one in history, so it must not block.
		if last, _ := layout.BaselineIn(c.repo.At(commit.ID)); last != nil {
			return last, nil
		}
	}
	return nil, err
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
		if !p.isFirstPromotion() || p.baseline.projected || retired.Projected {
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
