package enforce

import (
	"fmt"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/owner/projection"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// judgeProjection settles a suite that a data owner keeps. Nothing can be run
// here and no inputs tie a projection to the files, so what was imported can
// fail a change, but never vouches for one.
func (e *examination) judgeProjection() error {
	s := e.suite
	s.conclude(NoSuiteFile, "its data owner keeps it, so no run of "+e.subject()+" was judged")
	switch {
	case !e.approved() && e.Occasion != PullRequest:
		s.State = Unaffected // a hook has nothing to say
		return nil
	case e.change.Kind.Fault():
		return nil
	}
	baseline, err := e.judge.BaselineIn(e.inForce, s.Layout)
	if err == nil && e.approved() {
		err = e.admitProjection(baseline)
	}
	if err != nil || s.Exit() != gate.Fine || e.Occasion != PullRequest {
		return err
	}
	if err := e.judgeImportedRun(baseline); err != nil || s.Exit() != gate.Fine {
		return err
	}
	return e.mentionOwed(baseline)
}

// admitProjection holds a new baseline to what its owner's promotion and export would have required.
func (e *examination) admitProjection(baseline *record.Run) error {
	before, err := e.judge.BaselineIn(e.trusted[e.change.Parent], e.suite.Layout)
	if err != nil {
		return err
	}
	// Calling a baseline projected must not be a way to stop running its suite.
	if _, err := gate.Compare(baseline, before); err != nil {
		return err
	}
	if err := projection.Verify(baseline); err != nil {
		e.suite.conclude(Unloadable, "its projection is not text-free", "restore "+e.suite.Baseline()+", then type `digline import FILE`")
		return nil //nolint:nilerr // the verdict is the answer, and the cause may quote the text
	}
	return e.failOn(baseline, baseline)
}

// judgeImportedRun judges the run that compare would take.
func (e *examination) judgeImportedRun(baseline *record.Run) error {
	if !e.trustsRuns() {
		return nil
	}
	store, err := gitstore.Open(e.repo.Top(), e.suite.Layout)
	if err != nil {
		return err
	}
	run, err := project.ImportedSince(store, baseline)
	if err != nil || run == nil {
		return err
	}
	e.suite.Sentence += "; the imported run " + run.Key() + ", which may be of other files, passes"
	return e.failOn(run, baseline)
}

// failOn makes a comparison the suite's answer, unless it passes.
func (e *examination) failOn(run, baseline *record.Run) error {
	result, err := gate.Compare(run, baseline)
	if err == nil && result.Exit() != gate.Fine {
		e.suite.State, e.suite.Comparison = Compared, result
		e.suite.Advice = []string{"this is the newest run that was imported here: ask the data owner for a newer one, or for a baseline that accepts it, and type `digline import FILE`"}
	}
	return err
}

// mentionOwed counts only the change's own elections: no baseline will ever hold an old one whose token was erased.
func (e *examination) mentionOwed(baseline *record.Run) error {
	added, err := capture.Added(e.suite.Layout, e.Files, e.repo.At(e.Parents[0].Commit))
	owed := capture.NotIn(baseline, added)
	if len(owed) == 0 {
		return err
	}
	notice := fmt.Sprintf("a promotion is owed for %s: new cases gate nothing until the data owner exports a baseline that holds them", words.Count(len(owed), "elected case"))
	if e.approved() {
		e.suite.Advice = append(e.suite.Advice, notice)
	} else {
		e.suite.Sentence += "; " + notice
	}
	return nil
}
