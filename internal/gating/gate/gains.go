package gate

import (
	"slices"

	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/record"
)

// A fix is held to a tenth of the false-alarm rate, or of usualRate without one, so that
// chance next to never asks for a promotion.
const (
	fixShare  = 0.1
	usualRate = 0.05
	// fixTests counts the ways to prove one, which split that: by planned samples, across cases, by a streak.
	fixTests = 3
)

// GivesUp reports whether promoting the run accepts what the gate would have stopped.
func (r *Result) GivesUp() bool { return r.Baseline != nil && r.Exit() != Fine }

// Gains lists the rows that pass and that the baseline does not protect: the new
// ones, and those that are proven fixed. A new case that fails has nothing to lose.
func (r *Result) Gains() []*Row {
	failing := map[string]bool{}
	for _, id := range r.Cases.AddedFailing {
		failing[id] = true
	}
	fixed := r.provenFixes()
	return r.Select(func(row *Row) bool {
		isNew := row.Outcome == New && row.Counted() && !row.Unpaired
		return fixed[row] || isNew && row.After.Status == record.Pass && !failing[row.CaseID]
	})
}

// provenFixes holds the rows that went from failing to passing, and not by chance.
func (r *Result) provenFixes() map[*Row]bool {
	level := fixShare * usualRate
	if r.Noise != nil {
		level = fixShare * float64(r.Noise.Rate)
	}
	rows := r.sampledRows()
	var leastPs []float64
	for _, row := range rows {
		if row.ranks != nil {
			leastPs = append(leastPs, row.ranks.Reversed().LeastP())
		}
	}
	rowLevel, _ := stats.Share(level/fixTests, leastPs)
	checks := byCheck(rows)

	fixed := map[*Row]bool{}
	for _, check := range checks {
		if !slices.ContainsFunc(check.rows, (*sampledRow).nowPasses) {
			continue
		}
		betterAcross := check.test(stats.Scaled).Reversed().Proves(level / fixTests / float64(len(checks)))
		for _, row := range check.rows {
			if !row.nowPasses() {
				continue
			}
			// Under a rate, samples that agree show a check to be steady only if there are enough of them.
			enough := r.Noise == nil || stats.SeparationChance(len(row.before), len(row.after)) <= level
			steady := !check.noisy && enough
			// Under samples = "auto", the rows that look fixed would set their own level.
			byPlanned := !r.Run.Provenance.AutoSamples && row.ranks != nil && row.ranks.Reversed().Proves(rowLevel)
			byStreak := r.Noise != nil && row.fixed(r.Noise.retest).proven()
			fixed[row.Row] = steady || betterAcross || byPlanned || byStreak
		}
	}
	return fixed
}

// FixesToProve reports whether the run lacks the further samples that could prove a fix.
func (r *Result) FixesToProve() bool {
	return r.Noise != nil && slices.ContainsFunc(r.sampledRows(), r.looksFixed) && len(r.Gains()) == 0
}

func (r *Result) looksFixed(row *sampledRow) bool { return row.fixed(r.Noise.retest).open() }

func (r *sampledRow) nowPasses() bool {
	return r.Flipped() && r.After.Status == record.Pass && !r.Canary
}
