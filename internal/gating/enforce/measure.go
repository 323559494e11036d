package enforce

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// measure compares a run of the change's inputs with the baseline in force.
func (e *examination) measure(ctx context.Context) error {
	if only, err := e.onlyElects(); only || err != nil {
		e.suite.conclude(OnlyElects, "only elected cases were added, so no run is needed",
			"a promotion is owed: they gate nothing until you type "+e.suite.command("check")+", then "+e.suite.command("promote")+" and commit")
		return err
	}
	inputs, baseline, err := e.inputsAndBaseline()
	if err != nil {
		return err
	}
	run, err := e.matchingRun(inputs.Digest(), baseline)
	if err == nil && (run == nil || e.worthRepeating(run, baseline)) {
		run, err = e.newRun(ctx, inputs, baseline)
	}
	if err != nil || run == nil {
		return err
	}
	return e.compare(run, baseline)
}

// measureForFree judges a suite that a pull request leaves alone, if a run of
// its inputs is stored. A run says nothing of a baseline that the branch lacks.
func (e *examination) measureForFree() error {
	if e.Occasion != PullRequest || e.tree == nil || !e.trustsRuns() {
		return nil
	}
	judged, _ := e.inForce.Lookup(e.suite.Baseline())
	if own, _ := e.Files.Lookup(e.suite.Baseline()); own.Blob != judged.Blob {
		return nil
	}
	if stored, _ := e.repo.Worktree().IsDir(e.suite.Runs()); !stored {
		return nil
	}
	inputs, baseline, err := e.inputsAndBaseline()
	if err != nil {
		return err
	}
	run, err := e.matchingRun(inputs.Digest(), baseline)
	if err != nil || run == nil || run == baseline {
		return err
	}
	e.suite.Flags = e.flags()
	return e.compare(run, baseline)
}

func (e *examination) inputsAndBaseline() (inputs gitstore.Inputs, baseline *record.Run, err error) {
	err = parallel.All(
		func() (err error) { inputs, err = e.tree.Inputs(); return err },
		func() (err error) { baseline, err = e.judge.BaselineIn(e.inForce, e.suite.Layout); return err },
	)
	return inputs, baseline, err
}

func (e *examination) compare(run, baseline *record.Run) (err error) {
	s := e.suite
	if s.Comparison, err = gate.Compare(run, baseline); err != nil {
		return err
	}
	e.tree.NoteUnnamed(s.Comparison, e.namedBefore()...)
	s.State, s.Place = Compared, e.tree.Places()
	if s.Exit() != gate.Fine {
		s.Changed, s.Advice = e.changedInputs(), e.otherRemedy()
		s.Resumable = e.Occasion != PullRequest && e.resumable(run)
	}
	return nil
}

// namedBefore lists what the command named before a change that no promotion
// approves. A baseline does not know of a file that was renamed since.
func (e *examination) namedBefore() []string {
	first := e.Parents[0]
	inherits := func(parent Parent) bool { return !parent.changes(e.suite.Path) && parent.Gated }
	if e.approved() || !first.changes(e.suite.Path) || slices.ContainsFunc(e.Parents, inherits) {
		return nil
	}
	if before := e.treeAt(first, e.tree); before != nil {
		return before.Named()
	}
	return nil
}

func (e *examination) resumable(run *record.Run) bool {
	store, err := gitstore.Open(e.repo.Top(), e.suite.Layout)
	return err == nil && store.Resumable(run.Key())
}

// worthRepeating reports whether a run, made beside another baseline, lacks the
// extra samples that this one calls for, and whether a new one may be made.
func (e *examination) worthRepeating(run, baseline *record.Run) bool {
	if run.FalseAlarmRate() == 0 || !e.maySpend() || e.resumable(run) {
		return false
	}
	result, err := gate.Compare(run, baseline)
	return err == nil && result.Counts.Undersampled > 0 && result.Exit() != gate.Worse
}

// maySpend holds a hook to spending only when the suite asks for it, and not on a change that is blocked anyway.
func (e *examination) maySpend() bool {
	return e.run != nil && (e.Occasion == PullRequest || e.tree.Suite.Gate.Hook == suite.HookRun && e.result.StoreExit() == gate.Fine)
}

// trustsRuns is false where git tracks a private file: it could pass for a run, or for what lists the runs.
func (e *examination) trustsRuns() bool {
	store := strings.ToLower(path.Join(e.suite.Root, gitstore.Folder, e.suite.Tenant)) + "/"
	return !slices.ContainsFunc(e.tracked.private, func(file string) bool { return strings.HasPrefix(strings.ToLower(file), store) })
}

