package stats

import (
	"math"
	"slices"
)

// exactSteps bounds the work of counting every dealing. A test that needs more
// has so many samples that the normal curve is close.
const exactSteps = 2e7

// Test asks whether a run scores lower than its baseline, over one case or many.
type Test []Stratum

// Reversed asks whether the run scores higher.
func (t Test) Reversed() Test {
	reversed := make(Test, len(t))
	for i, s := range t {
		reversed[i] = s.reversed()
	}
	return reversed
}

// Z is how far the run is below the baseline, in standard deviations of chance.
func (t Test) Z() float64 {
	excess, variance, _ := t.moments()
	if variance == 0 {
		return 0
	}
	return excess / math.Sqrt(variance)
}

func (t Test) moments() (excess, variance, third float64) {
	for _, s := range t {
		e, v, k := s.moments()
		excess, variance, third = excess+e, variance+v, third+k
	}
	return excess, variance, third
}

// Proves reports whether chance would give so low a run at most level of the time.
func (t Test) Proves(level float64) bool {
	// The first condition only saves counting where the answer is plainly no.
	return level > 0 && normalTail(t.Z()) <= math.Cbrt(level) && t.P() <= level
}

// P is the chance of a run at least this low, when nothing changed.
func (t Test) P() float64 {
	steps, reach := 0.0, 0.0
	for _, s := range t {
		own := float64(s.reach() + 1)
		steps, reach = steps+own*(float64(len(s.values)*s.before)/2+reach), reach+own
		if steps > exactSteps {
			return t.approximateP()
		}
	}
	chances, seen := []float64{1}, 0
	for _, s := range t {
		chances, seen = convolve(chances, s.sums()), seen+sum(s.values[:s.before])
	}
	return sum(chances[seen:])
}

func convolve(a, b []float64) []float64 {
	both := make([]float64, len(a)+len(b)-1)
	for j, chance := range b {
		if chance == 0 {
			continue
		}
		to := both[j:]
		for i, other := range a {
			to[i] += chance * other
		}
	}
	return both
}

// approximateP corrects the normal curve for the steps that ties leave and for
// the skew of unequal sides, in each case only towards a larger answer.
func (t Test) approximateP() float64 {
	excess, variance, third := t.moments()
	if variance == 0 {
		return 1
	}
	gaps := 0
	for _, s := range t {
		gaps += s.gap()
	}
	deviation := math.Sqrt(variance)
	z := (excess - float64(gaps)/float64(2*len(t))) / deviation
	skew := max(0, third/(variance*deviation))
	if z > 1 && skew > 0 { // solves z = w + skew·(w²−1)/6 for w
		z = (math.Sqrt(9+skew*(6*z+skew)) - 3) / skew
	}
	return normalTail(z)
}

// LeastP is the smallest P that any dealing of these samples could give.
func (t Test) LeastP() float64 {
	least := 1.0
	for _, s := range t {
		if least *= s.leastChance(); least == 0 {
			break
		}
	}
	return least
}

// Share divides a rate among tests by Tarone's rule: one that could not reach
// its level however its samples fell takes none. It gives the level of each
// test, and a bound on what they spend together.
func Share(rate float64, leastPs []float64) (level, spent float64) {
	able := slices.DeleteFunc(slices.Clone(leastPs), func(least float64) bool { return least > rate })
	slices.Sort(able)
	count := len(able)
	for parts := 1; ; parts++ {
		level = rate / float64(parts)
		for count > 0 && able[count-1] > level*(1+1e-9) { // P and LeastP round differently
			count--
		}
		if count <= parts {
			return level, level * float64(count)
		}
	}
}

func normalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }
