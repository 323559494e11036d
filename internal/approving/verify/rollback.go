package verify

import (
	"slices"

	"github.com/digline/digline-go/register"
)

// wasApproved reports whether the content was an approved baseline. The Python
// digline's last one counts too, though no line leads to it.
func (h *suiteCheck) wasApproved(digest string) bool {
	return slices.ContainsFunc(h.known, func(line *register.Entry) bool {
		return line.Transition.To == digest || line.Transition.From == digest && !h.content(h.new, h.layout).provenance
	})
}

func (h *suiteCheck) lostTransitions() []*register.Entry {
	var lines []*register.Entry
	for _, line := range h.lost {
		if line.entry.Transition != nil {
			lines = append(lines, line.entry)
		}
	}
	return lines
}

func (h *suiteCheck) undoneByDropping(from, to string) bool {
	return shortestPath(h.lostTransitions(), to, from) != nil
}

// chainAfterRollback finds promotions that start from an earlier baseline, as
// when a commit is amended or a revert is squashed with what came after it.
func (h *suiteCheck) chainAfterRollback(fresh []*register.Entry, whole register.Transition, approvers *register.Approvers) []Approval {
	for _, first := range fresh {
		start := first.Transition.From
		// Without this, the loser of two rival promotions could overwrite the winner.
		sawCurrent := slices.ContainsFunc(h.known, func(line *register.Entry) bool {
			return line.ID() == first.Follows && line.Transition.To == whole.From
		})
		wasInForce := slices.ContainsFunc(h.known, func(line *register.Entry) bool { return line.Transition.From == start })
		if sawCurrent && wasInForce || h.undoneByDropping(whole.From, start) {
			if chain := findChain(fresh, start, whole.To, approvers.Verify); chain != nil {
				return chain
			}
		}
	}
	return nil
}

// withdrawn reports whether an approver, where one is needed, has signed away
// every dropped transition. Otherwise anyone could bring a dropped line back.
func (h *suiteCheck) withdrawn(fresh []*register.Entry, approvers *register.Approvers) bool {
	return approvers == nil || !slices.ContainsFunc(h.lostTransitions(), func(lost *register.Entry) bool {
		return !slices.ContainsFunc(fresh, func(line *register.Entry) bool {
			return slices.Contains(line.Withdraws, lost.ID()) && approvers.Verify(line).Counts()
		})
	})
}

// wronglyDropped gives a lost line that no rollback excuses. A rollback may
// drop transitions, but none of those behind the baseline it returns to.
func (h *suiteCheck) wronglyDropped(change *Change) *parsedLine {
	if len(h.lost) == 0 {
		return nil
	}
	start := change.Transition.To
	for _, approval := range slices.Backward(change.Approvals) {
		if approval.Line.Act == register.Promotion {
			start = approval.Line.Transition.From
		}
	}
	// Having no baseline is not an approved one: only a first promotion can be amended away.
	if change.Kind == Promoted && start == register.None && len(h.lost) > 1 {
		return &h.lost[0]
	}
	undoes := change.Undoes || change.Kind == Removed || change.Kind == Retired
	// A revert of a rollback brings back the promotion and drops the rollback's line.
	redoes := change.Kind == Promoted
	behind := lineage(h.known, start)
	for i, line := range h.lost {
		entry := line.entry
		if entry.Transition == nil {
			return &h.lost[i]
		}
		_, needed := behind[entry.Transition.To]
		needed = needed && entry.Act == register.Promotion
		if needed || !undoes && (!redoes || entry.Act != register.Rollback || h.governing() != nil) {
			return &h.lost[i]
		}
	}
	return nil
}
