package gitstore

import (
	"errors"
	"fmt"
	"time"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// ErrNoDetails is the cause of a DamageError about a baseline that lacks its details.
var ErrNoDetails = errors.New("its details are missing")

// BaselineFrom reads a baseline in either form, or gives nil when there is none.
// read gives the content of one of the BaselineFiles, and nil for one that is absent.
func (l Layout) BaselineFrom(read func(file string) ([]byte, error)) (*record.Run, error) {
	file := l.Baseline()
	data, err := read(file)
	if err != nil || data == nil {
		return nil, err
	}
	if !record.NeedsDetails(data) {
		return l.Decode(file, data)
	}
	details, err := read(l.BaselineDetails())
	if err != nil {
		return nil, err
	}
	if details == nil {
		return nil, l.unmatched(ErrNoDetails)
	}
	run, err := record.DecodeBaseline(data, details)
	if errors.Is(err, record.ErrOtherDetails) {
		return nil, l.unmatched(err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if err := l.refuseForeign(file, run); err != nil {
		return nil, err
	}
	return run, nil
}

func (l Layout) unmatched(cause error) error {
	advice := fmt.Sprintf("the two files go together, as in `git checkout REV -- %s`",
		words.ShellPaths(l.BaselineFiles()...))
	return &DamageError{Path: l.Baseline(), Cause: cause, Remedy: advice}
}

// BaselineIn reads the baseline that the index or a commit holds, or gives nil.
func (l Layout) BaselineIn(files repo.Snapshot) (*record.Run, error) {
	return l.BaselineFrom(func(file string) ([]byte, error) {
		return repo.ReadIfPresent(files, file, record.MaxDocumentBytes)
	})
}

// ReadBaseline reads the working tree's baseline, or gives nil when there is none.
// It refuses one that is in conflict.
func (s *Store) ReadBaseline() (*record.Run, error) {
	if s.assumed != nil {
		return s.assumed, nil
	}
	if err := s.refuseConflict(); err != nil {
		return nil, err
	}
	run, err := s.BaselineFrom(s.ReadFile)
	if errors.Is(err, record.ErrOtherDetails) || errors.Is(err, ErrNoDetails) {
		// A promotion may be between its two files.
		s.awaitIntent()
		return s.BaselineFrom(s.ReadFile)
	}
	return run, err
}

// awaitIntent gives a change under way the time to finish. It takes no lock, since the caller may hold it.
func (s *Store) awaitIntent() {
	for range 500 {
		if _, err := s.stat(s.intentFile()); err != nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// BaselineEdits gives the edits that make run the baseline.
func (l Layout) BaselineEdits(run *record.Run) ([]Edit, error) {
	file, details, err := record.EncodeBaseline(run)
	if err != nil {
		return nil, err
	}
	if max(len(file), len(details)) > record.MaxDocumentBytes {
		return nil, fmt.Errorf("%s: %w", l.Baseline(), errTooLarge)
	}
	return []Edit{Replace(l.BaselineDetails(), details), Replace(l.Baseline(), file)}, nil
}
