package approve

import (
	"errors"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

// comparisonLine is a line about a comparison, still without its act.
func comparisonLine(result *gate.Result, disposition register.Disposition) register.Entry {
	run, counts := result.Run, result.Counts
	line := register.Entry{
		Disposition: disposition,
		Run: &register.Run{
			Key: run.Key(), CreatedAt: run.CreatedAt, ConfigHash: run.ConfigHash, Environment: run.Environment,
			DiglineVersion: run.DiglineVersion, Rejudged: run.RejudgedFrom != "",
		},
	}
	if result.Baseline == nil {
		return line
	}
	line.ExitCode, line.Baseline = new(int(result.Exit())), baselineOf(result.Baseline)
	line.Outcome = &register.Outcome{
		Regressed: counts.Regressed, Improved: counts.Improved, Unchanged: counts.Unchanged,
		New: counts.New, Missing: counts.Missing, Errored: counts.Errored, Unpaired: counts.Unpaired,
		Unjudged: result.UnjudgedCases(), Suspended: run.Tally().Suspended, NothingJudged: result.NothingJudged,
		WithinNoise: counts.WithinNoise, OnTheLine: counts.OnTheLine, Weakened: len(result.Weakenings),
		Worse: result.Worse(), CanaryMoved: counts.CanaryMoved > 0, Rejudged: line.Run.Rejudged,
		ConfigChanged: result.ConfigChanged(), ArtifactsChanged: result.ArtifactsChanged(),
		TargetConfigChanged: gate.AnyDiffers(result.TargetConfig),
		JudgeConfigChanged:  gate.AnyDiffers(result.JudgeConfig),
	}
	return line
}

func baselineOf(baseline *record.Run) *register.Baseline {
	named := &register.Baseline{Key: baseline.Key(), ConfigHash: baseline.ConfigHash}
	if baseline.PromotedAt != "" {
		named.PromotedAt = &baseline.PromotedAt
	}
	return named
}

// LineApproving finds the line of the store's register that approves exactly this baseline, or nil.
func LineApproving(store *gitstore.Store, baseline *record.Run) (*register.Entry, error) {
	digest, err := baseline.ContentDigest()
	if err != nil {
		return nil, err
	}
	book, err := register.Read(store, store.Register())
	if err != nil {
		return nil, err
	}
	for _, line := range book.Entries {
		if line.Transition != nil && line.Transition.To == digest {
			return line, nil
		}
	}
	return nil, nil
}

// keyOf and digestOf give register.None for no baseline.
func keyOf(baseline *record.Run) string {
	if baseline == nil {
		return register.None
	}
	return baseline.Key()
}

func digestOf(baseline *record.Run) (string, error) {
	if baseline == nil {
		return register.None, nil
	}
	return baseline.ContentDigest()
}

func transition(from, to *record.Run) (*register.Transition, error) {
	before, errBefore := digestOf(from)
	after, errAfter := digestOf(to)
	return &register.Transition{From: before, To: after}, errors.Join(errBefore, errAfter)
}
