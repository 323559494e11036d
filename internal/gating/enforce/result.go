package enforce

import (
	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/evidence"
)

// Result is all that was found in a change.
type Result struct {
	// Store is what the change does to baselines, registers, ledgers and approvers.
	Store verify.Changes
	// Private lists the tracked files that must stay out of git.
	Private []string
	// Buried lists those that only a pushed commit before the tip holds.
	Buried []Buried
	// Breaches lists the elected cases that it rewrites or removes, and Elections those that it adds.
	Breaches  []capture.Breach
	Elections []Election
	// Unconsolidated lists the evidence units that differ from their manifest.
	Unconsolidated []evidence.Change
	Suites         []*Suite
}

// Buried is a private file in a commit.
type Buried struct {
	Path   string
	Commit repo.ID
}

// Faults counts what blocks the change whatever its suites score.
func (r *Result) Faults() int {
	return len(r.Store.Faults()) + len(r.Private) + len(r.Buried) + len(r.Breaches) + len(r.Unconsolidated)
}

// StoreExit is the answer for all but the suites.
func (r *Result) StoreExit() gate.Exit {
	if r.Faults() > 0 {
		return gate.Unjudged
	}
	return gate.Fine
}

// Exit is the gate's answer.
func (r *Result) Exit() gate.Exit {
	exit := r.StoreExit()
	for _, s := range r.Suites {
		exit = exit.Or(s.Exit())
	}
	return exit
}

// State is how far the judgement of a suite got.
type State string

// The states that pass, and Compared, which passes when the comparison does.
const (
	Compared   State = "compared"
	Unaffected State = "unaffected"
	Retired    State = "retired"
	// OnlyElects is a change that adds elected cases and nothing else.
	OnlyElects State = "only_elects"
	// NoBaseline is a suite file that no baseline gates.
	NoBaseline State = "no_baseline"
	// NoSuiteFile is a baseline of the Python digline whose suite is not in TOML.
	NoSuiteFile State = "no_suite_file"
)

// The states that could not be judged.
const (
	// Detached is a baseline whose suite was removed, renamed or moved.
	Detached State = "detached"
	// Behind is a suite that the base gained after the branch left it, and whose inputs the branch changes.
	Behind State = "behind"
	// Unwatched is an edit to a file that was an input when the baseline was approved, and is none now.
	Unwatched  State = "unwatched"
	Unloadable State = "unloadable"
	NoRun      State = "no_run"
)

// Suite is what a change means for one suite.
type Suite struct {
	gitstore.Layout
	// Path is the suite file, and Flags what a command typed at the top of the
	// working tree needs to reach it, with a leading space.
	Path, Flags string
	State       State
	// Sentence explains any state but Compared. Details may follow it.
	Sentence string
	Details  []string
	// Advice says what to type. Unless empty, it replaces the comparison's own.
	Advice []string
	// Changed lists the inputs that the change touches.
	Changed []string
	// Comparison is set in the state Compared.
	Comparison *gate.Result
	// Resumable says that whoever reads the advice can complete the compared run from its journal.
	Resumable bool
	// Promotion compares the baseline that the change approves with the one that it replaces.
	Promotion *gate.Result
	// Place, unless nil, says where a case is written.
	Place func(caseID string) (file string, line int)
}

// Exit is the gate's answer for the suite.
func (s *Suite) Exit() gate.Exit {
	switch s.State {
	case Compared:
		return s.Comparison.Exit()
	case Unaffected, Retired, OnlyElects, NoBaseline, NoSuiteFile:
		return gate.Fine
	}
	return gate.Unjudged
}

func (s *Suite) conclude(state State, sentence string, advice ...string) {
	s.State, s.Sentence, s.Advice = state, sentence, advice
}

func (s *Suite) command(name string) string { return "`digline " + name + s.Flags + "`" }
