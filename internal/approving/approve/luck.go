package approve

import (
	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// luckOf sets a run beside the newest others of the same inputs. It only feeds
// a warning, so a run that cannot be read is passed over.
func luckOf(store *gitstore.Store, run *record.Run) *gate.Luck {
	const mostRuns = 5
	listing, err := store.List()
	if err != nil || run.InputsDigest() == "" {
		return nil
	}
	var others []*record.Run
	for _, listed := range listing.Runs {
		if len(others) == mostRuns || listed.Inputs != run.InputsDigest() || listed.Partial || listed.Key == run.Key() {
			continue
		}
		if other, err := store.ReadRun(listed.Key); err == nil {
			others = append(others, other)
		}
	}
	return gate.Lucky(run, others)
}
