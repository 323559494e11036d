package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/digline/digline-go/record"
)

// Mean is the mean of one or more scores.
func Mean(scores []record.Float) float64 { return float64(sum(scores)) / float64(len(scores)) }

// Variance is the unbiased variance of scores, and 0 for a single one.
func Variance(scores []record.Float) float64 {
	mean, squares := Mean(scores), 0.0
	for _, score := range scores {
		squares += (float64(score) - mean) * (float64(score) - mean)
	}
	return squares / float64(max(1, len(scores)-1))
}

// Change estimates how a check's mean over its cases moved. The cases are
// fixed, so the only error is that of sampling each of them.
type Change struct {
	Cases int

	before, after, variance float64
	// unsure is the denominator of Welch and Satterthwaite's degrees of freedom.
	unsure  float64
	samples int
	graded  bool
}

// Add takes in the samples of one case.
func (c *Change) Add(before, after []record.Float) {
	c.Cases, c.samples = c.Cases+1, c.samples+len(after)
	c.before, c.after = c.before+Mean(before), c.after+Mean(after)
	for _, side := range [][]record.Float{before, after} {
		// One sample shows no spread, so the other side's stands in.
		spread := side
		if len(side) == 1 {
			spread = slices.MaxFunc([][]record.Float{before, after}, byLength)
		}
		variance := Variance(spread) / float64(len(side))
		c.variance, c.unsure = c.variance+variance, c.unsure+variance*variance/float64(max(1, len(spread)-1))
		for _, score := range side {
			c.graded = c.graded || score != 0 && score != 1
		}
	}
}

func byLength(a, b []record.Float) int { return len(a) - len(b) }

// Means gives the mean score of each side.
func (c *Change) Means() (before, after float64) {
	return c.before / float64(c.Cases), c.after / float64(c.Cases)
}

func (c *Change) standardError() float64 { return math.Sqrt(c.variance) / float64(c.Cases) }

// Margin is how far the true change may lie to one side of the measured one,
// but for a chance of tail, which is at most one half.
func (c *Change) Margin(tail float64) float64 {
	if c.unsure == 0 {
		return 0
	}
	return c.standardError() * studentQuantile(tail, c.variance*c.variance/c.unsure)
}

// SmallestDrop estimates the drop of the mean that a test at level catches four
// times in five, if both sides had factor times their samples.
func (c *Change) SmallestDrop(level, factor float64) float64 {
	const power = 0.8
	z := mathext.NormalQuantile(power) - mathext.NormalQuantile(level)
	noise := z * z * c.standardError() * c.standardError() / factor
	if c.graded {
		return math.Sqrt(noise)
	}
	// Failures come one whole sample at a time, so a drop brings noise of its own.
	own := z * z / (float64(c.samples) * factor)
	return (own + math.Sqrt(own*own+4*noise)) / 2
}

// SamplesToHalve is how many samples of each case, on both sides, halve SmallestDrop.
func (c *Change) SamplesToHalve(level float64) int {
	now := float64(c.samples) / float64(c.Cases)
	samples, half := math.Ceil(now), c.SmallestDrop(level, 1)/2
	for c.SmallestDrop(level, samples/now) > half*(1+1e-9) {
		samples++
	}
	return int(samples)
}

func studentQuantile(tail, freedom float64) float64 {
	if freedom > 1000 {
		return -mathext.NormalQuantile(tail)
	}
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 2*tail)
	return math.Sqrt(freedom * (1 - x) / x)
}
