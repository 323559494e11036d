package enforce

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/comparison"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/plumbing/remedy"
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
	// Unwatched lists the files that a pull request changes and no suite with a baseline watches.
	Unwatched []string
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
		if !s.OnlyWarns {
			exit = exit.Or(s.Exit())
		}
	}
	return exit
}

// GivesUp reports whether an approval in the change gives something up.
func (r *Result) GivesUp() bool {
	return slices.ContainsFunc(r.Suites, func(s *Suite) bool { return s.GivesUp })
}

// State is how far the check of a suite got.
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
	// NoSuiteFile is a data owner's baseline, or one of the Python digline whose suite is not in TOML.
	NoSuiteFile State = "no_suite_file"
)

// The states that exit 2.
const (
	// Detached is a baseline whose suite was removed, renamed or moved.
	Detached State = "detached"
	// Behind is a suite that a branch changes without the base's changes to it.
	Behind State = "behind"
	// Unwatched is an edit to a file that was an input when the baseline was approved, and is a capture log now.
	Unwatched State = "unwatched"
	// Unpromoted is a comparison that passes with gains which no baseline protects.
	Unpromoted State = "unpromoted"
	Unloadable State = "unloadable"
	NoRun      State = "no_run"
)

// Suite is what a change means for one suite.
type Suite struct {
	gitstore.Layout
	Outcome
	// Path is the suite file.
	Path string
	// OnlyWarns says that its outcome does not stop a commit, since the suite leaves that to the push.
	OnlyWarns bool
	// Promotion compares the baseline that the change approves with the one that it replaces.
	Promotion *gate.Result
	// Predecessor is the retired suite that the replaced baseline belongs to, if it is not this one's.
	Predecessor string
	// Scope reaches the suite from the top of the working tree, and Place says where a case is written.
	// They and store are set when a run of the change was compared.
	Scope remedy.Scope
	Place func(caseID string) (file string, line int)
	store *gitstore.Store
}

// InContext gives the suite's Comparison as the front ends show it.
func (s *Suite) InContext() *comparison.Comparison {
	return comparison.Of(s.Comparison, comparison.Context{
		Store: s.store, ChangedInputs: s.Changed, Scope: s.Scope, Resumable: s.Resumable,
	})
}

// Outcome is how the check of a suite ended.
type Outcome struct {
	State State
	// Sentence explains any state but Compared. Details may follow it.
	Sentence string
	Details  []string
	// Advice says what to type. Unless empty, it replaces the comparison's own.
	Advice []string
	// Changed lists the inputs that the change touches.
	Changed []string
	// GivesUp says that an approval retires the suite, or accepts what would have failed the gate.
	GivesUp bool

	// Comparison is that of the deciding run, in the states Compared and Unpromoted.
	Comparison *gate.Result
	// WorseRuns holds the keys of the worse runs of the same inputs, and FineRuns counts those that pass.
	WorseRuns []string
	FineRuns  int
	// Gains lists the rows that make it Unpromoted.
	Gains []*gate.Row
	// Unchecked says that a branch's promotion stood in for the run that would check it.
	Unchecked bool
	// Resumable says that whoever reads the advice can complete the compared run from its journal.
	Resumable bool
}

func outcome(state State, sentence string, advice ...string) *Outcome {
	return &Outcome{State: state, Sentence: sentence, Advice: advice}
}

func unaffected() *Outcome {
	return outcome(Unaffected, "none of its inputs changed, so it was not run")
}

// Exit is the gate's answer for the suite.
func (o *Outcome) Exit() gate.Exit {
	switch o.State {
	case Compared:
		return o.Comparison.Exit()
	case Unaffected, Retired, OnlyElects, NoBaseline, NoSuiteFile:
		return gate.Fine
	}
	return gate.Unjudged
}
