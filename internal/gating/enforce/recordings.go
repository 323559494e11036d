package enforce

import (
	"slices"

	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

// vouching lists the baselines whose recordings a run may replay, wherever those came from.
// A branch could have written any reply into its own, so a claim vouches only when an approver signed it.
func (c *change) vouching(p plan, inForce *record.Run) (baselines []*record.Run) {
	if !c.isClaim(p.baseline) {
		return []*record.Run{inForce}
	}
	if isSigned(p.baseline.approval) {
		baselines = append(baselines, inForce)
	}
	if p.promotion != nil && p.promotion.Baseline != nil {
		baselines = append(baselines, p.promotion.Baseline)
	}
	return baselines
}

// isSigned is false where the trusted side has no approvers, since anyone may promote then.
func isSigned(approval verify.Change) bool {
	unsigned := func(a verify.Approval) bool { return a.Signature.State != register.Valid }
	return len(approval.Approvals) > 0 && !slices.ContainsFunc(approval.Approvals, unsigned)
}

// admits reports whether a run replayed only what a new run of the change could.
func (c *change) admits(run *record.Run, vouching []*record.Run) bool {
	facts := run.Replay()
	if facts == nil || !c.trigger.checksPromotions {
		return true
	}
	isForeign := func(digest string) bool {
		return !slices.ContainsFunc(vouching, func(b *record.Run) bool { return b.CallsDigest() == digest })
	}
	return facts.Counts.Unvouched == 0 && !slices.ContainsFunc(facts.Counts.VouchedBy, isForeign)
}
