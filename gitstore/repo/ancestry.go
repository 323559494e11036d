package repo

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// ErrNoMergeBase reports commits with no common ancestor in this clone.
var ErrNoMergeBase = errors.New("the commits have no common ancestor")

// The marks that a comparison of two histories leaves on a commit.
const (
	fromLeft = 1 << iota
	fromRight
	belowCommon
	fromBoth = fromLeft | fromRight
)

// comparison walks down from two sides at once, newest first, marking which side reaches each commit.
type comparison struct {
	marks   map[ID]int
	visited []*commitNode // each once
	// oldestLeft is the date of the last commit taken that only the left side reaches.
	oldestLeft int64
}

// compare goes on while a queued commit matters. Dates decide only how soon that is.
func (g graph) compare(left ID, right []ID, matters func(*comparison, *commitNode) bool) (*comparison, error) {
	w := &comparison{marks: map[ID]int{}, oldestLeft: math.MaxInt64}
	var queue commitQueue
	mark := func(id ID, marks int) error {
		if w.marks[id]&marks == marks {
			return nil
		}
		c, err := g.read(id)
		if err != nil {
			return err
		}
		if w.marks[c.ID] == 0 {
			w.visited = append(w.visited, c)
		}
		w.marks[c.ID] |= marks
		queue.push(c, c.date)
		return nil
	}
	err := mark(left, fromLeft)
	for _, id := range right {
		err = errors.Join(err, mark(id, fromRight))
	}
	for err == nil && slices.ContainsFunc(queue, func(c rankedCommit) bool { return matters(w, c.commitNode) }) {
		c := queue.pop()
		marks := w.marks[c.ID]
		switch marks {
		case fromLeft:
			w.oldestLeft = c.date
		case fromBoth:
			marks |= belowCommon
		}
		for _, id := range c.Parents {
			err = errors.Join(err, mark(id, marks))
		}
	}
	return w, err
}

// marked lists the commits that have exactly these marks, newest first.
func (w *comparison) marked(marks int) []*commitNode {
	commits := slices.DeleteFunc(slices.Clone(w.visited), func(c *commitNode) bool { return w.marks[c.ID] != marks })
	slices.SortStableFunc(commits, func(a, b *commitNode) int { return cmp.Compare(b.date, a.date) })
	return commits
}

func aboveCommon(w *comparison, c *commitNode) bool { return w.marks[c.ID]&belowCommon == 0 }

// MergeBase returns the best common ancestor of two commits; of several, the newest.
func (r *Repo) MergeBase(a, b ID) (ID, error) {
	g := r.graph()
	w, err := g.compare(a, []ID{b}, aboveCommon)
	if err != nil {
		return "", err
	}
	var candidates []ID
	for _, c := range w.marked(fromBoth) {
		candidates = append(candidates, c.ID)
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	// Skewed dates can bring up a candidate that is an ancestor of another.
	for i, id := range candidates {
		others := slices.Concat(candidates[:i], candidates[i+1:])
		w, err := g.compare(id, others, aboveCommon)
		if err != nil {
			return "", err
		}
		if w.marks[id] == fromLeft {
			return id, nil
		}
	}
	return "", ErrNoMergeBase
}

// since lists the commits that tip reaches and none of except does, newest
// first. Where a parent is dated after its child, it may list some that they do.
func (g graph) since(tip ID, except []ID) ([]*commitNode, error) {
	// An excluded commit as new as the last one taken may still lead to it.
	w, err := g.compare(tip, except, func(w *comparison, c *commitNode) bool {
		return w.marks[c.ID] == fromLeft || c.date >= w.oldestLeft
	})
	return w.marked(fromLeft), err
}

// Frontier lists the commits at which the history of tip joins that of except,
// or tip itself when one of them reaches it.
func (r *Repo) Frontier(tip ID, except []ID) (frontier []ID, err error) {
	commits, err := r.graph().since(tip, except)
	if err != nil {
		return nil, err
	}
	if len(commits) == 0 {
		return []ID{tip}, nil
	}
	seen := map[ID]bool{}
	for _, c := range commits {
		seen[c.ID] = true
	}
	for _, c := range commits {
		for _, parent := range c.Parents {
			if !seen[parent] {
				seen[parent] = true
				frontier = append(frontier, parent)
			}
		}
	}
	return frontier, nil
}
