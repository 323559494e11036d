package record

import (
	"hash/maphash"
	"math"
	"reflect"
	"slices"
	"sync"
)

// VerdictLists lets the cases whose verdicts are equal share one list. Verdicts are most of a
// large run, and most are said many times. The zero value is ready, and safe for concurrent use.
type VerdictLists struct {
	mu    sync.Mutex
	known map[uint64][]Verdict
}

var listSeed = maphash.MakeSeed()

// Share gives a list equal to verdicts, which nobody may change. It does not keep its argument.
func (s *VerdictLists) Share(verdicts []Verdict) []Verdict {
	key := hashOf(verdicts)
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, found := s.known[key]; found && reflect.DeepEqual(known, verdicts) {
		return known
	}
	if s.known == nil {
		s.known = map[uint64][]Verdict{}
	}
	own := slices.Clip(append([]Verdict{}, verdicts...))
	s.known[key] = own
	return own
}

// hashOf takes numbers by their bits, since 0 and -0 compare equal and are written differently.
func hashOf(verdicts []Verdict) uint64 {
	var sum maphash.Hash
	sum.SetSeed(listSeed)
	add := func(numbers ...Float) {
		for _, number := range numbers {
			maphash.WriteComparable(&sum, math.Float64bits(float64(number)))
		}
	}
	for i := range verdicts {
		v := &verdicts[i]
		maphash.WriteComparable(&sum, [...]string{v.AssertionID, v.Reason, string(v.Metadata)})
		add(v.Threshold, v.Tolerance)
		add(v.Samples...)
		if v.Score != nil {
			add(*v.Score)
		}
	}
	return sum.Sum64()
}
