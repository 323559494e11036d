package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

const remoteBranches = "refs/remotes/" + defaultRemote + "/"

// DefaultBase is the branch that CI says the request goes into, else the main one.
func DefaultBase(r *repo.Repo, getenv func(string) string) (string, error) {
	head, err := r.Head()
	if err != nil {
		return "", err
	}
	branch, err := targetBranch(getenv)
	if err != nil {
		return "", err
	}
	if branch != "" {
		// In full, so that no tag can stand in for it.
		ref := remoteBranches + branch
		if isGitHubsMerge(r, head, ref, getenv) {
			return "HEAD^", nil
		}
		return ref, nil
	}
	ref, tip := mainline(r, defaultRemote)
	if tip == "" {
		ref, tip = mainline(r, "")
	}
	// Checking a branch against itself would pass anything.
	if tip == "" || tip == head {
		return "", remedy.Errorf("no base is obvious: name the branch that HEAD would be merged into, as in %s",
			remedy.PR.With("--base", "origin/main"))
	}
	return ref, nil
}

// targetBranch is the branch that GitHub Actions or GitLab CI names, or "".
func targetBranch(getenv func(string) string) (string, error) {
	if getenv("GITHUB_EVENT_NAME") != "merge_group" {
		return cmp.Or(getenv("GITHUB_BASE_REF"), getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")), nil
	}
	// In a merge queue, only the event names it.
	event, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return "", fmt.Errorf("the merge queue's event cannot be read, so name the base with --base: %w", err)
	}
	ref := gjson.GetBytes(event, "merge_group.base_ref").Str
	if ref == "" {
		return "", errors.New("the merge queue's event has no merge_group.base_ref, so name the base with --base")
	}
	return strings.TrimPrefix(ref, "refs/heads/"), nil
}

// isGitHubsMerge reports whether head is the merge that GitHub made for a pull request, and ref has moved on
// since. Its first parent is then the base: a job that is run again gets the same merge, and could never pass.
func isGitHubsMerge(r *repo.Repo, head repo.ID, ref string, getenv func(string) string) bool {
	isMergeRef, _ := path.Match("refs/pull/*/merge", getenv("GITHUB_REF"))
	if !isMergeRef || getenv("GITHUB_SHA") != string(head) {
		return false
	}
	tip, errTip := r.Resolve(ref)
	first, errFirst := r.Resolve("HEAD^")
	return errTip == nil && errFirst == nil && first != tip && isAncestor(r, first, tip)
}

// findBase gives the tip of the revision name, and the commit at which head left it.
func findBase(r *repo.Repo, name string, head repo.ID) (tip, fork repo.ID, err error) {
	if head == "" {
		return "", "", errors.New("there is no commit to check yet")
	}
	tip, err = r.Resolve(name)
	if err != nil && r.Shallow() {
		return "", "", fmt.Errorf("this shallow clone does not hold %s; type `%s`", name, fetchCommand(name))
	}
	if err != nil {
		return "", "", fmt.Errorf("--base: %w", err)
	}
	fork, err = r.MergeBase(tip, head)
	if errors.Is(err, repo.ErrNoMergeBase) && r.Shallow() {
		const message = "this shallow clone does not reach the commit where HEAD left %s; type `%s`"
		return "", "", fmt.Errorf(message, name, fetchCommand(name))
	}
	if err != nil {
		return "", "", fmt.Errorf("%s and HEAD: %w", name, err)
	}
	return tip, fork, nil
}

// fetchCommand names the branch, since a shallow clone is set up to fetch only its own.
func fetchCommand(revision string) string {
	command := "git fetch --unshallow " + defaultRemote
	short := strings.TrimPrefix(revision, "refs/remotes/")
	branch, isRemote := strings.CutPrefix(short, defaultRemote+"/")
	switch {
	case strings.ContainsAny(revision, "~^:") || branch == "HEAD":
		return command
	case isRemote:
		return command + " " + words.ShellWord("+refs/heads/"+branch+":refs/remotes/"+short)
	case isID(revision) && len(revision) >= 40:
		return command + " " + revision
	}
	return command + " " + words.ShellWord(revision+":"+revision)
}