// matchingRun gives the newest whole run with the inputs, or nil. A baseline made from them is such a run.
func (e *examination) matchingRun(digest string, baseline *record.Run) (*record.Run, error) {
	var own *record.Run
	if baseline.InputsDigest() == digest {
		own = baseline
	}
	if !e.trustsRuns() {
		return own, nil
	}
	store, err := gitstore.Open(e.repo.Top(), e.suite.Layout)
	if err != nil {
		return nil, err
	}
	listing, err := store.List()
	if err != nil {
		return nil, err
	}
	match, err := listing.Matching(digest)
	if err != nil || match == nil {
		return own, err
	}
	if approved := gitstore.Summarize(baseline); own != nil && !match.Time().After(approved.Time()) {
		return own, nil
	}
	return store.ReadRun(match.Key)
}

// newRun runs the suite, or concludes why it must not be run and gives nil.
func (e *examination) newRun(ctx context.Context, inputs gitstore.Inputs, baseline *record.Run) (*record.Run, error) {
	s := e.suite
	if !e.trustsRuns() {
		s.conclude(NoRun, "no stored run is used while git tracks a private file of its store",
			"untrack it with `git rm --cached "+project.Arguments(e.tracked.private[0])+"`")
		return nil, nil
	}
	p, err := project.In(e.repo, s.Root, s.Path)
	unlike := []string{s.Path}
	if err == nil {
		unlike, err = e.unlikeWorkingTree(p, inputs)
	}
	if !e.maySpend() || len(unlike) > 0 {
		e.concludeNoRun(unlike, err)
		return nil, nil
	}
	run, err := e.run(p, baseline, s.Flags)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		s.conclude(NoRun, "the suite could not be run")
		s.Details = strings.Split(err.Error(), "\n")
	case run.InputsDigest() != inputs.Digest():
		s.conclude(NoRun, "its inputs changed while it ran, so the run says nothing of "+e.subject(),
			"have git ignore the files that a run writes, or leave them out of watch")
	default:
		return run, nil
	}
	return nil, nil
}

// unlikeWorkingTree lists the files that keep a run of the working tree from having the inputs.
func (e *examination) unlikeWorkingTree(p *project.Project, inputs gitstore.Inputs) ([]string, error) {
	tree, err := p.Tree()
	if err != nil {
		return []string{e.suite.Path}, err
	}
	working, err := tree.Inputs()
	if err != nil {
		return []string{e.suite.Path}, err
	}
	return inputs.Changed(working), nil
}

// concludeNoRun says how to get a run. cause, unless nil, is why the working tree's suite cannot be read.
func (e *examination) concludeNoRun(unlike []string, cause error) {
	s, plan := e.suite, runner.Calls(e.tree.Suite)
	s.Changed = e.changedInputs()
	s.conclude(NoRun, "no run was made with the inputs of "+e.subject())
	if cause != nil {
		s.Details = strings.Split("in the working tree: "+cause.Error(), "\n")
	}
	if len(unlike) > 0 {
		s.Advice = append(s.Advice, fmt.Sprintf("a run reads the working tree, which differs from %s in %s: %s", e.subject(), words.Some(unlike), [...]string{
			Commit:      "first stage that too, or set it aside with `git stash push --keep-index --include-untracked`",
			Push:        "first check that commit out, and set other work aside with `git stash push --include-untracked`",
			PullRequest: "first commit that, or set it aside with `git stash push --include-untracked`",
		}[e.Occasion]))
		s.Advice = append(s.Advice, e.repo.Hindrances(unlike, project.Arguments)...)
	}
	s.Advice = append(s.Advice, fmt.Sprintf("type %s, which makes %s and %s, then try again",
		s.command("check"), words.Count(plan.TargetCalls, "target call"), words.Count(plan.JudgeCalls, "judge call")))
	if hint := e.tree.WatchHint(slices.Concat(s.Changed, unlike)); hint != "" {
		s.Advice = append(s.Advice, hint)
	}
}

// changedInputs lists the inputs that the change touches.
func (e *examination) changedInputs() []string {
	return slices.DeleteFunc(slices.Clone(e.Parents[0].Changed), func(file string) bool {
		return !e.tree.Touches([]string{file}) && !e.wasWatched(file)
	})
}

// otherRemedy gives advice where a new promotion is not the way on.
func (e *examination) otherRemedy() []string {
	file := e.suite.Baseline()
	judged, _ := e.inForce.Lookup(file)
	switch {
	case e.change.Kind.Fault():
		return []string{"it was judged against the baseline from before this change; " + e.change.Remedy}
	case e.Occasion == PullRequest && !e.approved():
		if atFork, _ := e.repo.At(e.Parents[0].Commit).Lookup(file); atFork.Blob != judged.Blob {
			return []string{"the base has had another baseline since the branch left it: " + catchUp}
		}
	case e.Occasion == Commit:
		if working, err := e.repo.Worktree().Lookup(file); err == nil && working.Blob != judged.Blob {
			return []string{"the working tree has a baseline that is not staged: to commit it too, type `git add " + project.Arguments(file, e.suite.Register()) + "`"}
		}
	}
	return nil
}
