package runner

import (
	"cmp"
	"slices"
	"sync"
)

// probeCount is how many cases must all be denied for the key to be blamed.
// A filter that blocks half of a suite is taken for a bad key in 1 suite of 1,024.
const probeCount = 10

// scheduler hands out the samples to take, and tells a bad key from a filter that
// blocks some cases: both answer 401 or 403.
//
// It goes in suite order until a call is denied, and then calls the probe cases
// first. They are chosen by their ids alone, so neither the order of the cases
// nor the timing of the calls decides whether the run stops.
type scheduler struct {
	active  []activeCase
	samples int

	mu sync.Mutex
	// taken marks the samples that were handed out: all before next, and the probe cases'.
	taken []bool
	next  int
	// probeCases holds the first sample of each probe case.
	probeCases []int
	// undenied holds the probe cases that drew no denial so far. It is nil before the first.
	undenied map[string]bool
}

func newScheduler(active []activeCase, samples int) *scheduler {
	return &scheduler{active: active, samples: samples, taken: make([]bool, len(active)*samples)}
}

// nextSample gives the index of a sample that is still to take. There must be one.
func (d *scheduler) nextSample() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	for {
		i := d.next
		if len(d.probeCases) > 0 {
			i, d.probeCases = d.probeCases[0], d.probeCases[1:]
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
	wasProbe := d.undenied[id]
	delete(d.undenied, id)
	return wasProbe && len(d.undenied) == 0
}

// pickProbes chooses the probe cases. A run with too few cases has none, and little to save by stopping.
func (d *scheduler) pickProbes() {
	var asked []int
	ranks := make([]uint64, len(d.active))
	for i := range d.active {
		if t := &d.active[i]; t.Suspended == "" && t.Calibration == nil {
			asked, ranks[i] = append(asked, i), hashOf(t.ID)
		}
	}
	d.undenied = map[string]bool{}
	if len(asked) < probeCount {
		return
	}
	slices.SortFunc(asked, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	for _, i := range asked[:probeCount] {
		d.undenied[d.active[i].ID], d.probeCases = true, append(d.probeCases, i*d.samples)
	}
}
