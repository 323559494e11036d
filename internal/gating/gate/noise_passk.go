package gate

import (
	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/record"
)

// PassK gives pass^1, pass^2 and so on: the chance that k tries of a case all pass every check,
// as a mean over the cases. It goes as far as every case has samples, and is nil below two.
func PassK(run *record.Run) []record.Float {
	if run == nil || run.Provenance.Samples < 2 {
		return nil
	}
	var cases []*record.Case
	samples := run.Provenance.Samples
	for i := range run.Results {
		result := &run.Results[i]
		if !result.Ordinary() || !result.Scored() || result.FirstError() != nil {
			continue
		}
		// Under min_agreement, scores that leave out a sample do not line up with the others.
		if taken := result.FewestSamples(); taken == run.Provenance.Samples || run.Provenance.AutoSamples {
			cases, samples = append(cases, result), min(samples, taken)
		}
	}
	if len(cases) == 0 || samples < 2 {
		return nil
	}
	byPasses := map[int]int{}
	for _, result := range cases {
		byPasses[passingSamples(result, samples)]++
	}
	chances := make([]record.Float, samples)
	for i := range chances {
		var sum float64
		for passes := i + 1; passes <= samples; passes++ {
			if count := byPasses[passes]; count > 0 {
				sum += float64(count) * stats.AllPass(passes, samples, i+1)
			}
		}
		chances[i] = rounded(sum / float64(len(cases)))
	}
	return chances
}

// passingSamples counts those among a case's first that pass every check.
func passingSamples(result *record.Case, first int) (count int) {
	for n := range first {
		passes := true
		for i := range result.Verdicts {
			verdict := &result.Verdicts[i]
			passes = passes && record.StatusOf(verdict.Samples[n], verdict.Threshold) == record.Pass
		}
		tick(&count, passes)
	}
	return count
}
