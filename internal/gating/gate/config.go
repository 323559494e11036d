package gate

import (
	"slices"

	"github.com/digline/digline-go/record"
)

// ConfigChange is one setting of the target or the judges on both sides.
type ConfigChange struct {
	Field  string
	Change Change
	// Before and After are scalars, and nil when absent or withheld.
	Before, After any
	Withheld      bool
}

// AnyDiffers reports whether one of the settings differs.
func AnyDiffers(changes []ConfigChange) bool {
	return slices.ContainsFunc(changes, func(c ConfigChange) bool { return c.Change.Differs() })
}

// neverShown are settings that can name a private host or deployment.
var neverShown = []string{"base_url", "fingerprint"}

func compareValues(before, after *record.Config) []ConfigChange {
	unrecorded := !before.Recorded() || !after.Recorded()
	var changes []ConfigChange
	for _, field := range union(sortedKeys(before.Values, after.Values), before.Withheld, after.Withheld) {
		was, inBefore := before.Values[field]
		now, inAfter := after.Values[field]
		change := ConfigChange{Field: field}
		change.Withheld = slices.Contains(neverShown, field) ||
			slices.Contains(before.Withheld, field) || slices.Contains(after.Withheld, field)
		// Nobody sets the model that answered: a side without it has not recorded it.
		unreported := field == record.ResolvedModel && inBefore != inAfter
		change.Change = changeOf(inBefore, inAfter, unrecorded || unreported || change.Withheld, equalScalars(was, now))
		if !change.Withheld {
			change.Before, change.After = was, now
		}
		changes = append(changes, change)
	}
	return changes
}

func equalScalars(a, b any) bool {
	x, aIsNumber := record.Number(a)
	y, bIsNumber := record.Number(b)
	return aIsNumber && bIsNumber && x == y || record.Compact(a) == record.Compact(b)
}

func compareJudges(before, after *record.Config) []ConfigChange {
	unrecorded := !before.Recorded() || !after.Recorded()
	var changes []ConfigChange
	for _, judge := range union(before.Identities, after.Identities) {
		change := ConfigChange{Field: "judge"}
		if slices.Contains(before.Identities, judge) {
			change.Before = judge
		}
		if slices.Contains(after.Identities, judge) {
			change.After = judge
		}
		change.Change = changeOf(change.Before != nil, change.After != nil, unrecorded, true)
		changes = append(changes, change)
	}
	// Settings describe a judge only where there is just one.
	if len(before.Identities) > 1 || len(after.Identities) > 1 {
		return changes
	}
	return append(changes, compareValues(before, after)...)
}
