package gate

import (
	"math"
	"slices"

	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/record"
)

// streak is a row whose samples in the run have all failed, or have all passed. One sample
// of the other kind ends it, so following a streak costs a flaky case about one call.
type streak struct {
	// length counts the samples of the streak, and needed how many prove a change.
	// needed is zero when there is no streak, or when the cap on samples could prove nothing.
	length, needed int
}

func (s streak) proven() bool { return s.needed > 0 && s.length >= s.needed }

// open reports whether more samples would prove the streak or end it.
func (s streak) open() bool { return s.length < s.needed }

// broken is the streak of failures of a row that used to pass, at least at times.
func (r *sampledRow) broken(retest Retest) streak {
	drop := rounded(stats.Mean(r.before) - stats.Mean(r.after))
	if drop <= r.excused() {
		return streak{}
	}
	// A graded score that sits on its threshold fails often, with nothing broken.
	withinRange := slices.Min(r.after) > slices.Min(r.before)
	if withinRange && float64(drop) <= math.Sqrt(stats.Variance(r.before)) {
		return streak{}
	}
	return r.streakOf(record.Fail, retest.level)
}

// fixed is the streak of passes of a row that failed in the baseline.
func (r *sampledRow) fixed(retest Retest) streak {
	if !r.nowPasses() || r.unscored() > 0 {
		return streak{}
	}
	return r.streakOf(record.Pass, retest.fixLevel)
}

func (r *sampledRow) streakOf(status record.Status, level float64) streak {
	all, threshold := r.all(), r.After.Threshold
	if countOf(status, all, threshold) < len(all) {
		return streak{}
	}
	others := len(r.before) - countOf(status, r.before, threshold)
	repeated := r.repeatedSamples()
	most := r.planned + r.lacking + record.MaxExtraSamples - repeated
	if others == 0 || stats.StreakChance(others, len(r.before), most) > level {
		return streak{}
	}
	// A run that stopped early proves nothing, so a streak takes in every planned sample.
	needed := max(1, len(r.after)+r.lacking-repeated)
	for stats.StreakChance(others, len(r.before), needed) > level {
		needed++
	}
	return streak{length: len(all) - repeated, needed: needed}
}

func countOf(status record.Status, samples []record.Float, threshold record.Float) (count int) {
	for _, score := range samples {
		tick(&count, record.StatusOf(score, threshold) == status)
	}
	return count
}
