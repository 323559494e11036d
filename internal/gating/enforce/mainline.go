package enforce

import "github.com/digline/digline-go/gitstore/repo"

// DefaultRemote is the remote that a clone starts with.
const DefaultRemote = "origin"

// Mainline finds the branch that others merge into, as a remote last had it or,
// for the remote "", in this clone. It gives the ref in full, or "" when none is obvious.
func Mainline(r *repo.Repo, remote string) (ref string, tip repo.ID) {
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
