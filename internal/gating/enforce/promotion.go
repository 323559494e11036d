package enforce

import (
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
