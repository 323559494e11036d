package project

import (
	"iter"
	"slices"
	"sync"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// The cases are most of a large suite, and most commands need only its settings and its inputs.
// So a project holds them only for those who ask.

// workingSuite is what a project has loaded of its suite.
type workingSuite struct {
	mu sync.Mutex
	// whole is nil unless the cases are held.
	whole, withoutCases *Tree
	err                 error
}

// Tree loads the suite from the working tree, and keeps it until a run begins. Reading stored runs does not need it.
func (p *Project) Tree() (*Tree, error) {
	s := &p.working
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whole == nil {
		s.whole = p.load(suite.Load)
	}
	return s.whole, s.err
}

// TreeWithoutCases is Tree for those who read no case.
func (p *Project) TreeWithoutCases() (*Tree, error) {
	s := &p.working
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.withoutCases == nil {
		p.load(suite.LoadWithoutTexts)
	}
	return s.withoutCases, s.err
}

// takeTree is Tree with a list of cases that is the caller's own.
func (p *Project) takeTree() (*Tree, error) {
	s := &p.working
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.whole
	if shared == nil {
		own := p.load(suite.Load)
		return own, s.err
	}
	s.whole = nil
	return shared.withCases(slices.Clone(shared.Suite.Cases)), nil
}

// load gives nil once the suite has failed to load. The caller holds the lock.
func (p *Project) load(loadSuite suiteLoader) (tree *Tree) {
	s := &p.working
	if s.err == nil {
		tree, s.err = load(loadSuite, p.Files, p.root, p.SuitePath, nil)
	}
	s.withoutCases = tree.WithoutCases()
	return tree
}

// WithoutCases gives a tree with the same settings, inputs and places, and no case. t may be nil.
func (t *Tree) WithoutCases() *Tree {
	if t == nil {
		return nil
	}
	return t.withCases(nil)
}

func (t *Tree) withCases(cases []suite.Case) *Tree {
	other := *t
	other.Suite = new(*t.Suite)
	other.Suite.Cases = cases
	other.touches = sync.OnceValue(other.touched)
	return &other
}

// WrittenCases gives those of the working tree's cases that have these ids, and none when the suite does not load.
func (p *Project) WrittenCases(ids map[string]bool) map[string]*suite.Case {
	_, err := p.TreeWithoutCases()
	if err != nil || len(ids) == 0 {
		return nil
	}
	read := func(file string) ([]byte, error) { return repo.ReadFile(p.Files, file, record.MaxDocumentBytes) }
	cases, _ := suite.LoadCases(read, p.Files.Open, p.SuitePath, ids) // it may have been edited since
	written := make(map[string]*suite.Case, len(cases))
	for i := range cases {
		written[cases[i].ID] = &cases[i]
	}
	return written
}

// place is where a case is written.
type place struct {
	id, file string
	line     int
}

func placesOf(cases []suite.Case) []place {
	places := make([]place, len(cases))
	for i := range cases {
		places[i] = place{cases[i].ID, cases[i].File, cases[i].Line}
	}
	return places
}

// CaseIDs gives the ids of the suite's cases, in order.
func (t *Tree) CaseIDs() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, at := range t.places {
			if !yield(at.id) {
				return
			}
		}
	}
}

// Places says where the working tree has each case. It knows none when the suite does not load.
func (p *Project) Places() func(caseID string) (file string, line int) {
	tree, err := p.TreeWithoutCases()
	if err != nil {
		return nil
	}
	return tree.Places()
}

// Places says where the tree has each case.
func (t *Tree) Places() func(caseID string) (file string, line int) {
	places := t.places
	index := make(map[string]int, len(places))
	for i, at := range places {
		index[at.id] = i
	}
	return func(caseID string) (string, int) {
		i, ok := index[caseID]
		if !ok {
			return "", 0
		}
		return places[i].file, places[i].line
	}
}
