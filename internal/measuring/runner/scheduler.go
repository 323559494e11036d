package runner

import (
	"cmp"
	"slices"
	"sync"
)

// witnessCount is how many cases must all be denied for the key to be blamed.
// A filter that blocks half of a suite is taken for a bad key in 1 suite of 1,024.
const witnessCount = 10

// scheduler hands out the samples to take, and tells a bad key from a filter that
// blocks some cases: both answer 401 or 403.
//
// It goes in suite order until a call is denied, and then calls the witnesses
// first. They are chosen by their ids alone, so neither the order of the cases
// nor the timing of the calls decides whether the run stops.
type scheduler struct {
	trials  []trial
	samples int

	mu sync.Mutex
	// taken marks the samples that were handed out: all before next, and the witnesses'.
	taken []bool
	next  int
	// urgent holds the first sample of each witness.
	urgent []int
	// undenied holds the witnesses that drew no denial so far. It is nil before the first.
	undenied map[string]bool
}

func newScheduler(trials []trial, samples int) *scheduler {
	return &scheduler{trials: trials, samples: samples, taken: make([]bool, len(trials)*samples)}
}

// draw gives the index of a sample that is still to take. There must be one.
func (d *scheduler) draw() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	for {
		i := d.next
		if len(d.urgent) > 0 {
			i, d.urgent = d.urgent[0], d.urgent[1:]
		} else {
			d.next++
		}
		if !d.taken[i] {
			d.taken[i] = true
			return i
		}
	}
}

// deny notes that a call for a case was denied, and reports whether the key is to blame.
func (d *scheduler) deny(id string) (badKey bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.undenied == nil {
		d.pickProbes()
	}
	wasWitness := d.undenied[id]
	delete(d.undenied, id)
	return wasWitness && len(d.undenied) == 0
}

// pickProbes chooses the witnesses. A run with too few cases has none, and little to save by stopping.
func (d *scheduler) pickProbes() {
	var asked []int
	ranks := make([]uint64, len(d.trials))
	for i := range d.trials {
		if t := &d.trials[i]; t.Suspended == "" && t.Calibration == nil {
			asked, ranks[i] = append(asked, i), hashOf(t.ID)
		}
	}
	d.undenied = map[string]bool{}
	if len(asked) < witnessCount {
		return
	}
	slices.SortFunc(asked, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	for _, i := range asked[:witnessCount] {
		d.undenied[d.trials[i].ID], d.urgent = true, append(d.urgent, i*d.samples)
	}
}
