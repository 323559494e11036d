package project

import (
	"fmt"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// Latest names the newest run of any kind.
const Latest = "latest"

// NoRunError says that nothing stored can be judged. It is not a refusal.
type NoRunError struct {
	Suite string
	// Changed lists the inputs that differ from the newest whole run's.
	Changed []string
	Hint    string
	// Stored is how many runs there are.
	Stored int
	// Flags is what the suggested command needs to reach the suite, with a leading space.
	Flags string
	// KeptElsewhere is set where a run can only be imported.
	KeptElsewhere bool
}

func (e *NoRunError) Error() string {
	if e.KeptElsewhere {
		return fmt.Sprintf("suite %s has no whole imported run that is newer than its baseline, so there is nothing to judge\n"+
			"ask the data owner for `digline export --run latest` and import it, or add --run latest to see the newest that is here", e.Suite)
	}
	message := fmt.Sprintf("no whole run of suite %s was made with the files as they are now", e.Suite)
	if e.Stored == 0 {
		message = fmt.Sprintf("suite %s has no run yet", e.Suite)
	}
	if len(e.Changed) > 0 {
		message += "\nchanged since the last run: " + words.Some(e.Changed)
	}
	if e.Hint != "" {
		message += "\n" + e.Hint
	}
	return message + "\ntype `digline check" + e.Flags + "`"
}

// Exit makes the error end a command as "could not be judged".
func (e *NoRunError) Exit() gate.Exit { return gate.Unjudged }

// ChooseRun reads the run that a --run value names: a key, Latest, or, when it
// is empty, the newest whole, live run made with the working tree's inputs.
func (p *Project) ChooseRun(name string) (*record.Run, error) {
	if p.KeptElsewhere() {
		return p.chooseProjection(name)
	}
	if name == "" {
		tree, err := p.Tree()
		if err != nil {
			// Maintainers may hold the suite file of a data owner, though not its cases.
			if baseline, _ := p.Store.ReadBaseline(); baseline != nil && baseline.Projected {
				return p.chooseProjection(name)
			}
			return nil, err
		}
		inputs, err := tree.Inputs()
		if err != nil {
			return nil, err
		}
		return MatchingRun(p.Store, tree, inputs)
	}
	if name != Latest {
		return p.Store.ReadRun(name)
	}
	listing, err := p.Store.List()
	if err != nil {
		return nil, err
	}
	latest, err := listing.Latest()
	if err != nil {
		return nil, err
	}
	if latest == nil {
		return nil, &NoRunError{Suite: p.Store.Suite}
	}
	return p.Store.ReadRun(latest.Key)
}

// MatchingRun reads the newest whole, live run made with a tree's inputs, or
// fails with a *NoRunError.
func MatchingRun(store *gitstore.Store, tree *Tree, inputs gitstore.Inputs) (*record.Run, error) {
	listing, err := store.List()
	if err != nil {
		return nil, err
	}
	match, err := listing.Matching(inputs.Digest())
	if err != nil {
		return nil, err
	}
	if match != nil {
		return store.ReadRun(match.Key)
	}
	none := &NoRunError{Suite: store.Suite, Stored: len(listing.Runs)}
	for _, run := range listing.Runs {
		if run.Inputs != "" && !run.Partial {
			none.Changed, err = ChangedSince(store, run.Inputs, inputs)
			none.Hint = tree.WatchHint(none.Changed)
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if len(listing.Runs) == 0 && len(listing.Strays) > 0 {
		none.Hint = "left out: " + listing.Strays[0].Message
	}
	return nil, none
}

// ChangedSince lists the files in which inputs differ from those behind a stored
// run's digest. It is empty when that run's list was not kept.
func ChangedSince(store *gitstore.Store, digest string, inputs gitstore.Inputs) ([]string, error) {
	earlier, err := store.ReadInputs(digest)
	if err != nil || earlier == nil {
		return nil, err
	}
	return earlier.Changed(inputs), nil
}
