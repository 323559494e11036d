package enforce

import (
	"context"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
)

// CheckCommit checks what is staged.
func CheckCommit(ctx context.Context, r *repo.Repo, run Runner) (*Result, error) {
	head, err := r.Head()
	if err != nil {
		return nil, err
	}
	merged, err := r.MergeHeads()
	if err != nil {
		return nil, err
	}
	var parents []parent
	for i, commit := range slices.Concat([]repo.ID{head}, merged) {
		staged, err := r.StagedSince(commit)
		if err != nil {
			return nil, err
		}
		gated := i > 0 && onMainline(r, commit)
		parents = append(parents, parent{commit: commit, changed: pathsOf(staged), gated: gated})
	}
	return check(ctx, change{repo: r, trigger: onCommit, files: r.Index(), parents: parents, run: run})
}
