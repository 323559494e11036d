package enforce

import (
	"fmt"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/owner/projection"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// checkProjection settles a suite that a data owner keeps. Nothing can be run
// here and no inputs tie a projection to the files, so what was imported can
// fail a change, but never vouches for one.
func (c *change) checkProjection(b baseline) (*Outcome, error) {
	sentence := "its data owner keeps it, so no run of " + c.trigger.subject + " was checked"
	if !approved(b.approval) && !c.trigger.wholeTree {
		return outcome(Unaffected, sentence), nil
	}
	if b.approval.Kind.Fault() {
		return outcome(NoSuiteFile, sentence), nil
	}
	inForce, err := c.verifier.BaselineIn(b.side, b.layout)
	if err != nil {
		return nil, err
	}
	if approved(b.approval) {
		if failure, err := refuseProjection(b.layout, inForce); failure != nil || err != nil {
			return failure, err
		}
	}
	if !c.trigger.wholeTree {
		return outcome(NoSuiteFile, sentence), nil
	}
	imported, err := c.importedRun(b.layout, inForce)
	if err != nil {
		return nil, err
	}
	if imported != nil {
		if failure, err := failureOf(imported, inForce); failure != nil || err != nil {
			return failure, err
		}
		sentence += "; the imported run " + imported.Key() + ", which may be of other files, passes"
	}
	notice, err := c.ungatedElections(b.layout, inForce)
	switch {
	case notice == "":
		return outcome(NoSuiteFile, sentence), err
	case approved(b.approval):
		return outcome(NoSuiteFile, sentence, notice), nil
	}
	return outcome(NoSuiteFile, sentence+"; "+notice), nil
}

var importFile = remedy.Import.With("FILE")

// refuseProjection holds a new baseline to what its owner's promotion and export would have required.
func refuseProjection(layout gitstore.Layout, inForce *record.Run) (*Outcome, error) {
	// The cause is left out, since it may quote the text.
	if textFree := projection.Verify(inForce) == nil; !textFree {
		advice := fmt.Sprintf("restore %s, then type %s", layout.Baseline(), importFile)
		return outcome(Unloadable, "its projection is not text-free", advice), nil
	}
	return failureOf(inForce, inForce)
}

// importedRun is the run that compare would take, or nil.
func (c *change) importedRun(layout gitstore.Layout, inForce *record.Run) (*record.Run, error) {
	if !c.trustsRuns(layout) {
		return nil, nil
	}
	store, err := gitstore.Open(c.repo.Top(), layout)
	if err != nil {
		return nil, err
	}
	return project.ImportedSince(store, inForce)
}

// failureOf is the outcome of an imported run, or nil when it passes.
func failureOf(run, inForce *record.Run) (*Outcome, error) {
	result, err := gate.Compare(run, inForce)
	if err != nil || result.Exit() == gate.Fine {
		return nil, err
	}
	advice := fmt.Sprintf("this is the newest run that was imported here: "+
		"ask the data owner for a newer one, or for a baseline that accepts it, and type %s", importFile)
	return &Outcome{State: Compared, Comparison: result, Advice: []string{advice}}, nil
}

// ungatedElections mentions only the change's own: no baseline will ever hold an old one whose token was erased.
func (c *change) ungatedElections(layout gitstore.Layout, inForce *record.Run) (notice string, err error) {
	added, err := capture.Added(layout, c.files, c.before())
	ungated := capture.NotIn(inForce, added)
	if len(ungated) == 0 {
		return "", err
	}
	return "the baseline lacks " + words.Count(len(ungated), "elected case") +
		": new cases are not gated until the data owner exports one that holds them", nil
}
