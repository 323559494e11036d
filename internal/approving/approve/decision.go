package approve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

var errNeedsGit = errors.New("this needs a git repository: type `git init`")

// Decision is a register line that is not a promotion.
type Decision struct {
	// Sentence says what was recorded.
	Sentence string
	Recorded
}

// Review records what a person made of the comparison of a run, named as in
// Project.ChooseRun, with the baseline. It leaves the baseline as it is.
func Review(
	ctx context.Context, p *project.Project, name string, disposition register.Disposition, how gitcommit.Options,
) (*Decision, error) {
	if !disposition.Valid() {
		return nil, fmt.Errorf("%q is not a disposition: use accepted, rejected or unsure", disposition)
	}
	run, err := p.ChooseRun(name)
	if err != nil {
		return nil, err
	}
	w := Writer{Store: p.Store, Repo: p.Repo}
	return w.decide(ctx, how, func(decision *Decision) (work gitcommit.Work, err error) {
		baseline, err := w.Store.ReadBaseline()
		if err != nil {
			return work, err
		}
		if baseline == nil {
			return work, remedy.Errorf("suite %s has no baseline, so there is no comparison to record: type %s",
				w.Store.Suite, remedy.Promote)
		}
		result, err := gate.Compare(run, baseline)
		if err != nil {
			return work, err
		}
		line := comparisonLine(result, disposition)
		line.Act = register.Review
		decision.Sentence = fmt.Sprintf("recorded run %s as %s: %s", run.Key(), disposition, result.Sentence())
		decision.Approval, err = w.write(line)
		work = w.work(fmt.Sprintf("Record a run of suite %s as %s", w.Store.Suite, disposition))
		work.AddTrailer(gitcommit.TrailerRun, run.Key())
		return work, err
	})
}

// decide runs write under the store's lock, and commits once that is released.
func (w Writer) decide(
	ctx context.Context, how gitcommit.Options, write func(*Decision) (gitcommit.Work, error),
) (*Decision, error) {
	if err := how.Check(w.Repo, w.Store.Register(), w.Store.Attributes()); err != nil {
		return nil, err
	}
	decision := &Decision{}
	var work gitcommit.Work
	err := w.Store.Locked(func() (err error) { work, err = write(decision); return err })
	if err != nil {
		return nil, err
	}
	work.AddTrailer(gitcommit.TrailerDisposition, string(decision.Line.Disposition))
	decision.Written, err = how.Finish(ctx, w.Repo, work)
	return decision, err
}

// GivesUp reports whether it ends a suite's protection.
func (d *Decision) GivesUp() bool { return d.Line != nil && d.Line.Act == register.Retirement }

// Retire removes the suite's baseline and approves that. It also approves a
// removal that was already made.
func (w Writer) Retire(ctx context.Context, how gitcommit.Options) (*Decision, error) {
	return w.decide(ctx, how, func(decision *Decision) (work gitcommit.Work, err error) {
		retiring, err := w.retiring()
		if err != nil {
			return work, err
		}
		line := register.Entry{Act: register.Retirement, Disposition: register.Accepted}
		line.Baseline = baselineOf(retiring)
		line.Transition, err = transition(retiring, nil)
		if err != nil {
			return work, err
		}
		decision.Approval, err = w.write(line, gitstore.Removals(w.Store.BaselineFiles())...)
		if err != nil {
			return work, err
		}
		decision.Sentence = fmt.Sprintf("retired suite %s: it has no baseline now, so nothing gates it", w.Store.Suite)
		removed, err := gitcommit.Uncommitted(w.Repo, w.Store.BaselineFiles())
		work = w.work("Retire suite "+w.Store.Suite, removed...)
		work.AddTrailer(gitcommit.TrailerReplaces, retiring.Key())
		return work, err
	})
}

