package project

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/remedy"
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
	// KeptElsewhere is set where a run can only be imported.
	KeptElsewhere bool
}

var askForExport = remedy.Export.With("--run", Latest).Anywhere()

func (e *NoRunError) Error() string {
	if e.KeptElsewhere {
		return fmt.Sprintf("suite %s has no whole imported run that is newer than its baseline, "+
			"so there is nothing to compare\nask the data owner for %s and import it, "+
			"or add --run latest to see the newest that is here", e.Suite, askForExport)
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
	return message + "\ntype " + remedy.Check.String()
}

// Suggests gives the command in the message.
func (e *NoRunError) Suggests() []remedy.Command { return []remedy.Command{remedy.Check} }

// Exit makes the error end a command as "could not be judged".
func (e *NoRunError) Exit() gate.Exit { return gate.Unjudged }

// ChooseRun reads the run that a --run value names: a key, Latest, or, when it
// is empty, the newest whole, live run made with the working tree's inputs.
func (p *Project) ChooseRun(name string) (*record.Run, error) {
	if p.KeptElsewhere() {
		return p.chooseProjection(name)
	}
	if name == "" {
		tree, err := p.TreeWithoutCases()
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
		return p.CurrentRun(tree, inputs)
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

// CurrentRuns lists the stored runs, and those of them that are whole and were made
// with these inputs and today's local ones, newest first.
func (p *Project) CurrentRuns(inputs gitstore.Inputs) (*gitstore.Listing, []gitstore.Summary, error) {
	listing, err := p.Store.List()
	if err != nil {
		return nil, nil, err
	}
	local, err := p.Local()
	if err != nil {
		return nil, nil, err
	}
	current, err := listing.Current(inputs.Digest(), local)
	return listing, current, err
}

// CurrentRun reads the newest whole, live run made with the working tree's inputs, or fails with a *NoRunError.
func (p *Project) CurrentRun(tree *Tree, inputs gitstore.Inputs) (*record.Run, error) {
	listing, current, err := p.CurrentRuns(inputs)
	if err != nil {
		return nil, err
	}
	if len(current) > 0 {
		return p.Store.ReadRun(current[0].Key)
	}

	none := &NoRunError{Suite: p.Store.Suite, Stored: len(listing.Runs)}
	if len(listing.Runs) == 0 && len(listing.Strays) > 0 {
		none.Hint = "left out: " + listing.Strays[0].Message
	}
	for _, last := range listing.Runs {
		if last.Inputs != "" && !last.Partial {
			none.Changed, err = p.ChangedSince(last.Inputs, last.Local, inputs)
			none.Hint = tree.WatchHint(none.Changed)
			return nil, cmp.Or[error](err, none)
		}
	}
	return nil, none
}

// ChangedSince lists what differs between the working tree, which has these inputs,
// and a run that recorded this digest and these local inputs.
func (p *Project) ChangedSince(digest string, then record.Local, inputs gitstore.Inputs) ([]string, error) {
	now, err := p.Local()
	if err != nil {
		return nil, err
	}
	changed, err := changedFiles(p.Store, digest, inputs)
	changed = append(changed, then.Changed(now)...)
	slices.Sort(changed)
	return slices.Compact(changed), err
}

// changedFiles lists the files in which inputs differ from those behind a stored
// run's digest. It is empty when that run's list was not kept.
func changedFiles(store *gitstore.Store, digest string, inputs gitstore.Inputs) ([]string, error) {
	earlier, err := store.ReadInputs(digest)
	if err != nil || earlier == nil {
		return nil, err
	}
	return earlier.Changed(inputs), nil
}
