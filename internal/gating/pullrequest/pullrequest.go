// Package pullrequest judges what a branch adds to its base, trusting only the base.
package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Result is the judgement of HEAD.
type Result struct {
	*enforce.Result
	// BaseName is the revision that Base was named by.
	BaseName              string
	Base, MergeBase, Head repo.ID
	// Changed counts the files that the branch changes.
	Changed int
	// Dirty says that the working tree holds changes, which were not judged.
	Dirty bool
	// Decisions is nil when the project keeps no records, or DecisionsFault
	// says why they cannot be read. Neither changes the exit code.
	Decisions      *decision.Check
	DecisionsFault error
}

// Check judges HEAD against the revision base. With a nil run it calls no target.
func Check(ctx context.Context, r *repo.Repo, base string, run enforce.Runner) (*Result, error) {
	result := &Result{BaseName: base}
	if err := result.findCommits(r); err != nil {
		return nil, err
	}
	diff, err := r.Diff(result.MergeBase, result.Head)
	if err != nil {
		return nil, err
	}
	stamp, err := r.Stamp()
	if err != nil {
		return nil, err
	}
	result.Changed, result.Dirty = len(diff), stamp != string(result.Head)
	result.Result, err = enforce.Judge(ctx, r, enforce.Change{
		Occasion: enforce.PullRequest, Files: r.At(result.Head), Base: result.Base,
		Parents: []enforce.Parent{{Commit: result.MergeBase, Changed: enforce.Paths(diff)}},
	}, run)
	if err != nil {
		return nil, err
	}
	result.Decisions, err = decision.In(r).Check(ctx, decision.Scope{Base: string(result.Base)})
	if !errors.Is(err, decision.ErrNoRecords) {
		result.DecisionsFault = err
	}
	return result, ctx.Err()
}

func (p *Result) findCommits(r *repo.Repo) (err error) {
	if p.Head, err = r.Head(); err != nil {
		return err
	} else if p.Head == "" {
		return errors.New("there is no commit to judge yet")
	}
	if p.Base, err = r.Resolve(p.BaseName); err != nil {
		if r.Shallow() {
			return fmt.Errorf("this shallow clone does not hold %s; type `%s`", p.BaseName, fetchCommand(p.BaseName))
		}
		return fmt.Errorf("--base: %w", err)
	}
	p.MergeBase, err = r.MergeBase(p.Base, p.Head)
	if errors.Is(err, repo.ErrNoMergeBase) && r.Shallow() {
		return fmt.Errorf("this shallow clone does not reach the commit where HEAD left %s; type `%s`", p.BaseName, fetchCommand(p.BaseName))
	} else if err != nil {
		return fmt.Errorf("%s and HEAD: %w", p.BaseName, err)
	}
	return nil
}

// fetchCommand names the branch, since a shallow clone is set up to fetch only its own.
func fetchCommand(base string) string {
	command := "git fetch --unshallow " + enforce.DefaultRemote
	short := strings.TrimPrefix(base, "refs/remotes/")
	branch, isRemote := strings.CutPrefix(short, enforce.DefaultRemote+"/")
	switch {
	case strings.ContainsAny(base, "~^:") || branch == "HEAD":
		return command
	case isRemote:
		return command + " " + words.ShellWord("+refs/heads/"+branch+":refs/remotes/"+short)
	case strings.Trim(base, "0123456789abcdef") == "" && len(base) >= 40:
		return command + " " + base
	}
	return command + " " + words.ShellWord(base+":"+base)
}

// DefaultBase is the branch that CI says the request goes into, else the main one.
func DefaultBase(r *repo.Repo, getenv func(string) string) (string, error) {
	for _, variable := range []string{"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"} {
		if branch := getenv(variable); branch != "" {
			// In full, so that no tag can stand in for it.
			return "refs/remotes/" + enforce.DefaultRemote + "/" + branch, nil
		}
	}
	head, err := r.Head()
	if err != nil {
		return "", err
	}
	ref, tip := enforce.Mainline(r, enforce.DefaultRemote)
	if tip == "" {
		ref, tip = enforce.Mainline(r, "")
	}
	// Judging a branch against itself would pass anything.
	if tip == "" || tip == head {
		return "", errors.New("no base is obvious: name the branch that HEAD would be merged into, as in `digline pr --base origin/main`")
	}
	return ref, nil
}
