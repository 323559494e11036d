package enforce

import (
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
)

// defaultRemote is the remote that a clone starts with.
const defaultRemote = "origin"

// mainline finds the branch that others merge into, as a remote last had it or,
// for the remote "", in this clone. It gives the ref in full, or "" when none is obvious.
func mainline(r *repo.Repo, remote string) (ref string, tip repo.ID) {
	folder, names := "refs/heads/", []string{"main", "master"}
	if remote != "" {
		folder, names = "refs/remotes/", []string{remote + "/HEAD", remote + "/main", remote + "/master"}
	}
	for _, name := range names {
		if tip, err := r.Resolve(folder + name); err == nil {
			return folder + name, tip
		}
	}
	return "", ""
}

// onMainline spares whoever merges the main branch a run for what others did there.
func onMainline(r *repo.Repo, commit repo.ID) bool {
	return slices.ContainsFunc([]string{defaultRemote, ""}, func(remote string) bool {
		_, tip := mainline(r, remote)
		return tip != "" && isAncestor(r, commit, tip)
	})
}

func isAncestor(r *repo.Repo, older, newer repo.ID) bool {
	common, err := r.MergeBase(older, newer)
	return err == nil && common == older
}
