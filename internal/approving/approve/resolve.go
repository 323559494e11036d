package approve

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

// ResolveRequest asks for a conflict between two promotions to be settled.
type ResolveRequest struct {
	// Accept approves the run that an earlier call showed, whatever it gives up.
	Accept bool
	// AcceptingPins names exactly the pinned files that are as neither side approved them.
	AcceptingPins []string
	// Options is how to run the merged files, and Measure runs them.
	Options runner.Options
	Measure func(*project.Project, runner.Options) (*runner.Result, error)
	// Joined is told of each case file to which both sides had added, once it holds both additions.
	Joined func(file string)
}

// Resolution is what came of setting the merged files against both sides.
type Resolution struct {
	// Sides holds ours, then theirs. It is empty when the conflict was settled before.
	Sides []*Side
	// Promotion is nil when nothing was approved. Approval is then the command that would do so.
	Promotion *Promotion
	Approval  remedy.Command
}

// Exit is the gate's answer, unless the run was approved.
func (r *Resolution) Exit() gate.Exit {
	if r.Promotion != nil {
		return gate.Fine
	}
	return r.Sides[0].Exit.Or(r.Sides[1].Exit)
}

// Resolve runs the merged files, with both sides' recordings, and promotes the run if it is no worse than either.
func Resolve(ctx context.Context, p *project.Project, req ResolveRequest) (*Resolution, error) {
	sides, err := readSides(p)
	if err != nil {
		return nil, err
	}
	w := Writer{Store: p.Store, Repo: p.Repo}
	if err := w.refuseBooks(); err != nil {
		return nil, err
	}
	r := &Resolution{}
	merged, err := mergeInputs(p, req.Joined)
	if err != nil {
		return nil, err
	}
	work := w.work("Settle the baseline of suite "+p.Store.Suite, slices.Concat(merged, p.Store.BaselineFiles())...)
	work.Settles = true
	r.Promotion = w.settled(p, sides)
	if r.Promotion == nil {
		r.Sides = sides
		if err := r.decide(p, req); err != nil {
			return nil, err
		}
	}
	if r.Promotion != nil {
		r.Promotion.Written, err = gitcommit.Options{}.Finish(ctx, p.Repo, work)
	}
	return r, err
}

// settled gives the promotion of these same files that an earlier call wrote and nobody has staged, if there is one.
func (w Writer) settled(p *project.Project, sides []*Side) *Promotion {
	written, _ := w.Store.BaselineFrom(w.Store.ReadFile) // one that cannot be read settles nothing
	isSide := func(side *Side) bool { return side.baseline.PromotedAt == written.PromotedAt }
	if written == nil || slices.ContainsFunc(sides, isSide) {
		return nil
	}
	line, _ := LineApproving(w.Store, written)
	_, inputs, err := workingInputs(p)
	if line == nil || err != nil || written.InputsDigest() != inputs.Digest() {
		return nil
	}
	return &Promotion{Baseline: written, Already: true}
}

func (r *Resolution) decide(p *project.Project, req ResolveRequest) error {
	ours, theirs := r.Sides[0], r.Sides[1]
	req.Options.Replay.Baselines = []*record.Run{ours.baseline, theirs.baseline}
	run, err := mergedRun(p.Assuming(ours.baseline), req)
	if err != nil {
		return err
	}
	pins, err := compareSides(run, ours, theirs)
	if err != nil {
		return err
	}
	r.Approval = AcceptingPins(remedy.Resolve.With("--accept"), pins)
	if r.Exit() != gate.Fine && !req.Accept {
		return nil
	}
	if !slices.Equal(pins, sortedSet(req.AcceptingPins)) {
		return remedy.Errorf("this promotion changes %s: type %s", words.Count(len(pins), "pinned file"), r.Approval)
	}
	r.Promotion = &Promotion{Baseline: run.AsBaseline(time.Now()), AcceptedPins: pins}
	return p.Store.Locked(func() error { return r.write(Writer{Store: p.Store, Repo: p.Repo}) })
}

// mergedRun gives a run of the working tree that can be promoted. It pays for none that is stored.
func mergedRun(p *project.Project, req ResolveRequest) (*record.Run, error) {
	tree, inputs, err := workingInputs(p)
	if err != nil {
		return nil, err
	}
	if !req.Options.Replay.Live && req.Options.Resume == "" {
		stored, err := p.CurrentRun(tree, inputs)
		if err == nil && !stored.LacksSamples() && refuseRun(p, tree, inputs, stored) == nil {
			return stored, nil
		}
	}
	if req.Accept {
		return nil, remedy.Errorf("--accept approves a run of these files that you have seen: type %s first",
			remedy.Resolve)
	}
	if req.Options.Resume == "" {
		req.Options.Samples = tree.Suite.Samples // all of them, since a run stops early beside one side only
	}
	result, err := req.Measure(p, req.Options)
	if err != nil {
		return nil, err
	}
	err = refuseRun(p, tree, inputs, result.Run)
	if err == nil && result.Run.LacksSamples() {
		err = fmt.Errorf("run %s lacks samples", result.Run.Key())
	}
	if err != nil {
		return nil, unjudgedMerge(p.Store, result.Run, err)
	}
	return result.Run, nil
}

// unjudgedError ends a command whose run could not be judged.
type unjudgedError struct{ error }

func (e unjudgedError) Exit() gate.Exit { return gate.Unjudged }

func (e unjudgedError) Unwrap() error { return e.error }

func unjudgedMerge(store *gitstore.Store, run *record.Run, refusal error) error {
	again := remedy.Resolve
	if store.Resumable(run.Key()) {
		again = again.With("--resume", run.Key())
	}
	return unjudgedError{remedy.Errorf("%w\nwhile the conflict lasts, type %s for a new run", refusal, again)}
}

// write approves the step from each side, so that the merge verifies against
// whichever of them is a pull request's base. The caller holds the lock.
func (r *Resolution) write(w Writer) error {
	baseline := r.Promotion.Baseline
	if !w.Store.HasRun(baseline.Key()) {
		return fmt.Errorf("run %s was deleted meanwhile", baseline.Key())
	}
	var lines []register.Entry
	for _, side := range r.Sides {
		line := comparisonLine(side.Result, register.Accepted)
		line.Act = register.Promotion
		var err error
		line.Transition, err = transition(side.baseline, baseline)
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	edits, err := w.Store.BaselineEdits(baseline)
	if err != nil {
		return err
	}
	r.Promotion.Approval, err = w.writeAll(lines, edits)
	return err
}
