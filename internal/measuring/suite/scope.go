package suite

import (
	"errors"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// ErrSkipped is a Source's answer for a file of cases that is to be left out of the suite.
var ErrSkipped = errors.New("it was not read")

// scope is how much of the cases a load keeps. They are most of a large suite.
type scope struct {
	withoutTexts bool
	// only, if set, holds the ids of the cases that are read.
	only map[string]bool
}

func (s scope) reads(fields record.Object) bool {
	return s.only == nil || s.only[readName(form.New(fields), "id")]
}

// LoadWithoutTexts finds every fault that Load does, and gives cases that cannot be run: see Case.DropTexts.
func LoadWithoutTexts(source Source, file string) (*Suite, error) {
	return load(source, file, scope{withoutTexts: true})
}

// LoadCases gives the cases that have these ids, and looks for no fault in the others.
func LoadCases(source Source, file string, ids map[string]bool) ([]Case, error) {
	s, err := load(source, file, scope{only: ids})
	if err != nil {
		return nil, err
	}
	return s.Cases, nil
}

// DropTexts lets go of what only asking the case, judging it and its Digest need.
func (c *Case) DropTexts() { c.Vars, c.Metadata, c.Expected, c.Context = nil, nil, nil, nil }

// DropTexts drops those of every case.
func (s *Suite) DropTexts() {
	for i := range s.Cases {
		s.Cases[i].DropTexts()
	}
}
