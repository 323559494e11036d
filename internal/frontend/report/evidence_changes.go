package report

import (
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
)

func (c *Comparison) evidence() []Item {
	notes := map[gate.Change]string{gate.Added: " (now read)", gate.Removed: " (no longer read)"}
	return itemsOf(c.Evidence, func(unit gate.EvidenceChange) Item {
		return Item{Text: unit.ID + notes[unit.Change], Diff: textdiff.Lines(unit.Before, unit.After, 2)}
	})
}
