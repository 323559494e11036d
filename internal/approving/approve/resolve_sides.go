package approve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

// Side is one of two promotions in conflict, and the merged files' run set against it.
type Side struct {
	// Name is "ours" or "theirs", as git uses the words.
	Name   string
	Result *gate.Result
	// Exit is the Result's, but for the changes to the suite that the other side's promotion approved.
	Exit gate.Exit

	baseline *record.Run
	approved relaxations
}

// relaxations is what a comparison found changed in a suite that only a promotion can approve.
type relaxations struct {
	weakenings   map[gate.Weakening]bool
	pins         []string
	editedChecks bool
}

func relaxationsOf(result *gate.Result) relaxations {
	found := relaxations{map[gate.Weakening]bool{}, result.Pins.Broken(), result.Counts.Unpaired > 0}
	for _, weakening := range result.Weakenings {
		found.weakenings[weakening] = true
	}
	return found
}

func readSides(p *project.Project) ([]*Side, error) {
	conflicted, err := p.Store.Conflicted()
	if err != nil {
		return nil, err
	}
	if len(conflicted) == 0 {
		return nil, remedy.Errorf("the baseline of suite %s is not in conflict: to approve a run, type %s and %s",
			p.Store.Suite, remedy.Check, remedy.Promote)
	}
	ancestor, _ := p.Store.BaselineIn(p.Repo.IndexAt(repo.Ancestor)) // without one, no change counts as approved
	ours, errOurs := readSide(p, "ours", repo.Ours, ancestor)
	theirs, errTheirs := readSide(p, "theirs", repo.Theirs, ancestor)
	if err := errors.Join(errOurs, errTheirs); err != nil {
		files := repo.Typed(p.Top, conflicted...)
		return nil, fmt.Errorf("%w\nto keep one side's baseline, type `git checkout --ours %[2]s`, or --theirs, "+
			"then `git add %[2]s`", err, files)
	}
	return []*Side{ours, theirs}, nil
}

func readSide(p *project.Project, name string, stage repo.Stage, ancestor *record.Run) (*Side, error) {
	baseline, err := p.Store.BaselineIn(p.Repo.IndexAt(stage))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case baseline == nil:
		return nil, fmt.Errorf("%s retired suite %s, and no run can settle that: to agree, type `git rm %s`",
			name, p.Store.Suite, repo.Typed(p.Top, p.Store.BaselineFiles()...))
	case baseline.Projected:
		return nil, fmt.Errorf("%s is a projection, which only its data owner can approve", name)
	}
	side := &Side{Name: name, baseline: baseline}
	// A baseline that no line approves was edited by hand, and excuses nothing. Nor does a register that is broken.
	line, _ := LineApproving(p.Store, baseline)
	if promotion, err := gate.Compare(baseline, ancestor); err == nil && line != nil {
		side.approved = relaxationsOf(promotion)
	}
	return side, nil
}

// compareSides sets a run against both sides, and gives the pinned files that are as neither approved them.
func compareSides(run *record.Run, ours, theirs *Side) (pins []string, _ error) {
	var errOurs, errTheirs error
	ours.Result, errOurs = gate.Compare(run, ours.baseline)
	theirs.Result, errTheirs = gate.Compare(run, theirs.baseline)
	if err := errors.Join(errOurs, errTheirs); err != nil {
		return nil, err
	}
	return sortedSet(slices.Concat(ours.excuse(theirs), theirs.excuse(ours))), nil
}

// excuse sets Exit, and gives the changed pins that are left. A change is
// excused when the other side approved it, and the run is there as that side has it.
func (s *Side) excuse(other *Side) (pins []string) {
	further := relaxationsOf(other.Result)
	pins = slices.DeleteFunc(s.Result.Pins.Broken(), func(file string) bool {
		return slices.Contains(other.approved.pins, file) && !slices.Contains(further.pins, file)
	})
	isNew := func(change gate.Weakening) bool {
		return !other.approved.weakenings[change] || further.weakenings[change]
	}
	excused := map[gate.Cause]bool{
		gate.CauseWeakened:      !slices.ContainsFunc(s.Result.Weakenings, isNew),
		gate.CauseUnpaired:      other.approved.editedChecks && !further.editedChecks,
		gate.CausePinnedDrifted: len(pins) == 0,
		gate.CausePinnedLost:    len(pins) == 0,
	}
	stands := func(cause gate.Cause) bool { return !excused[cause] }
	s.Exit = s.Result.Exit()
	if s.Exit == gate.Unjudged && !slices.ContainsFunc(s.Result.Causes(), stands) {
		s.Exit = gate.Fine
	}
	return pins
}
