package gitstore

import (
	"errors"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

// ErrConflict is wrapped while git holds two versions of the baseline. Neither is then in force.
var ErrConflict = errors.New("is in conflict, since both sides of a merge changed it")

// Conflicted lists those of the BaselineFiles that git holds in conflict.
func (s *Store) Conflicted() ([]string, error) {
	if s.repo == nil {
		return nil, nil
	}
	files, err := s.repo.Conflicts()
	return slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(s.BaselineFiles(), file) }), err
}

func (s *Store) refuseConflict() error {
	files, err := s.Conflicted()
	if err != nil || len(files) == 0 {
		return err
	}
	return remedy.Errorf("%s %w: type %s; or, if you have settled it, `git add %s`",
		s.Baseline(), ErrConflict, remedy.Resolve, repo.Typed(s.top, files...))
}

// Assuming gives a store whose ReadBaseline gives this one, which was read already or is in conflict.
func (s *Store) Assuming(baseline *record.Run) *Store {
	assuming := *s
	assuming.assumed = baseline
	return &assuming
}
