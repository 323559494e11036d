package check

import (
	"fmt"
	"slices"
)

// toolDemands is what a check asks of the tool calls, as far as another check can contradict it.
type toolDemands struct {
	involves []string
	forbids  string
	// order is the first and the then of a before.
	order [2]string
	// mostCalls is zero when there is no limit.
	fewestCalls, mostCalls int
}

// Conflicts describes each pair of rules that contradict each other.
func Conflicts(rules []*Rule) []string {
	var conflicts []string
	for i, one := range rules {
		a := &one.demands
		if a.forbids == "" && a.order[0] == "" && a.mostCalls == 0 {
			continue
		}
		for j, other := range rules {
			if one.hasTurn && one.scope != other.scope { // what one turn forbids, another may need
				continue
			}
			var cause string
			switch b := &other.demands; {
			case a.forbids != "" && slices.Contains(b.involves, a.forbids):
				cause = fmt.Sprintf("the first forbids the tool %q, which the second is about", a.forbids)
			case i < j && a.order[0] != "" && a.order == [2]string{b.order[1], b.order[0]}:
				cause = fmt.Sprintf("they put %q and %q in opposite orders", a.order[0], a.order[1])
			case a.mostCalls > 0 && a.mostCalls < b.fewestCalls:
				cause = fmt.Sprintf("the second needs %d tool calls, and the first allows %d",
					b.fewestCalls, a.mostCalls)
			default:
				continue
			}
			pair := fmt.Sprintf("the checks %q and %q", one.Name, other.Name)
			conflicts = append(conflicts, pair+" contradict each other: "+cause)
		}
	}
	return conflicts
}
