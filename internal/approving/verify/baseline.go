package verify

import (
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// suiteCheck is the verification of one suite's baseline and register.
type suiteCheck struct {
	*storeCheck
	layout gitstore.Layout
	// known is the transitions that the trusted sides hold.
	known []*register.Entry
	lost  []parsedLine
}

func (c *storeCheck) verifySuite(layout gitstore.Layout) {
	known := transitionsOf(layout, c.entries(layout.Register(), c.trusted...))
	suite := suiteCheck{storeCheck: c, layout: layout, known: known, lost: c.dropped(layout.Register())}
	suite.verify()
}

func (c *suiteCheck) verify() {
	layout := c.layout
	change := c.verifyBaseline()
	if change.Kind != Unchanged {
		c.report(change)
	}
	mark := len(c.changes)
	if line := c.wronglyDropped(&change); line != nil {
		c.report(rewritten(RegisterRewritten, layout, layout.Register(), line.number))
	}
	c.reportDamage(layout, layout.Register())
	if faults := c.changes[mark:]; len(faults) > 0 && c.beforeProvenance() {
		for i := range faults {
			faults[i] = faults[i].as(Unverified, faults[i].Sentence, "")
		}
	}
}

// beforeProvenance reports whether only the Python digline has kept this suite so far.
func (c *suiteCheck) beforeProvenance() bool {
	ours := func(s *side) bool { return c.baseline(s).provenance }
	sides := slices.Concat(c.trusted, []*side{c.new})
	return len(c.known) == 0 && c.governing() == nil && !slices.ContainsFunc(sides, ours)
}

func (c *suiteCheck) baseline(s *side) content { return c.content(s, c.layout) }

func (c *suiteCheck) subject() string { return "the baseline of suite " + c.layout.Suite }

func (c *suiteCheck) verifyBaseline() Change {
	file := c.layout.Baseline()
	blank := Change{Kind: Unchanged, Path: file, Layout: c.layout}
	touched := slices.ContainsFunc(c.layout.BaselineFiles(), c.touched)
	if !touched || c.fork != nil && c.trusted[0].blobsOf(c.layout) == c.new.blobsOf(c.layout) {
		return blank
	}
	blank.Transition = register.Transition{From: c.baseline(c.trusted[0]).digest, To: c.baseline(c.new).digest}
	for i, parent := range slices.Concat(c.trusted, c.kept) {
		if c.baseline(parent).digest != blank.Transition.To {
			continue
		}
		if !c.touched(file) { // only details that no baseline names changed
			return blank
		}
		if c.merging() {
			return c.verifyMerge(blank, i)
		}
		return blank.as(Migrated, c.subject()+" was rewritten with the same content", "")
	}
	var first Change
	for i := range c.trusted {
		change := c.verifyAgainst(blank, i)
		if !change.Kind.Fault() {
			return change
		}
		if i == 0 {
			first = change
		}
	}
	return first
}

// verifyMerge accepts either parent's baseline. But under approvers a merge must
// not bring in an old baseline, or one promoted from before they were in force.
func (c *suiteCheck) verifyMerge(change Change, kept int) Change {
	for i, parent := range c.trusted {
		approvers := c.approvers(parent)
		if approvers == nil || c.baseline(parent).digest == change.Transition.To {
			continue
		}
		arriving := slices.DeleteFunc(c.fresh(c.layout, c.layout.Register(), parent), func(line *register.Entry) bool {
			return line.Transition.To != change.Transition.To
		})
		merged := c.approvers(c.new)
		// The first parent is the branch whose rules the merge comes under.
		vouches := func(line *register.Entry) bool {
			return i > 0 || approvers.Verify(line).Counts() || merged != nil && merged.Verify(line).Counts()
		}
		if !slices.ContainsFunc(arriving, vouches) {
			change.Parent, change.Transition.From = i, c.baseline(parent).digest
			return change.as(MissingSignature, "a merge replaced "+c.subject()+" with one that no approver signed for",
				"keep the other side's baseline, then an approver types "+c.renewal())
		}
	}
	change.Parent = kept
	return change.as(Merged, "a merge kept one parent's baseline of suite "+c.layout.Suite, "")
}

func (c *suiteCheck) verifyAgainst(change Change, parent int) Change {
	change.Parent, change.Transition.From = parent, c.baseline(c.trusted[parent]).digest
	change.TrustedFiles = []string{change.Path}
	if c.trusted[parent].has(c.layout.BaselineDetails()) {
		change.TrustedFiles = c.layout.BaselineFiles()
	}
	from, to := change.Transition.From, change.Transition.To
	approvers := c.governing()
	fresh := c.fresh(c.layout, c.layout.Register(), slices.Concat(c.trusted, []*side{c.fork})...)
	change.Approvals = findChain(slices.Concat(fresh, c.waiting(from)), from, to, approvers.Verify)
	if change.Approvals == nil && len(c.known) == 0 && !c.baseline(c.trusted[parent]).provenance {
		change.Approvals = firstChain(fresh, to, approvers.Verify)
	}
	switch {
	case change.Approvals != nil:
	case c.beforeProvenance():
		return change.as(Unverified, c.subject()+" changed before approvals were recorded", "")
	case c.fork != nil && c.baseline(c.fork).digest != from:
		return change.as(Diverged, "both this branch and its base changed "+c.subject(),
			"merge the base or rebase on it, "+c.settlement())
	case to == register.None:
		change.Undoes = len(c.lost) > 0 && c.withdrawn(fresh, approvers)
		return change.as(Removed, c.subject()+" was removed without approval",
			"restore it, or approve that with "+RetireCommand(c.layout))
	case c.wasApproved(to):
		change.Undoes = true
		if approvers != nil && (!c.undoneByDropping(from, to) || !c.withdrawn(fresh, approvers)) {
			return c.unsignedRollback(change)
		}
	default:
		change.Approvals = c.chainAfterRollback(fresh, change.Transition, approvers)
		if change.Approvals == nil {
			return c.unapproved(change, fresh)
		}
		change.Undoes = true
	}
	return c.conclude(change, fresh, approvers)
}

// waiting lists the trusted promotions that were written after the baseline in
// force was approved: their lines were committed ahead of their baseline.
func (c *suiteCheck) waiting(inForce string) []*register.Entry {
	approved, withdrawn := 0, []string(nil)
	for _, line := range c.known {
		withdrawn = append(withdrawn, line.Withdraws...)
		if line.Transition.To == inForce {
			approved = max(approved, line.Sequence)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.known), func(line *register.Entry) bool {
		return line.Act != register.Promotion || line.Sequence <= approved || slices.Contains(withdrawn, line.ID())
	})
}

// conclude names a change that the register accounts for, if its signatures count.
func (c *suiteCheck) conclude(change Change, fresh []*register.Entry, approvers *register.Approvers) Change {
	promotions := 0
	for _, approval := range change.Approvals {
		change.Undoes = change.Undoes || approval.Line.Act == register.Rollback
		if approval.Line.Act == register.Promotion {
			promotions++
		}
	}
	if kind, phrase := signatureFault(change.Approvals); kind != "" {
		return change.as(kind, fmt.Sprintf("the change to %s %s", c.subject(), phrase),
			"an approver is to "+restore(append(change.TrustedFiles, c.layout.Register())...)+
				", and, before committing, type the digline command that made it")
	}
	approved := words.Count(promotions, "approved promotion")
	switch {
	case change.Undoes && !c.withdrawn(fresh, approvers):
		return c.unsignedRollback(change)
	case change.Transition.To == register.None:
		return change.as(Retired, "suite "+c.layout.Suite+" was retired", "")
	case promotions == 0:
		return change.as(RolledBack, c.subject()+" was rolled back to an earlier one", "")
	case change.Undoes:
		return change.as(Promoted, c.subject()+" was rolled back, then replaced by "+approved, "")
	}
	return change.as(Promoted, c.subject()+" was set by "+approved, "")
}

func (c *suiteCheck) unsignedRollback(change Change) Change {
	return change.as(MissingSignature, c.subject()+" was rolled back without an approver's signature",
		"an approver types "+registerCommand("--rollback", c.layout).String())
}

func (c *suiteCheck) unapproved(change Change, fresh []*register.Entry) Change {
	cause := "no register line approves its content"
	if damage := c.baseline(c.new).damage; damage != nil {
		cause = damage.Error()
	} else if len(leadingTo(fresh, change.Transition.To)) > 1 {
		cause = "it was promoted in place of another baseline"
	}
	return change.as(Unapproved, fmt.Sprintf("unapproved change to %s: %s", c.subject(), cause),
		"commit its details and register with it, or "+restore(change.TrustedFiles...)+", then type "+c.renewal())
}

// settlement says how to settle a conflict between two baselines.
func (c *suiteCheck) settlement() string {
	if c.baseline(c.new).projected {
		return "take the base's baseline, then type " + c.renewal()
	}
	return "then type " + remedy.Resolve.String()
}

// renewal names the commands that put a new baseline in force.
func (c *suiteCheck) renewal() string {
	if c.baseline(c.new).projected {
		return remedy.Import.With("FILE").String() + " with the data owner's newest export"
	}
	return fmt.Sprintf("%s and %s", remedy.Check, remedy.Promote)
}
