package repo

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// historyBatch is how many neighbouring commits one worker takes: their trees
// tend to share a delta chain.
const historyBatch = 256

// historyNode is a commit with what it holds at the paths asked about.
type historyNode struct {
	*commitNode
	state    string // "" when it holds none of them
	children []*historyNode
	waiting  int // parents not yet listed
	changed  bool
}

// History returns every commit reachable from tip in which one of paths, files
// or folders, differs from at least one parent or, without parents, exists.
// Parents come before their children, and otherwise older commits first.
func (r *Repo) History(tip ID, paths []string) ([]*Commit, error) {
	roots, err := cleanRoots(paths)
	if err != nil {
		return nil, err
	}
	nodes, err := r.readStates(tip, func() summary { return newProbe(roots) })
	if err != nil {
		return nil, err
	}
	return changedAmong(nodes), nil
}

// FolderHistory is History for the folders of one name, at any depth, and also
// lists every path that one has had. It reads each distinct tree of the history.
func (r *Repo) FolderHistory(tip ID, name string) (commits []*Commit, folders []string, err error) {
	nodes, err := r.readStates(tip, func() summary { return newFinder(name) })
	if err != nil {
		return nil, nil, err
	}
	found := map[string]bool{}
	for _, n := range nodes {
		for _, folder := range foldersIn(n.state) {
			found[folder] = true
		}
	}
	return changedAmong(nodes), slices.Sorted(maps.Keys(found)), nil
}

func changedAmong(nodes []*historyNode) []*Commit {
	byID := make(map[oid]*historyNode, len(nodes))
	for _, n := range nodes {
		byID[n.id] = n
	}
	var ready dateQueue[*historyNode]
	for _, n := range slices.Backward(nodes) {
		if n.waiting = len(n.parents); n.waiting == 0 {
			n.changed = n.state != ""
			ready.push(n, -n.date)
		}
		for _, id := range n.parents {
			parent := byID[id]
			parent.children = append(parent.children, n)
			n.changed = n.changed || n.state != parent.state
		}
	}
	var commits []*Commit
	for ready.Len() > 0 {
		n := ready.pop()
		if n.changed {
			commits = append(commits, n.export())
		}
		for _, child := range n.children {
			if child.waiting--; child.waiting == 0 {
				ready.push(child, -child.date)
			}
		}
	}
	return commits
}

// summary sums up a tree, for one goroutine. Equal states mean no change.
type summary interface {
	state(r *Repo, tree oid) (string, error)
}

// readStates walks the commits while workers read their trees.
func (r *Repo) readStates(tip ID, newSummary func() summary) ([]*historyNode, error) {
	var nodes []*historyNode
	batches := make(chan []*historyNode, 64)
	group, ctx := parallel.WithContext(context.Background())
	group.Go(func() error {
		defer close(batches)
		sent := 0
		send := func() {
			select {
			case batches <- nodes[sent:]:
			case <-ctx.Done():
			}
			sent = len(nodes)
		}
		defer send()
		for c, err := range r.graph().walk(tip) {
			if err != nil || ctx.Err() != nil {
				return err
			}
			if nodes = append(nodes, &historyNode{commitNode: c}); len(nodes)-sent == historyBatch {
				send()
			}
		}
		return nil
	})
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() (err error) {
			probe := newSummary()
			for batch := range batches {
				for _, n := range batch {
					if n.state, err = probe.state(r, n.tree); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return nodes, err
}

// probe sums up what a tree holds at some paths. It reads a subtree only the
// first time that it meets it.
type probe struct {
	below map[string]*probe // nil when the whole entry counts
	known map[oid]string
}

func newProbe(paths roots) *probe {
	if slices.Contains(paths, "") {
		return &probe{}
	}
	rests := map[string]roots{}
	for _, path := range paths {
		name, rest, _ := strings.Cut(path, "/")
		rests[name] = append(rests[name], rest)
	}
	p := &probe{below: map[string]*probe{}, known: map[oid]string{}}
	for name, rest := range rests {
		p.below[name] = newProbe(rest)
	}
	return p
}

func (p *probe) state(r *Repo, tree oid) (string, error) {
	if p.below == nil {
		if tree == r.format.hash.sum(plumbing.TreeObject, nil) {
			return "", nil
		}
		return string(tree), nil
	}
	if state, ok := p.known[tree]; ok {
		return state, nil
	}
	text, err := r.treeText(tree)
	var state strings.Builder
	for wanted := len(p.below); err == nil && text != "" && wanted > 0; {
		var e treeEntry
		e, text, err = cutTreeEntry(text, r.format.hash)
		next := p.below[e.name]
		if next == nil {
			continue
		}
		wanted--
		inner := ""
		if next.below == nil {
			inner = strconv.Itoa(int(e.mode)) + string(e.id)
		} else if e.mode == modeFolder {
			inner, err = next.state(r, e.id)
		}
		if inner != "" {
			state.WriteString(e.name + "/" + inner + "\x00")
		}
	}
	p.known[tree] = state.String()
	return state.String(), err
}
