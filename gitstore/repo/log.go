package repo

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Person is an author or a committer.
type Person struct {
	Name, Email string
	When        time.Time
}

// Commit is a commit object.
type Commit struct {
	ID                ID
	Parents           []ID
	Author, Committer Person
	Message           string
}

// commitNode is a commit as a walk needs it.
type commitNode struct {
	*Commit
	tree  oid
	date  int64
	found []treeEntry // what a search of its tree took, named by whole paths
}

// graph reads commits for one operation. go-git's own walks fail at the boundary of a shallow clone.
type graph struct {
	repo     *Repo
	boundary map[ID]bool
}

func (r *Repo) graph() graph {
	g := graph{r, map[ID]bool{}}
	text, _ := readOptional(under(r.commonDir, "shallow")) // if unreadable, the parents are reported missing
	for id := range strings.FieldsSeq(text) {
		g.boundary[ID(id)] = true
	}
	return g
}

func (g graph) read(id ID) (*commitNode, error) {
	kind := g.repo.format.hash
	raw, err := kind.parse(id)
	if err != nil {
		return nil, err
	}
	found, err := g.repo.objects.read(raw, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	c, err := decodeCommit(found.data, kind)
	if err != nil {
		return nil, fmt.Errorf("commit %s is damaged: %w", id, err)
	}
	c.ID = id
	if g.boundary[id] {
		c.Parents = nil
	}
	return c, nil
}

func decodeCommit(data []byte, kind hashKind) (*commitNode, error) {
	var links []ID // the tree, then the parents
	if kind == sha256Kind {
		links, data = withoutLinks(data)
	}
	var decoded object.Commit
	if err := decoded.Decode(rawObject{plumbing.CommitObject, data}.encoded()); err != nil {
		return nil, err
	}
	if links == nil {
		for _, link := range append([]plumbing.Hash{decoded.TreeHash}, decoded.ParentHashes...) {
			links = append(links, ID(link.String()))
		}
	}
	c := &Commit{Author: Person(decoded.Author), Committer: Person(decoded.Committer), Message: decoded.Message}
	c.Parents = append(c.Parents, links[1:]...)
	tree, err := kind.parse(links[0])
	return &commitNode{Commit: c, tree: tree, date: c.Committer.When.Unix()}, err
}

// withoutLinks takes the tree and the parents out of a SHA-256 commit, so that go-git can decode the rest.
func withoutLinks(data []byte) (links []ID, rest []byte) {
	for bytes.HasPrefix(data, []byte("tree ")) || bytes.HasPrefix(data, []byte("parent ")) {
		line, after, _ := bytes.Cut(data, []byte("\n"))
		links, data = append(links, ID(line[bytes.IndexByte(line, ' ')+1:])), after
	}
	return links, fmt.Appendf(nil, "tree %s\n%s", plumbing.ZeroHash, data)
}

// start reads a commit named by a caller, who may hold the id of a tag.
func (g graph) start(id ID) (*commitNode, error) {
	raw, err := g.repo.format.hash.parse(id)
	if err == nil {
		raw, err = g.repo.peel(raw)
	}
	if err != nil {
		return nil, err
	}
	return g.read(raw.hex())
}

// walk yields every commit reachable from tip, newest committer date first.
func (g graph) walk(tip ID) iter.Seq2[*commitNode, error] {
	return func(yield func(*commitNode, error) bool) {
		if tip == "" {
			return
		}
		var queue commitQueue
		seen := map[ID]bool{}
		c, err := g.start(tip)
		for err == nil && yield(c, nil) {
			for _, id := range c.Parents {
				if seen[id] {
					continue
				}
				parent, err := g.read(id)
				if err != nil {
					yield(nil, err)
					return
				}
				seen[id] = true
				queue.push(parent, parent.date)
			}
			if len(queue) == 0 {
				return
			}
			c = queue.pop()
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Shallow reports whether the history is cut short.
func (r *Repo) Shallow() bool { return len(r.graph().boundary) > 0 }

// ReadCommit reads a commit. One at the boundary of a shallow clone has no parents.
func (r *Repo) ReadCommit(id ID) (*Commit, error) {
	c, err := r.graph().start(id)
	if err != nil {
		return nil, err
	}
	return c.Commit, nil
}

// Log yields the commits reachable from tip as `git log` does: newest committer date first.
func (r *Repo) Log(tip ID) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		for c, err := range r.graph().walk(tip) {
			if err != nil {
				yield(nil, err)
			} else if !yield(c.Commit, nil) {
				return
			}
		}
	}
}

// commitQueue pops the highest rank first, and equal ranks in the order pushed.
type commitQueue []rankedCommit

type rankedCommit struct {
	*commitNode
	rank int64
}

func (q *commitQueue) push(c *commitNode, rank int64) {
	at := sort.Search(len(*q), func(i int) bool { return (*q)[i].rank < rank })
	*q = slices.Insert(*q, at, rankedCommit{c, rank})
}

func (q *commitQueue) pop() *commitNode {
	first := (*q)[0]
	*q = (*q)[1:]
	return first.commitNode
}
