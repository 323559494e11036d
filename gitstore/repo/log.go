package repo

import (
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
	tree ID
	date int64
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

// read follows annotated tags, since a caller may hold the id of one.
func (g graph) read(id ID) (c *commitNode, err error) {
	var kind plumbing.ObjectType
	var tag object.Tag
	err = g.repo.objects.use(id, plumbing.AnyObject, func(found plumbing.EncodedObject) (err error) {
		kind = found.Type()
		if kind == plumbing.CommitObject {
			c, err = decodeCommit(found, g.repo.format.hash)
		} else if kind == plumbing.TagObject && g.repo.format.foreign == "" {
			err = tag.Decode(found)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case kind == plumbing.TagObject && g.repo.format.foreign == "":
		return g.read(idOf(tag.Target))
	case kind == plumbing.TagObject:
		target, err := g.repo.revParse(g.repo.format.foreign, string(id)+"^{}")
		if err != nil {
			return nil, err
		}
		return g.read(target)
	case kind != plumbing.CommitObject:
		return nil, fmt.Errorf("%s is a %s, not a commit", id, kind)
	case g.boundary[id]:
		c.Parents = nil
	}
	c.ID = id
	return c, nil
}

func decodeCommit(found plumbing.EncodedObject, kind hashKind) (*commitNode, error) {
	var links []ID // the tree, then the parents
	if kind == sha256Kind {
		links, found = withoutLinks(textOf(found))
	}
	var decoded object.Commit
	if err := decoded.Decode(found); err != nil {
		return nil, err
	}
	if links == nil {
		for _, link := range append([]plumbing.Hash{decoded.TreeHash}, decoded.ParentHashes...) {
			links = append(links, idOf(link))
		}
	}
	c := &Commit{Author: Person(decoded.Author), Committer: Person(decoded.Committer), Message: decoded.Message}
	c.Parents = append(c.Parents, links[1:]...)
	return &commitNode{Commit: c, tree: links[0], date: c.Committer.When.Unix()}, nil
}

// walk yields every commit reachable from tip, newest committer date first.
func (g graph) walk(tip ID) iter.Seq2[*commitNode, error] {
	return func(yield func(*commitNode, error) bool) {
		if tip == "" {
			return
		}
		var queue commitQueue
		seen := map[ID]bool{}
		for next := []ID{tip}; ; {
			for _, id := range next {
				if seen[id] {
					continue
				}
				c, err := g.read(id)
				if err != nil {
					yield(nil, err)
					return
				}
				seen[id] = true
				queue.push(c, c.date)
			}
			if len(queue) == 0 || !yield(queue[0].commitNode, nil) {
				return
			}
			next = queue.pop().Parents
		}
	}
}

// Shallow reports whether the history is cut short.
func (r *Repo) Shallow() bool { return len(r.graph().boundary) > 0 }

// ReadCommit reads a commit. One at the boundary of a shallow clone has no parents.
func (r *Repo) ReadCommit(id ID) (*Commit, error) {
	c, err := r.graph().read(id)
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
