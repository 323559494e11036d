package enforce

import (
	"context"
	"errors"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/knowledge/decision"
)

// PullRequest asks for a check of what HEAD adds to a base.
type PullRequest struct {
	// Base is the revision that HEAD would be merged into.
	Base string
	// Run is nil when no target may be called.
	Run Runner
	// TrustPromotion takes a baseline that the branch promoted for a run of its inputs.
	TrustPromotion bool
}

// PullRequestResult is what was found in HEAD.
type PullRequestResult struct {
	*Result
	// BaseName is the revision that Base was named by.
	BaseName              string
	Base, MergeBase, Head repo.ID
	// Changed counts the files that the branch changes.
	Changed int
	// Dirty says that the working tree holds changes, which were not checked.
	Dirty bool
	// Decisions is nil when the project keeps no records, or DecisionsFault
	// says why they cannot be read. Neither changes the exit code.
	Decisions      *decision.Check
	DecisionsFault error
}

// CheckPullRequest checks HEAD, trusting only the base.
func CheckPullRequest(ctx context.Context, r *repo.Repo, request PullRequest) (*PullRequestResult, error) {
	head, err := r.Head()
	if err != nil {
		return nil, err
	}
	tip, fork, err := findBase(r, request.Base, head)
	if err != nil {
		return nil, err
	}
	c, err := branchChange(r, head, tip, fork)
	if err != nil {
		return nil, err
	}
	c.run, c.trustPromotion = request.Run, request.TrustPromotion
	stamp, err := r.Stamp()
	if err != nil {
		return nil, err
	}
	found, err := check(ctx, c)
	if err != nil {
		return nil, err
	}
	result := &PullRequestResult{
		Result: found, BaseName: request.Base, Base: tip, MergeBase: fork, Head: head,
		Changed: len(c.changed()), Dirty: stamp != string(head),
	}
	result.Decisions, err = decision.In(r).Check(ctx, decision.Scope{Base: string(tip)})
	if !errors.Is(err, decision.ErrNoRecords) {
		result.DecisionsFault = err
	}
	return result, ctx.Err()
}

// branchChange is what head adds since fork, where it left the base whose tip is given.
func branchChange(r *repo.Repo, head, tip, fork repo.ID) (change, error) {
	added, err := r.Diff(fork, head)
	if err != nil {
		return change{}, err
	}
	meanwhile, err := r.Diff(fork, tip)
	if err != nil {
		return change{}, err
	}
	apart, err := r.Diff(tip, head)
	if err != nil {
		return change{}, err
	}
	// A change that both sides made alike, as by a cherry-pick, is not missing.
	fromTip := parent{commit: tip, changed: pathsOf(apart)}
	changed := pathsOf(meanwhile)
	return change{
		repo: r, trigger: onPullRequest, files: r.At(head),
		parents: []parent{{commit: fork, changed: pathsOf(added)}},
		base:    base{tip: tip, changed: changed, missing: keep(changed, fromTip.changes)},
	}, nil
}
