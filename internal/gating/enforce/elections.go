package enforce

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/ledger"
)

// Election is a case that a change takes into a suite.
type Election struct {
	Suite string
	ledger.Election
}

// judgeElections guards a suite's elected cases, also before its first baseline.
func (q *inquiry) judgeElections(layout gitstore.Layout) error {
	tree, err := q.treeOf(layout)
	changed := q.Parents[0].Changed
	if err != nil || (tree == nil || !tree.Touches(changed)) && !slices.Contains(changed, ledger.Elections(layout).Path) {
		return err
	}
	if tree != nil { // a data owner's suite has only its book here
		var parents []*project.Tree
		for _, parent := range q.Parents {
			parents = append(parents, q.treeAt(parent, tree))
		}
		breaches, err := capture.Breaches(tree, parents...)
		if err != nil {
			return err
		}
		q.result.Breaches = append(q.result.Breaches, breaches...)
	}
	added, err := capture.Added(layout, q.Files, q.repo.At(q.Parents[0].Commit))
	for _, election := range added {
		q.result.Elections = append(q.result.Elections, Election{layout.Suite, election})
	}
	return err
}

// treeOf gives a suite as the change has it, or nil when it does not load.
func (q *inquiry) treeOf(layout gitstore.Layout) (*project.Tree, error) {
	if tree, examined := q.trees[layout]; examined {
		return tree, nil
	}
	paths, err := q.tracked.resolvingTo(layout)
	if len(paths) == 0 {
		return nil, err
	}
	tree, _ := project.Load(q.sourceOf(q.Files), layout.Root, paths[0]) // without a baseline it may be a draft
	return tree, nil
}

// treeAt gives the same suite as a parent has it, or nil when it had no such suite.
func (q *inquiry) treeAt(parent Parent, now *project.Tree) *project.Tree {
	files := q.sourceOf(q.repo.At(parent.Commit))
	tree, err := project.Load(files, now.Layout.Root, now.Suite.Path)
	if err != nil || tree.Layout != now.Layout {
		return nil
	}
	return tree
}

// onlyElects reports whether a hook may let the change through unmeasured: new cases gate nothing.
func (e *examination) onlyElects() (bool, error) {
	first := e.Parents[0]
	if e.Occasion == PullRequest || !first.changes(ledger.Elections(e.suite.Layout).Path) || e.approved() && first.changes(e.suite.Baseline()) {
		return false, nil
	}
	return capture.OnlyElects(e.tree, e.treeAt(first, e.tree))
}
