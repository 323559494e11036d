package hook

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/enforce"
)

// Tip is a branch that is being pushed, with its judgement.
type Tip struct {
	// Branch is its name on the remote.
	Branch string
	*enforce.Result
}

// update is a line of the hook's input.
type update struct {
	branch, local, remote string
	tag                   bool
}

// PrePush judges the tip of each branch that git lists in input.
func PrePush(ctx context.Context, r *repo.Repo, remote string, input io.Reader, run enforce.Runner) ([]Tip, error) {
	updates, err := readUpdates(input)
	if err != nil {
		return nil, err
	}
	var tips []Tip
	for _, u := range updates {
		result, err := u.judge(ctx, r, remote, run)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", u.branch, err)
		}
		tips = append(tips, Tip{u.branch, result})
	}
	return tips, nil
}

func (u update) judge(ctx context.Context, r *repo.Repo, remote string, run enforce.Runner) (*enforce.Result, error) {
	result := &enforce.Result{}
	tip, err := r.Resolve(u.local)
	if err != nil {
		if u.tag { // it may name a blob or a tree
			err = nil
		}
		return result, err
	}
	published, err := u.published(r, remote, tip)
	if err != nil || slices.Contains(published, tip) {
		return result, err
	}
	// A tag puts no baseline in force, but takes its commits along.
	if !u.tag {
		change, err := changeOf(r, tip, published)
		if err != nil {
			return nil, err
		}
		if result, err = enforce.Judge(ctx, r, change, run); err != nil {
			return nil, err
		}
	}
	result.Buried, err = buried(r, tip, published, result.Private)
	return result, err
}

// buried lists the private files that the pushed commits would publish, apart from those already reported.
func buried(r *repo.Repo, tip repo.ID, published []repo.ID, reported []string) (found []enforce.Buried, err error) {
	stores, err := r.FoldersSince(tip, published, gitstore.Folder)
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, file := range reported {
		listed[file] = true
	}
	for _, store := range stores {
		files, err := r.At(store.Commit).Files(repo.Selection{Roots: []string{store.Path}, Keep: enforce.IsPrivate})
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			holds := func(commit repo.ID) bool {
				there, _ := r.At(commit).Files(repo.Selection{Roots: []string{file.Path}})
				return slices.Contains(there, file)
			}
			if !listed[file.Path] && !slices.ContainsFunc(published, holds) {
				listed[file.Path], found = true, append(found, enforce.Buried{Path: file.Path, Commit: store.Commit})
			}
		}
	}
	return found, nil
}

// readUpdates leaves out deletions and notes.
func readUpdates(input io.Reader) ([]update, error) {
	var updates []update
	lines := bufio.NewScanner(input)
	for number := 1; lines.Scan(); number++ {
		// Read from the end: the first field is what the user typed, and may hold spaces.
		fields := strings.Fields(lines.Text())
		n := len(fields)
		if n == 0 {
			continue
		}
		if n < 4 || !isID(fields[n-3]) || !isID(fields[n-1]) {
			return nil, fmt.Errorf("line %d of the input is not LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID: this command is for git to run", number)
		}
		ref := fields[n-2]
		if !isZero(fields[n-3]) && !strings.HasPrefix(ref, "refs/notes/") {
			updates = append(updates, update{strings.TrimPrefix(ref, "refs/heads/"), fields[n-3], fields[n-1], strings.HasPrefix(ref, "refs/tags/")})
		}
	}
	return updates, lines.Err()
}

func isID(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func isZero(id string) bool { return strings.Trim(id, "0") == "" }

// changeOf is what the tip adds to what the remote has.
func changeOf(r *repo.Repo, tip repo.ID, published []repo.ID) (enforce.Change, error) {
	change := enforce.Change{Occasion: enforce.Push, Files: r.At(tip)}
	if len(published) == 0 {
		parent, err := beginning(r, tip)
		change.Parents = []enforce.Parent{parent}
		return change, err
	}
	for _, commit := range published {
		diff, err := r.Diff(commit, tip)
		if err != nil {
			return change, err
		}
		change.Parents = append(change.Parents, enforce.Parent{Commit: commit, Changed: enforce.Paths(diff), Gated: true})
	}
	return change, nil
}

// published gives the tip's newest ancestors that the remote has on this branch
// or on its main one. After a rebase, the branch's old tip is no ancestor.
// A new branch changes nothing that others follow, so it may start from any.
func (u update) published(r *repo.Repo, remote string, tip repo.ID) ([]repo.ID, error) {
	var known, newest []repo.ID
	// The remote's tip may not have been fetched.
	if old, err := r.Resolve(u.remote); err == nil && !isZero(u.remote) {
		known = append(known, old)
	}
	if _, mainline := enforce.Mainline(r, remote); mainline != "" && remote != "" {
		known = append(known, mainline)
	}
	if isZero(u.remote) {
		known = append(known, startsOf(r, remote, tip)...)
	}
	for _, commit := range known {
		common, err := r.MergeBase(commit, tip)
		switch {
		case errors.Is(err, repo.ErrNoMergeBase):
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(newest, func(other repo.ID) bool { return isAncestor(r, common, other) }):
			newest = append(slices.DeleteFunc(newest, func(other repo.ID) bool { return isAncestor(r, other, common) }), common)
		}
	}
	return newest, nil
}

// startsOf gives the commits at which tip leaves the remote's branches. With a
// damaged ref it gives none, and more is judged.
func startsOf(r *repo.Repo, remote string, tip repo.ID) []repo.ID {
	tips, err := r.RemoteTips(remote)
	if err != nil || len(tips) == 0 {
		return nil
	}
	starts, _ := r.Frontier(tip, tips)
	return starts
}

// beginning is the parent of a tip of which the remote has nothing. Every file
// is new then, but approvals can be followed only from where they were recorded.
func beginning(r *repo.Repo, tip repo.ID) (parent enforce.Parent, err error) {
	everything, err := r.Diff("", tip)
	if err != nil {
		return parent, err
	}
	parent.Changed = enforce.Paths(everything)
	baselines := slices.DeleteFunc(slices.Clone(parent.Changed), func(file string) bool { _, ok := gitstore.BaselineOf(file); return !ok })
	if len(baselines) == 0 {
		return parent, nil
	}
	history, err := r.History(tip, baselines)
	for _, commit := range slices.Backward(history) {
		for _, file := range baselines {
			layout, _ := gitstore.BaselineOf(file)
			if baseline, _ := layout.BaselineIn(r.At(commit.ID)); baseline != nil && !baseline.HasProvenance() {
				parent.Commit = commit.ID
				return parent, nil
			}
		}
	}
	return parent, err
}
