// Package enforce judges a change to a repository. It holds every rule that
// the hooks and the pull-request check share; they only say what the change is.
package enforce

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/record"
)

// Occasion is when a change is judged.
type Occasion int

// The occasions.
const (
	Commit Occasion = iota
	Push
	PullRequest
)

// Change is a set of files, and the commits that it builds on.
type Change struct {
	Occasion Occasion
	Files    repo.Snapshot
	// Parents has at least one entry. A pull request's is its merge base.
	Parents []Parent
	// Base is the tip that a pull request goes into. Only it is trusted then.
	Base repo.ID
}

// Parent is a commit that a change builds on.
type Parent struct {
	Commit repo.ID
	// Changed lists the files in which the change differs from it, sorted.
	Changed []string
	// Gated says that it has been through the gate, so that a suite which the
	// change takes from it as it is needs no new run. The first parent always counts so.
	Gated bool
}

// Paths lists the files of a diff.
func Paths(changes []repo.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Runner runs a suite in the working tree and stores the run. It will be
// judged against baseline. A suggested command repeats flags.
type Runner func(p *project.Project, baseline *record.Run, flags string) (*record.Run, error)

// inquiry is the judgement of one change.
type inquiry struct {
	Change
	repo *repo.Repo
	// run is nil when nothing may be spent.
	run Runner
	// trusted is the sides whose baselines, watch and approvers count.
	trusted []repo.Snapshot
	judge   verify.Verifier
	tracked *inventory
	// trees holds each suite that was read for its baseline; nil is one that does not load.
	trees  map[gitstore.Layout]*project.Tree
	result *Result
}

// Judge judges a change. With a nil run it calls no target.
func Judge(ctx context.Context, r *repo.Repo, change Change, run Runner) (*Result, error) {
	q := &inquiry{Change: change, repo: r, run: run, trees: map[gitstore.Layout]*project.Tree{}, result: &Result{}}
	var err error
	if q.tracked, err = takeInventory(change.Files); err != nil {
		return nil, err
	}
	if err := q.judgeStores(); err != nil {
		return nil, err
	}
	q.findPrivate()
	q.result.Store = append(q.result.Store, verify.LinkedStores(q.tracked.links)...)
	if q.result.Unconsolidated, err = evidence.Unconsolidated(q.Files, q.Parents[0].Changed); err != nil {
		return nil, err
	}
	layouts, err := q.layouts()
	if err != nil {
		return nil, err
	}
	// Every refusal comes before the first call.
	var examined []*examination
	for _, layout := range layouts {
		e, err := q.examine(layout)
		if err != nil {
			return nil, err
		}
		if e != nil {
			examined = append(examined, e)
		}
	}
	for _, layout := range q.tracked.electing {
		if err := q.judgeElections(layout); err != nil {
			return nil, err
		}
	}
	if q.Occasion == PullRequest {
		if err := q.mentionUngated(); err != nil {
			return nil, err
		}
	}
	for _, e := range examined {
		if e.due {
			err = e.measure(ctx)
		} else {
			err = e.measureForFree()
		}
		if err != nil {
			return nil, err
		}
		e.refuseDropped()
	}
	return q.result, nil
}

func (q *inquiry) judgeStores() (err error) {
	proposal := verify.Proposal{New: q.Files}
	for _, parent := range q.Parents {
		proposal.Roots = append(proposal.Roots, verify.RootsOf(parent.Changed)...)
		proposal.Trusted = append(proposal.Trusted, q.repo.At(parent.Commit))
	}
	slices.Sort(proposal.Roots)
	proposal.Roots = slices.Compact(proposal.Roots)
	if q.Occasion == PullRequest {
		proposal.Fork, proposal.Trusted = proposal.Trusted[0], []repo.Snapshot{q.repo.At(q.Base)}
	}
	q.trusted = proposal.Trusted
	q.result.Store, err = q.judge.Verify(proposal)
	return err
}

// findPrivate holds a hook only to the private files that its change brings.
func (q *inquiry) findPrivate() {
	for _, file := range q.tracked.private {
		if q.Occasion == PullRequest || q.Parents[0].changes(file) {
			q.result.Private = append(q.result.Private, file)
		}
	}
}

func (p *Parent) changes(file string) bool {
	_, found := slices.BinarySearch(p.Changed, file)
	return found
}

// layouts lists every suite that has a baseline on any side.
func (q *inquiry) layouts() ([]gitstore.Layout, error) {
	lists := [][]string{q.tracked.baselines}
	for _, parent := range q.Parents {
		lists = append(lists, parent.Changed)
	}
	if q.Occasion == PullRequest {
		meanwhile, err := q.repo.Diff(q.Parents[0].Commit, q.Base)
		if err != nil {
			return nil, err
		}
		lists = append(lists, Paths(meanwhile))
	}
	found := map[gitstore.Layout]bool{}
	for _, files := range lists {
		for _, file := range files {
			if layout, ok := gitstore.BaselineOf(file); ok {
				found[layout] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b gitstore.Layout) int { return strings.Compare(a.Baseline(), b.Baseline()) }), nil
}

// mentionUngated lists the suite files that no baseline gates.
func (q *inquiry) mentionUngated() error {
	files, err := q.tracked.suites()
	for _, file := range files {
		if !slices.ContainsFunc(q.result.Suites, func(s *Suite) bool { return s.Layout == file.layout || s.Path == file.path }) {
			q.result.Suites = append(q.result.Suites, &Suite{Layout: file.layout, Path: file.path, State: NoBaseline,
				Sentence: "it has no baseline, so it was not run and gates nothing"})
		}
	}
	return err
}
