package verify

import (
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore"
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

func (t *storeCheck) verifySuite(layout gitstore.Layout) {
	h := &suiteCheck{storeCheck: t, layout: layout, lost: t.dropped(layout.Register())}
	h.known = slices.DeleteFunc(t.entries(layout.Register(), t.trusted...), func(entry *register.Entry) bool { return !isTransitionOf(layout, entry) })
	change := h.verifyBaseline()
	if change.Kind != Unchanged {
		t.report(change)
	}
	mark := len(t.changes)
	if line := h.wronglyDropped(&change); line != nil {
		t.report(rewritten(RegisterRewritten, layout, layout.Register(), line.number))
	}
	t.reportDamage(layout, layout.Register())
	if faults := t.changes[mark:]; len(faults) > 0 && h.beforeProvenance() {
		for i := range faults {
			faults[i] = faults[i].as(Unverified, faults[i].Sentence, "")
		}
	}
}

// beforeProvenance reports whether only the Python digline has kept this suite so far.
func (h *suiteCheck) beforeProvenance() bool {
	ours := func(s *side) bool { return h.content(s, h.layout).provenance }
	sides := slices.Concat(h.trusted, []*side{h.new})
	return len(h.known) == 0 && h.governing() == nil && !slices.ContainsFunc(sides, ours)
}

func (h *suiteCheck) subject() string { return "the baseline of suite " + h.layout.Suite }

func (h *suiteCheck) verifyBaseline() Change {
	file := h.layout.Baseline()
	blank := Change{Kind: Unchanged, Path: file, Layout: h.layout}
	if !h.touched(file) || h.fork != nil && h.trusted[0].sameAs(h.new, file) {
		return blank
	}
	blank.Transition = register.Transition{From: h.content(h.trusted[0], h.layout).digest, To: h.content(h.new, h.layout).digest}
	for i, parent := range slices.Concat(h.trusted, h.kept) {
		if h.content(parent, h.layout).digest != blank.Transition.To {
			continue
		}
		if h.merging() {
			return h.verifyMerge(blank, i)
		}
		return blank.as(Migrated, h.subject()+" was rewritten with the same content", "")
	}
	var first Change
	for i := range h.trusted {
		change := h.verifyAgainst(blank, i)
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
func (h *suiteCheck) verifyMerge(change Change, kept int) Change {
	for i, parent := range h.trusted {
		approvers := h.approvers(parent)
		if approvers == nil || h.content(parent, h.layout).digest == change.Transition.To {
			continue
		}
		arriving := slices.DeleteFunc(h.fresh(h.layout, h.layout.Register(), parent), func(line *register.Entry) bool {
			return line.Transition.To != change.Transition.To
		})
		merged := h.approvers(h.new)
		// The first parent is the branch whose rules the merge comes under.
		vouches := func(line *register.Entry) bool {
			return i > 0 || approvers.Verify(line).Counts() || merged != nil && merged.Verify(line).Counts()
		}
		if !slices.ContainsFunc(arriving, vouches) {
			change.Parent, change.Transition.From = i, h.content(parent, h.layout).digest
			return change.as(MissingSignature, "a merge replaced "+h.subject()+" with one that no approver signed for",
				"keep the other side's baseline, then an approver types "+h.renewal())
		}
	}
	change.Parent = kept
	return change.as(Merged, "a merge kept one parent's baseline of suite "+h.layout.Suite, "")
}

func (h *suiteCheck) verifyAgainst(change Change, parent int) Change {
	change.Parent, change.Transition.From = parent, h.content(h.trusted[parent], h.layout).digest
	from, to := change.Transition.From, change.Transition.To
	approvers := h.governing()
	fresh := h.fresh(h.layout, h.layout.Register(), slices.Concat(h.trusted, []*side{h.fork})...)
	change.Approvals = findChain(slices.Concat(fresh, h.waiting(from)), from, to, approvers.Verify)
	if change.Approvals == nil && len(h.known) == 0 && !h.content(h.trusted[parent], h.layout).provenance {
		change.Approvals = firstChain(fresh, to, approvers.Verify)
	}
	switch {
	case change.Approvals != nil:
	case h.beforeProvenance():
		return change.as(Unverified, h.subject()+" changed before approvals were recorded", "")
	case h.fork != nil && h.content(h.fork, h.layout).digest != from:
		return change.as(Diverged, "both this branch and its base changed "+h.subject(),
			"merge the base or rebase on it, take the base's baseline, then type "+h.renewal())
	case to == register.None:
		change.Undoes = len(h.lost) > 0 && h.withdrawn(fresh, approvers)
		return change.as(Removed, h.subject()+" was removed without approval",
			"restore it, or approve that with "+RetireCommand(h.layout))
	case h.wasApproved(to):
		change.Undoes = true
		if approvers != nil && (!h.undoneByDropping(from, to) || !h.withdrawn(fresh, approvers)) {
			return h.unsignedRollback(change)
		}
	default:
		if change.Approvals = h.chainAfterRollback(fresh, change.Transition, approvers); change.Approvals == nil {
			return h.unapproved(change, fresh)
		}
		change.Undoes = true
	}
	return h.conclude(change, fresh, approvers)
}

// waiting lists the trusted promotions that were written after the baseline in
// force was approved: their lines were committed ahead of their baseline.
func (h *suiteCheck) waiting(inForce string) []*register.Entry {
	approved, withdrawn := 0, []string(nil)
	for _, line := range h.known {
		withdrawn = append(withdrawn, line.Withdraws...)
		if line.Transition.To == inForce {
			approved = max(approved, line.Sequence)
		}
	}
	return slices.DeleteFunc(slices.Clone(h.known), func(line *register.Entry) bool {
		return line.Act != register.Promotion || line.Sequence <= approved || slices.Contains(withdrawn, line.ID())
	})
}

// conclude names a change that the register accounts for, if its signatures count.
func (h *suiteCheck) conclude(change Change, fresh []*register.Entry, approvers *register.Approvers) Change {
	promotions := 0
	for _, approval := range change.Approvals {
		change.Undoes = change.Undoes || approval.Line.Act == register.Rollback
		if approval.Line.Act == register.Promotion {
			promotions++
		}
	}
	if kind, phrase := signatureFault(change.Approvals); kind != "" {
		return change.as(kind, fmt.Sprintf("the change to %s %s", h.subject(), phrase),
			"an approver is to "+restore(change.Path, h.layout.Register())+", and, before committing, type the digline command that made it")
	}
	switch {
	case change.Undoes && !h.withdrawn(fresh, approvers):
		return h.unsignedRollback(change)
	case change.Transition.To == register.None:
		return change.as(Retired, "suite "+h.layout.Suite+" was retired", "")
	case promotions == 0:
		return change.as(RolledBack, h.subject()+" was rolled back to an earlier one", "")
	case change.Undoes:
		return change.as(Promoted, fmt.Sprintf("%s was rolled back, then replaced by %s", h.subject(), words.Count(promotions, "approved promotion")), "")
	}
	return change.as(Promoted, fmt.Sprintf("%s was set by %s", h.subject(), words.Count(promotions, "approved promotion")), "")
}

func (h *suiteCheck) unsignedRollback(change Change) Change {
	return change.as(MissingSignature, h.subject()+" was rolled back without an approver's signature",
		"an approver types "+registerCommand("--rollback", h.layout))
}

func (h *suiteCheck) unapproved(change Change, fresh []*register.Entry) Change {
	cause := "no register line approves its content"
	if damage := h.content(h.new, h.layout).damage; damage != nil {
		cause = damage.Error()
	} else if len(leadingTo(fresh, change.Transition.To)) > 1 {
		cause = "it was promoted in place of another baseline"
	}
	return change.as(Unapproved, fmt.Sprintf("unapproved change to %s: %s", h.subject(), cause),
		"commit its register with it, or "+restore(change.Path)+", then type "+h.renewal())
}

// renewal names the commands that put a new baseline in force.
func (h *suiteCheck) renewal() string {
	if h.content(h.new, h.layout).projected {
		return "`digline import FILE` with the data owner's newest export"
	}
	return "`digline check` and `digline promote`"
}
