package hook

import (
	"context"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/enforce"
)

// PreCommit judges what is staged.
func PreCommit(ctx context.Context, r *repo.Repo, run enforce.Runner) (*enforce.Result, error) {
	head, err := r.Head()
	if err != nil {
		return nil, err
	}
	merged, err := r.MergeHeads()
	if err != nil {
		return nil, err
	}
	change := enforce.Change{Occasion: enforce.Commit, Files: r.Index()}
	for i, commit := range slices.Concat([]repo.ID{head}, merged) {
		staged, err := r.StagedSince(commit)
		if err != nil {
			return nil, err
		}
		change.Parents = append(change.Parents, enforce.Parent{Commit: commit, Changed: enforce.Paths(staged), Gated: i > 0 && onMainline(r, commit)})
	}
	return enforce.Judge(ctx, r, change, run)
}

// onMainline spares whoever merges the main branch a run for what others did there.
func onMainline(r *repo.Repo, commit repo.ID) bool {
	return slices.ContainsFunc([]string{enforce.DefaultRemote, ""}, func(remote string) bool {
		_, tip := enforce.Mainline(r, remote)
		return tip != "" && isAncestor(r, commit, tip)
	})
}

func isAncestor(r *repo.Repo, older, newer repo.ID) bool {
	common, err := r.MergeBase(older, newer)
	return err == nil && common == older
}
