package verify

import (
	"slices"

	"github.com/digline/digline-go/register"
)

// wasApproved reports whether the content was an approved baseline. The Python
// digline's last one counts too, though no line leads to it.
func (c *suiteCheck) wasApproved(digest string) bool {
	return slices.ContainsFunc(c.known, func(line *register.Entry) bool {
		return line.Transition.To == digest || line.Transition.From == digest && !c.baseline(c.new).provenance
	})
}

func (c *suiteCheck) lostTransitions() []*register.Entry {
	var lines []*register.Entry
	for _, line := range c.lost {
		if line.entry.Transition != nil {
			lines = append(lines, line.entry)
		}
	}
	return lines
}

func (c *suiteCheck) undoneByDropping(from, to string) bool {
	return shortestPath(c.lostTransitions(), to, from) != nil
}

// chainAfterRollback finds promotions that start from an earlier baseline, as
// when a commit is amended or a revert is squashed with what came after it.
func (c *suiteCheck) chainAfterRollback(
	fresh []*register.Entry, whole register.Transition, approvers *register.Approvers,
) []Approval {
	for _, first := range fresh {
		start := first.Transition.From
		// Without this, the loser of two rival promotions could overwrite the winner.
		sawCurrent := slices.ContainsFunc(c.known, func(line *register.Entry) bool {
			return line.ID() == first.Follows && line.Transition.To == whole.From
		})
		wasInForce := slices.ContainsFunc(c.known, func(line *register.Entry) bool {
			return line.Transition.From == start
		})
		if sawCurrent && wasInForce || c.undoneByDropping(whole.From, start) {
			if chain := findChain(fresh, start, whole.To, approvers.Verify); chain != nil {
				return chain
			}
		}
	}
	return nil
}

// withdrawn reports whether an approver, where one is needed, has signed away
// every dropped transition. Otherwise anyone could bring a dropped line back.
func (c *suiteCheck) withdrawn(fresh []*register.Entry, approvers *register.Approvers) bool {
	return approvers == nil || !slices.ContainsFunc(c.lostTransitions(), func(lost *register.Entry) bool {
		return !slices.ContainsFunc(fresh, func(line *register.Entry) bool {
			return slices.Contains(line.Withdraws, lost.ID()) && approvers.Verify(line).Counts()
		})
	})
}

// wronglyDropped gives a lost line that no rollback excuses. A rollback may
// drop transitions, but none of those behind the baseline it returns to.
func (c *suiteCheck) wronglyDropped(change *Change) *parsedLine {
	if len(c.lost) == 0 {
		return nil
	}
	start := change.Transition.To
	for _, approval := range slices.Backward(change.Approvals) {
		if approval.Line.Act == register.Promotion {
			start = approval.Line.Transition.From
		}
	}
	// Having no baseline is not an approved one: only a first promotion can be amended away.
	if change.Kind == Promoted && start == register.None && len(c.lost) > 1 {
		return &c.lost[0]
	}
	undoes := change.Undoes || change.Kind == Removed || change.Kind == Retired
	// A revert of a rollback brings back the promotion and drops the rollback's line.
	redoes := change.Kind == Promoted
	behind := lineage(c.known, start)
	for i, line := range c.lost {
		entry := line.entry
		if entry.Transition == nil {
			return &c.lost[i]
		}
		_, needed := behind[entry.Transition.To]
		needed = needed && entry.Act == register.Promotion
		if needed || !undoes && (!redoes || entry.Act != register.Rollback || c.governing() != nil) {
			return &c.lost[i]
		}
	}
	return nil
}
