package gitstore_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/disk"
)

var errInjected = errors.New("injected")

// change rewrites one file as it was, replaces one, adds one and removes one.
func (s *scratch) change(beforeStep func(string) error) error {
	s.put(s.Attributes(), "same")
	s.put(s.Baseline(), "old")
	s.put(s.Run("key"), "run")
	return s.Locked(func() error {
		usual := disk.BeforeStep
		disk.BeforeStep = beforeStep
		defer func() { disk.BeforeStep = usual }()
		return s.Apply(gitstore.Replace(s.Attributes(), []byte("same")), gitstore.Replace(s.Baseline(), []byte("new")),
			gitstore.Replace(s.Register(), []byte("line")), gitstore.Edit{Path: s.Run("key")})
	})
}

const oldState, newState = "old,,run", "new,line,"

func (s *scratch) stateOnceOpened() string {
	s = openScratch(s.t, s.top, s.Layout)
	return s.text(s.Baseline()) + "," + s.text(s.Register()) + "," + s.text(s.Run("key"))
}

func TestApplyMakesAllEditsOrNone(t *testing.T) {
	// One step fails, or it and the next, or all from it on.
	for _, failures := range []int{1, 2, 1000} {
		seen := map[string]bool{}
		for first := 1; ; first++ {
			s, steps := newScratch(t), 0
			err := s.change(func(string) error {
				if steps++; steps >= first && steps < first+failures {
					return errInjected
				}
				return nil
			})
			state := s.stateOnceOpened()
			if state != newState && (state != oldState || err == nil) || errors.Is(err, errInjected) != (steps >= first) {
				t.Fatalf("%d failures from step %d: state %q after %v", failures, first, state, err)
			}
			if err == nil {
				break
			}
			seen[state] = true
		}
		if len(seen) != 2 {
			t.Errorf("failures led only to %v", seen)
		}
	}
}

// failAtTheBaseline lets the intent and the first file be renamed, and no more.
func failAtTheBaseline() func(string) error {
	renames := 0
	return func(step string) error {
		if step == "rename" {
			if renames++; renames > 2 {
				return errInjected
			}
		}
		return nil
	}
}

func TestACheckoutAfterACrashWins(t *testing.T) {
	s := newScratch(t)
	refuse(t, s.change(failAtTheBaseline()), "the next digline command finishes")
	s.put(s.Baseline(), "checked out")
	if got := s.stateOnceOpened(); got != "checked out,,run" {
		t.Errorf("state %q", got)
	}
	if left, _ := filepath.Glob(filepath.Join(s.top, ".digline", "*", "*", disk.TemporaryPrefix+"*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestCleaningAwayStagedFilesKeepsTheOldState(t *testing.T) {
	s := newScratch(t)
	refuse(t, s.change(failAtTheBaseline()), "injected")
	succeed(t, os.RemoveAll(filepath.Dir(s.place(s.Register()))))
	staged, _ := filepath.Glob(filepath.Join(s.top, ".digline", "*", "baselines", disk.TemporaryPrefix+"*"))
	succeed(t, os.Remove(staged[0]))
	if got := s.stateOnceOpened(); got != oldState {
		t.Errorf("state %q", got)
	}
}

func TestAChangeIsFinishedFromAnotherTop(t *testing.T) {
	s := newScratch(t)
	refuse(t, s.change(failAtTheBaseline()), "injected")
	above := support
	s.top, above.Root = filepath.Dir(s.top), filepath.Base(s.top)
	if got := openScratch(t, s.top, above).stateOnceOpened(); got != newState {
		t.Errorf("state %q", got)
	}
}

func TestApplySaysWhenAnotherProgramOvertookIt(t *testing.T) {
	s := newScratch(t)
	refuse(t, s.change(func(step string) error {
		if step == "rename" {
			s.put(s.Baseline(), "edited")
		}
		return nil
	}), "another program changed "+s.Baseline())
}
