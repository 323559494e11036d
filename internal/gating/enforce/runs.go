package enforce

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// tally weighs the whole runs of one set of inputs, so that trying again hides nothing.
type tally struct {
	// worse and fine hold the runs' keys, oldest first. A run that could not be judged is in neither.
	worse, fine []string
	// newest is nil until a run counts that the baseline has not superseded.
	newest, newestWorse *gate.Result
}

// with adds a run that is newer than those so far.
func (t tally) with(result *gate.Result) tally {
	t = t.withVote(result)
	t.newest = result
	return t
}

// withVote adds a run that counts towards the majority, and cannot pass a change by itself.
func (t tally) withVote(result *gate.Result) tally {
	switch result.Exit() {
	case gate.Worse:
		t.worse, t.newestWorse = append(t.worse, result.Run.Key()), result
	case gate.Fine:
		t.fine = append(t.fine, result.Run.Key())
	}
	return t
}

// independentRuns counts the runs that are each evidence of their own.
func independentRuns(keys []string) int { return len(keys) }

// deciding is a worse run when most are worse, and otherwise the newest. So old
// runs never outvote a new one that is worse, as after a model has drifted.
func (t tally) deciding() *gate.Result {
	if independentRuns(t.worse) > independentRuns(t.fine) {
		return t.newestWorse
	}
	return t.newest
}

// isClaim reports whether the baseline's own results are yet to be shown by a run.
func (c *change) isClaim(b baseline) bool { return b.own && c.trigger.checksPromotions }

// tallyStoredRuns compares each stored run of the inputs with the baseline.
func (c *change) tallyStoredRuns(p plan, inputs gitstore.Inputs, inForce *record.Run) (t tally, err error) {
	store, stored, err := c.storedRuns(p, inputs)
	if err != nil {
		return t, err
	}
	promoted := inForce.InputsDigest() == inputs.Digest()
	isPromoted := func(run gitstore.Summary) bool { return run.Key == inForce.Key() }
	if promoted && c.standsForRun(p.baseline, slices.ContainsFunc(stored, isPromoted)) {
		itself, err := gate.Compare(inForce, inForce)
		if err != nil {
			return t, err
		}
		t = t.with(itself)
	}
	for _, summary := range slices.Backward(slices.DeleteFunc(stored, isPromoted)) {
		run, err := store.ReadRun(summary.Key)
		if err != nil {
			return t, err
		}
		result, err := gate.Compare(run, inForce)
		if err != nil {
			return t, err
		}
		switch {
		case !promoted || cameAfter(run, inForce):
			t = t.with(result)
		case result.Exit() != gate.Worse || wasWorseAlready(run, p.promotion):
			t = t.withVote(result)
		}
	}
	return t, nil
}

// standsForRun reports whether a baseline counts as a run of its own inputs. A claim
// does only when it is trusted, or when no run may be made and this clone made it.
func (c *change) standsForRun(b baseline, madeHere bool) bool {
	return !c.isClaim(b) || c.trustPromotion || madeHere && c.run == nil
}

// storedRuns lists the whole runs of the inputs and of today's local ones, newest first.
func (c *change) storedRuns(p plan, inputs gitstore.Inputs) (*gitstore.Store, []gitstore.Summary, error) {
	if !c.trustsRuns(p.baseline.layout) {
		return nil, nil, nil
	}
	store, err := gitstore.Open(c.repo.Top(), p.baseline.layout)
	if err != nil {
		return nil, nil, err
	}
	listing, err := store.List()
	if err != nil {
		return nil, nil, err
	}
	local, err := p.tree.Local(c.repo.Top(), c.repo.Worktree())
	if err != nil {
		return nil, nil, err
	}
	runs, err := listing.Current(inputs.Digest(), local)
	return store, runs, err
}

// cameAfter reports whether a run is newer than a baseline. Two machines' clocks may differ.
func cameAfter(run, inForce *record.Run) bool {
	if began := run.Provenance.Baseline; began != nil && *began == inForce.Key() {
		return true
	}
	made, _ := record.ParseTime(run.CreatedAt) // validated when the documents were read
	promoted, _ := record.ParseTime(inForce.CreatedAt)
	return made.After(promoted)
}

// wasWorseAlready reports whether a run from before a promotion is also worse than the baseline that it replaces.
// If not, the system got better with no change of inputs, and the run says nothing of it any more.
func wasWorseAlready(run *record.Run, promotion *gate.Result) bool {
	if promotion == nil || promotion.Baseline == nil {
		return false
	}
	result, err := gate.Compare(run, promotion.Baseline)
	return err == nil && result.Exit() == gate.Worse
}
