package enforce

import (
	"context"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// blockers is what stops a change whatever a new run would score.
type blockers struct {
	// store says that there is a fault outside the suites, and behind that some suite is Behind.
	store, behind bool
}

// checkSuite gives the outcome of a plan. It is the only step that may call a target.
func (c *change) checkSuite(ctx context.Context, p plan, blocked blockers) (*Outcome, error) {
	if p.is(Unaffected) && p.tree != nil && c.trigger.wholeTree {
		return c.checkUnaffected(p)
	}
	if p.settled != nil {
		return p.settled, nil
	}
	if only, err := c.onlyElects(p); only || err != nil {
		scope := c.scopeOf(p.baseline.layout, p.path)
		return outcome(OnlyElects, "only elected cases were added, so no run is needed",
			"new cases are not gated until you promote: "+checkAndPromote(scope)), err
	}
	return c.measure(ctx, p, blocked)
}

// measure compares the runs of the change's inputs with the baseline in force, and makes one if it must and may.
func (c *change) measure(ctx context.Context, p plan, blocked blockers) (*Outcome, error) {
	inputs, inForce, err := c.inputsAndBaseline(p)
	if err != nil {
		return nil, err
	}
	runs, err := c.tallyStoredRuns(p, inputs, inForce)
	if err != nil {
		return nil, err
	}
	maySpend := c.maySpend(p, blocked)
	if runs.newest == nil && blocked.behind {
		return outcome(NoRun, "it was not run, since HEAD is behind its base in another suite", catchUp), nil
	}
	if runs.newest == nil || maySpend && c.worthRepeating(p, runs) {
		run, failure := c.newRun(p, inputs, inForce, maySpend)
		if ctx.Err() != nil || failure != nil {
			return failure, ctx.Err()
		}
		result, err := gate.Compare(run, inForce)
		if err != nil {
			return nil, err
		}
		runs = runs.with(result)
	}
	return c.keepingGains(p, c.compared(p, runs)), nil
}

// checkUnaffected compares a suite that the change leaves alone, if a run of
// its inputs is stored. A run says nothing of a baseline that the change lacks.
func (c *change) checkUnaffected(p plan) (*Outcome, error) {
	if uncommitted := c.onlyUncommitted(p); uncommitted != nil {
		return uncommitted, nil
	}
	layout := p.baseline.layout
	hasRuns, _ := c.repo.Worktree().IsDir(layout.Runs())
	if !hasRuns || !sameFile(c.files, p.baseline.side, layout.Baseline()) {
		return p.settled, nil
	}
	inputs, inForce, err := c.inputsAndBaseline(p)
	if err != nil {
		return nil, err
	}
	runs, err := c.tallyStoredRuns(p, inputs, inForce)
	if err != nil || runs.newest == nil || runs.newest.Run == inForce {
		return p.settled, err
	}
	return c.compared(p, runs), nil
}

// onlyUncommitted stops a check of a HEAD that adds nothing, while the working tree changes the suite's
// inputs. That work is all that the user can have meant, and a pass would say nothing of it.
func (c *change) onlyUncommitted(p plan) *Outcome {
	if len(c.changed()) > 0 {
		return nil
	}
	committed, errCommitted := p.tree.Inputs()
	_, working, errWorking := c.openWorkingTree(p)
	unlike := committed.Changed(working)
	if errCommitted != nil || errWorking != nil {
		unlike = []string{p.path}
	}
	if len(unlike) == 0 {
		return nil
	}
	scope := c.scopeOf(p.baseline.layout, p.path)
	o := outcome(NoRun, "its inputs changed only in the working tree, and a pull request holds only commits",
		scope.Sprintf("commit the change first; or, to check it as it is, type %s", remedy.Check))
	o.Changed = unlike
	return o
}

func (c *change) inputsAndBaseline(p plan) (inputs gitstore.Inputs, inForce *record.Run, err error) {
	err = parallel.All(
		func() (err error) { inputs, err = p.tree.Inputs(); return err },
		func() (err error) {
			inForce, err = c.verifier.BaselineIn(p.baseline.side, p.baseline.layout)
			return err
		},
	)
	return inputs, inForce, err
}

// compared is the outcome of a tally that holds a run.
func (c *change) compared(p plan, runs tally) *Outcome {
	result := runs.deciding()
	o := &Outcome{State: Compared, Comparison: result, WorseRuns: runs.worse, FineRuns: len(runs.fine)}
	o.Unchecked = result.Run == result.Baseline && c.isClaim(p.baseline)
	if o.Exit() == gate.Fine {
		return o
	}
	o.Changed, o.Advice = c.changedInputs(p), c.otherRemedy(p, runs)
	o.Resumable = c.trigger.local && c.resumable(p, result.Run)
	return o
}

// keepingGains stops a change that passes, but whose gains a later one could undo unseen.
func (c *change) keepingGains(p plan, o *Outcome) *Outcome {
	if !c.trigger.keepsGains || o.Exit() != gate.Fine || o.Comparison.Baseline.Provenance.NoRatchet {
		return o
	}
	gains := o.Comparison.Gains()
	if len(gains) == 0 {
		return o
	}
	stopped := *o
	stopped.State, stopped.Gains = Unpromoted, gains
	stopped.Sentence = "no baseline protects " + words.Count(len(gains), "new or fixed score") +
		", so a later change could undo that unseen"
	stopped.Advice = []string{"to keep the gains, " + checkAndPromote(c.scopeOf(p.baseline.layout, p.path))}
	return &stopped
}

func (c *change) resumable(p plan, run *record.Run) bool {
	store, err := gitstore.Open(c.repo.Top(), p.baseline.layout)
	return err == nil && store.Resumable(run.Key())
}

// worthRepeating reports whether the deciding run lacks answers that the runner can add from
// its journal, or, made beside another baseline, the samples that this one calls for.
func (c *change) worthRepeating(p plan, runs tally) bool {
	result := runs.deciding()
	if result.Exit() == gate.Fine {
		return c.trigger.keepsGains && !result.Run.Provenance.NoRatchet && result.FixesToProve()
	}
	return result.Exit() == gate.Unjudged && (result.Counts.Undersampled > 0 || c.resumable(p, result.Run))
}

// maySpend holds a hook to spending only when the suite asks for it, and not on a change that is blocked anyway.
func (c *change) maySpend(p plan, blocked blockers) bool {
	if c.run == nil || blocked.behind {
		return false
	}
	return c.trigger.alwaysRuns || p.tree.Suite.Gate.Hook == suite.HookRun && !blocked.store
}

// newRun runs the suite, or gives the outcome of having no run.
func (c *change) newRun(p plan, inputs gitstore.Inputs, inForce *record.Run, maySpend bool) (*record.Run, *Outcome) {
	layout := p.baseline.layout
	if !c.trustsRuns(layout) {
		return nil, outcome(NoRun, "no stored run is used while git tracks a private file of its store",
			"untrack it with `git rm --cached "+words.ShellPaths(c.tracked.private[0])+"`")
	}
	working, workingInputs, err := c.openWorkingTree(p)
	if err != nil {
		failure := c.noRun(p, []string{p.path})
		failure.Details = strings.Split("in the working tree: "+err.Error(), "\n")
		return nil, failure
	}
	if unlike := inputs.Changed(workingInputs); len(unlike) > 0 || !maySpend {
		return nil, c.noRun(p, unlike)
	}
	run, err := c.run(working, inForce)
	if err != nil {
		failure := outcome(NoRun, "the suite could not be run")
		failure.Details = strings.Split(err.Error(), "\n")
		return nil, failure
	}
	if run.InputsDigest() != inputs.Digest() {
		return nil, outcome(NoRun, "its inputs changed while it ran, so the run says nothing of "+c.trigger.subject,
			"have git ignore the files that a run writes, or leave them out of watch")
	}
	return run, nil
}

// openWorkingTree gives the suite that a run would read, with its inputs.
func (c *change) openWorkingTree(p plan) (*project.Project, gitstore.Inputs, error) {
	working, err := project.In(c.repo, p.baseline.layout.Root, p.path)
	if err != nil {
		return nil, nil, err
	}
	tree, err := working.Tree()
	if err != nil {
		return nil, nil, err
	}
	inputs, err := tree.Inputs()
	return working, inputs, err
}
