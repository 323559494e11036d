package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/record"
)

// Retest is the most that a run may spend on extra samples.
type Retest struct {
	// Calls bounds them in all, and Samples for one case.
	Calls   int `json:"calls"`
	Samples int `json:"samples"`
	// Unprovable says that the baseline has too few samples, for its size, for
	// any number of extra ones to prove a single case worse.
	Unprovable bool `json:"unprovable,omitzero"`

	// level is the chance at which a retested row is proven to have moved.
	level float64
}

// PlanRetest sizes the extra samples of a run of so many cases, before it makes
// any call. They are enough to prove a broken case that passes once by chance.
// It is zero when the comparison will follow the row-by-row rule.
func PlanRetest(baseline *record.Run, rate record.Float, cases, samples int) Retest {
	if baseline == nil || RateInForce(baseline.FalseAlarmRate(), rate) == 0 {
		return Retest{}
	}
	level := extraLevel(baseline, RateInForce(baseline.FalseAlarmRate(), rate))
	before, extra := max(1, baseline.Provenance.Samples), min(3*max(1, samples), record.MaxExtraSamples)
	// Where no number could prove one, a few still tell a flaky check from a steady one.
	provable := stats.SeparationChance(before, samples+record.MaxExtraSamples) <= level
	tooFew := func() bool { return float64(before+1)*stats.SeparationChance(before, samples+extra) > level }
	for provable && extra < record.MaxExtraSamples && tooFew() {
		extra++
	}
	// A fifth more calls at most, but even a small suite may retest a few cases.
	return Retest{Calls: max(min(cases, 5)*extra, cases*samples/5), Samples: extra, Unprovable: !provable, level: level}
}

// extraLevel divides the extra samples' share among every row that could have
// been given any. The baseline fixes it, so that shards agree with their merger.
func extraLevel(baseline *record.Run, rate record.Float) float64 {
	tests := 0
	for i := range baseline.Results {
		result := &baseline.Results[i]
		tests += len(result.Verdicts)
		if result.Canary {
			tests += len(result.Verdicts)
		}
	}
	return extraShare * float64(rate) / float64(max(1, tests))
}

// Suspect is a case that looks worse than in the baseline.
type Suspect struct {
	*record.Case
	rows []sampledRow
	// move is the largest among the rows that look worse.
	move float64
}

// Suspects lists those among results, which had so many samples each, the largest move first.
func Suspects(results []record.Case, samples int, baseline *record.Run) []Suspect {
	partial := &record.Provenance{Version: record.ProvenanceVersion, Samples: samples, Partial: &record.Partial{}}
	r := &Result{Run: &record.Run{Results: results, Provenance: partial}, Baseline: baseline}
	r.pairCases()
	var suspects []Suspect
	rows := r.sampledRows()
	for i := range results {
		suspect, own := Suspect{Case: &results[i]}, 0
		for ; own < len(rows) && rows[own].CaseID == suspect.ID; own++ {
			if rows[own].suspect() {
				suspect.move = max(suspect.move, math.Abs(float64(rows[own].Delta)))
			}
		}
		suspect.rows, rows = rows[:own], rows[own:]
		if suspect.move > 0 {
			suspects = append(suspects, suspect)
		}
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Compare(b.move, a.move) })
	return suspects
}

// Wants reports whether a suspect that has had these extra samples should get
// more. They end early only where they prove nothing and no longer could, so
// looking at them on the way adds no false alarm.
func (r Retest) Wants(suspect Suspect, extra record.Extra) bool {
	if extra.Asked == 0 || extra.Asked >= r.Samples {
		return extra.Asked == 0
	}
	return slices.ContainsFunc(suspect.rows, func(row sampledRow) bool {
		row.take(suspect.Case, extra)
		return row.moves(0, r.level) || row.suspect() && (row.apart(row.all()) || row.provable(r))
	})
}
