package verify

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

func (c *storeCheck) verifyApprovers(store gitstore.Layout) {
	file, book := store.Approvers(), register.ApproversBook(c.root)
	if lost := c.dropped(book); len(lost) > 0 && !c.excusesLoss(store, lost) {
		c.report(rewritten(RegisterRewritten, store, book, lost[0].number))
	}
	c.reportDamage(store, book)
	if !c.touched(file) {
		return
	}
	change := Change{Path: file, Layout: store, Transition: register.Transition{To: c.listDigest(c.new)}}
	hasList := func(parent *side) bool { return c.listDigest(parent) == change.Transition.To }
	inherited := slices.ContainsFunc(c.trusted, hasList)
	if c.new.isLink(file) {
		c.report(change.as(Damaged, file+" is a link, so it admits nobody", "replace it with a real file"))
	} else if _, err := register.ParseApprovers(file, c.read(c.new, file)); err != nil && !inherited {
		c.report(change.as(Damaged, err.Error(), "fix that line"))
	}
	for i, parent := range slices.Backward(c.trusted) {
		change.Parent, change.Transition.From, change.Approvals = i, c.listDigest(parent), nil
		if c.approvers(parent) == nil || change.Transition.From == change.Transition.To {
			continue
		}
		change.Approvals = c.succession(store, parent, change.Transition)
		if kind, phrase := signatureFault(change.Approvals); kind != "" || change.Approvals == nil {
			if kind == "" {
				phrase = "carries no approver's signature"
			}
			sign := remedy.Register.With("--approvers").In(storeScope(store))
			c.report(change.as(ApproversUnapproved, "the change to "+file+" "+phrase,
				"someone who was on the list before types "+sign.String()))
			return
		}
	}
	if inherited {
		return
	}
	c.report(change.as(ApproversChanged, ListSentence(c.approvers(c.new)), ""))
}

func (c *storeCheck) listDigest(s *side) string {
	return ListDigest(c.read(s, gitstore.Layout{Root: c.root}.Approvers()))
}

// succession finds the lines that lead from a parent's list to the new one.
// Each must be signed by someone on the list that it replaces, and carries the
// next list, so that a squash of several changes can still be followed.
func (c *storeCheck) succession(store gitstore.Layout, parent *side, whole register.Transition) []Approval {
	lines := c.fresh(store, register.ApproversBook(c.root), parent, c.fork)
	lists := map[string]*register.Approvers{}
	for _, line := range lines {
		text := []byte(line.Approvers)
		lists[register.ApproversDigest(text)] = InForce(store.Approvers(), text)
	}
	lists[whole.From] = c.approvers(parent)
	return findChain(lines, whole.From, whole.To, func(line *register.Entry) register.Standing {
		list, known := lists[line.Transition.From]
		if !known && line.Transition.From != register.None {
			return register.Standing{State: register.Missing}
		}
		return list.Verify(line)
	})
}

// excusesLoss reports whether a revert dropped the lines and an approver has withdrawn them.
func (c *storeCheck) excusesLoss(store gitstore.Layout, lost []parsedLine) bool {
	list := suiteCheck{storeCheck: c, layout: store, lost: lost}
	fresh := c.fresh(store, register.ApproversBook(c.root), c.kept...)
	return c.touched(store.Approvers()) && list.withdrawn(fresh, c.governing())
}

// ListDigest gives register.None for a list that is absent or empty.
func ListDigest(text []byte) string {
	if len(text) == 0 {
		return register.None
	}
	return register.ApproversDigest(text)
}

// ListSentence says who a new list admits.
func ListSentence(list *register.Approvers) string {
	if list == nil || len(list.Names()) == 0 {
		return "approvers are no longer in force"
	}
	return words.Line("the approvers are now " + words.Some(list.Names()))
}
