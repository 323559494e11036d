package comparison

import (
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/recording"
	"github.com/digline/digline-go/internal/measuring/replay"
)

// RequestDifference gives a case's first request that differs from the baseline's,
// or nil when there is none or its recordings are not here.
func (c *Comparison) RequestDifference(id string) *replay.Difference {
	if c.Baseline == nil || c.Run.Replay() == nil {
		return nil
	}
	return inRecordings(c.project, func(store *recording.Store) *replay.Difference {
		return replay.FirstDifference(store, c.Baseline, c.Run, id)
	})
}

// UnstableRequest gives the run's example of a request that changes by itself, or nil.
func (c *Comparison) UnstableRequest() *replay.Difference {
	facts := c.Run.Replay()
	if facts == nil || facts.Unstable == nil {
		return nil
	}
	return inRecordings(c.project, func(store *recording.Store) *replay.Difference {
		return replay.Compare(store, facts.Unstable.Before, c.Run.Calls().Of(facts.Unstable.Case, 0), facts)
	})
}

func inRecordings(p *project.Project, find func(*recording.Store) *replay.Difference) *replay.Difference {
	if p == nil {
		return nil
	}
	store, err := recording.Open(p.Store)
	if err != nil { // a result stands without its diffs
		return nil
	}
	defer store.Close()
	return find(store)
}
