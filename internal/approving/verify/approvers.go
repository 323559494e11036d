package verify

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

func (t *storeCheck) verifyApprovers(store gitstore.Layout) {
	file, book := store.Approvers(), register.ApproversBook(t.root)
	if lost := t.dropped(book); len(lost) > 0 && !t.excusesLoss(store, lost) {
		t.report(rewritten(RegisterRewritten, store, book, lost[0].number))
	}
	t.reportDamage(store, book)
	if !t.touched(file) {
		return
	}
	change := Change{Path: file, Layout: store, Transition: register.Transition{To: t.listDigest(t.new)}}
	inherited := slices.ContainsFunc(t.trusted, func(parent *side) bool { return t.listDigest(parent) == change.Transition.To })
	if t.new.isLink(file) {
		t.report(change.as(Damaged, file+" is a link, so it admits nobody", "replace it with a real file"))
	} else if _, err := register.ParseApprovers(file, t.read(t.new, file)); err != nil && !inherited {
		t.report(change.as(Damaged, err.Error(), "fix that line"))
	}
	for i, parent := range slices.Backward(t.trusted) {
		change.Parent, change.Transition.From, change.Approvals = i, t.listDigest(parent), nil
		if t.approvers(parent) == nil || change.Transition.From == change.Transition.To {
			continue
		}
		change.Approvals = t.succession(store, parent, change.Transition)
		if kind, phrase := signatureFault(change.Approvals); kind != "" || change.Approvals == nil {
			if kind == "" {
				phrase = "carries no approver's signature"
			}
			t.report(change.as(ApproversUnapproved, "the change to "+file+" "+phrase,
				"someone who was on the list before types `digline register --approvers`"))
			return
		}
	}
	if inherited {
		return
	}
	t.report(change.as(ApproversChanged, ListSentence(t.approvers(t.new)), ""))
}

func (t *storeCheck) listDigest(s *side) string {
	return ListDigest(t.read(s, gitstore.Layout{Root: t.root}.Approvers()))
}

// succession finds the lines that lead from a parent's list to the new one.
// Each must be signed by someone on the list that it replaces, and carries the
// next list, so that a squash of several changes can still be followed.
func (t *storeCheck) succession(store gitstore.Layout, parent *side, whole register.Transition) []Approval {
	lines := t.fresh(store, register.ApproversBook(t.root), parent, t.fork)
	lists := map[string]*register.Approvers{}
	for _, line := range lines {
		text := []byte(line.Approvers)
		lists[register.ApproversDigest(text)] = InForce(store.Approvers(), text)
	}
	lists[whole.From] = t.approvers(parent)
	return findChain(lines, whole.From, whole.To, func(line *register.Entry) register.Standing {
		list, known := lists[line.Transition.From]
		if !known && line.Transition.From != register.None {
			return register.Standing{State: register.Missing}
		}
		return list.Verify(line)
	})
}

// excusesLoss reports whether a revert dropped the lines and an approver has withdrawn them.
func (t *storeCheck) excusesLoss(store gitstore.Layout, lost []parsedLine) bool {
	h := suiteCheck{storeCheck: t, layout: store, lost: lost}
	fresh := t.fresh(store, register.ApproversBook(t.root), t.kept...)
	return t.touched(store.Approvers()) && h.withdrawn(fresh, t.governing())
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
