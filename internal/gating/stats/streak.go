package stats

// StreakChance is the chance that so many samples of a run all miss what hits of the
// baseline's before samples did, when nothing changed. It is Fisher's exact test.
func StreakChance(hits, before, after int) float64 {
	chance := 1.0
	for i := range hits {
		chance *= float64(before-i) / float64(before+after-i)
	}
	return chance
}

// AllPass estimates, without bias, the chance that k tries of a case all pass.
func AllPass(passes, samples, k int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(0, passes-i)) / float64(samples-i)
	}
	return chance
}