func (w Writer) retiring() (*record.Run, error) {
	nothing := remedy.Errorf("suite %s of tenant %s has no baseline to retire: type %s to see the suites",
		w.Store.Suite, w.Store.Tenant, remedy.Audit.Anywhere())
	switch baseline, err := w.Store.ReadBaseline(); {
	case errors.Is(err, gitstore.ErrDeleted): // the removal that is to be approved
	case err != nil:
		return nil, err
	case baseline != nil:
		return baseline, w.refuseUnapproved()
	case w.Repo == nil:
		return nil, nothing
	}
	before, change, err := w.lastChange()
	if err != nil {
		return nil, err
	}
	if change.Kind != verify.Removed && change.Kind != verify.Unverified {
		return nil, nothing
	}
	return w.Store.BaselineIn(w.Repo.At(before))
}

// Rollback approves the return to an earlier baseline that the working tree
// holds, as after `git revert`, whether or not that is committed yet.
func (w Writer) Rollback(ctx context.Context, how gitcommit.Options) (*Decision, error) {
	if w.Repo == nil {
		return nil, errNeedsGit
	}
	return w.decide(ctx, how, func(decision *Decision) (work gitcommit.Work, err error) {
		_, change, err := w.lastChange()
		switch {
		case err != nil:
			return work, err
		case !change.Undoes || change.Transition.To == register.None || change.Kind == verify.Promoted:
			return work, fmt.Errorf("the last change to the baseline of suite %s is not a rollback: "+
				"type `git revert COMMIT` to undo a promotion first", w.Store.Suite)
		case len(change.Approvals) > 0 && !change.Kind.Fault():
			return work, fmt.Errorf("the rollback of suite %s is already in its register", w.Store.Suite)
		}
		baseline, err := w.Store.ReadBaseline()
		if err != nil {
			return work, err
		}
		decision.Sentence = fmt.Sprintf("approved the rollback of suite %s to run %s", w.Store.Suite, keyOf(baseline))
		line := register.Entry{Act: register.Rollback, Disposition: register.Accepted, Transition: &change.Transition}
		decision.Approval, err = w.write(line)
		if err != nil {
			return work, err
		}
		restored, err := gitcommit.Uncommitted(w.Repo, w.Store.BaselineFiles())
		work = w.work("Approve the rollback of suite "+w.Store.Suite, restored...)
		work.AddTrailer(gitcommit.TrailerRun, keyOf(baseline))
		return work, err
	})
}

// lastChange verifies the working tree's baseline against the commit that held the one before it.
func (w Writer) lastChange() (repo.ID, verify.Change, error) {
	before, err := w.predecessors(w.Store.Baseline())
	if err != nil || len(before) == 0 {
		return "", verify.Change{Kind: verify.Unchanged}, err
	}
	change, err := w.against(before[0])
	return before[0], change, err
}

// predecessors lists the commits whose version of file the working tree's
// replaces: the next commit's parents or, when the change is committed
// already, the parents of the commit that made it.
func (w Writer) predecessors(file string) ([]repo.ID, error) {
	selection := repo.Selection{Roots: []string{file}}
	working, err := w.Repo.Worktree().Files(selection)
	if err != nil {
		return nil, err
	}
	differing := func(commits []repo.ID) []repo.ID {
		return slices.DeleteFunc(slices.Clone(commits), func(commit repo.ID) bool {
			held, errHeld := w.Repo.At(commit).Files(selection)
			err = errors.Join(err, errHeld)
			return len(gitstore.Inputs(held).Changed(working)) == 0
		})
	}
	parents, err := w.parents()
	if err != nil {
		return nil, err
	}
	if before := differing(parents); len(before) > 0 || err != nil {
		return before, err
	}
	commits, err := w.history(file)
	for _, commit := range slices.Backward(commits) {
		// A merge that kept one parent's version did not make the change.
		before := differing(commit.Parents)
		if len(before) == len(commit.Parents) && len(differing([]repo.ID{commit.ID})) == 0 {
			return before, err
		}
	}
	return nil, err
}
