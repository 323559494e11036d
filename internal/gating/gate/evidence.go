package gate

import (
	"maps"
	"slices"
)

// EvidenceChange is a unit whose text Changed, or that a judge of some case now
// reads (Added) or no longer does (Removed). A side that did not read it is empty.
type EvidenceChange struct {
	ID            string
	Change        Change
	Before, After string
}

// compareEvidence finds the units in use that differ. Each is a change of grader.
func (r *Result) compareEvidence() {
	if !r.bothHaveProvenance() {
		return
	}
	before, after := r.Baseline.Provenance.Evidence, r.Run.Provenance.Evidence
	if len(before)+len(after) == 0 {
		return
	}
	gained, lost := map[string]*Row{}, map[string]*Row{}
	for i := range r.Rows {
		row := &r.Rows[i]
		if row.Before == nil || row.After == nil {
			continue
		}
		was, wasRecorded := row.Before.Evidence()
		now, nowRecorded := row.After.Evidence()
		if wasRecorded && nowRecorded {
			noteExtra(gained, row, now, was)
			noteExtra(lost, row, was, now)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if now, inBoth := after[id]; inBoth && now.SHA != before[id].SHA {
			r.Evidence = append(r.Evidence, EvidenceChange{id, Changed, textOf(before[id]), textOf(now)})
			r.weaken(GraderChanged, id, "the evidence unit %s changed", id)
			delete(gained, id)
			delete(lost, id)
		}
	}
	for _, id := range sortedKeys(gained, lost) {
		if row := lost[id]; row != nil {
			r.Evidence = append(r.Evidence, EvidenceChange{ID: id, Change: Removed, Before: textOf(before[id])})
			r.weaken(GraderChanged, id, "the judge of %s no longer reads the evidence unit %s, as in case %s",
				row.After.Assertion, id, row.CaseID)
		}
		if row := gained[id]; row != nil {
			r.Evidence = append(r.Evidence, EvidenceChange{ID: id, Change: Added, After: textOf(after[id])})
			r.weaken(GraderChanged, id, "the judge of %s now reads the evidence unit %s, as in case %s",
				row.After.Assertion, id, row.CaseID)
		}
	}
}

// noteExtra keeps the first row in which each id is on one side only.
func noteExtra(rows map[string]*Row, row *Row, side, other []string) {
	for _, id := range side {
		if rows[id] == nil && !slices.Contains(other, id) {
			rows[id] = row
		}
	}
}
