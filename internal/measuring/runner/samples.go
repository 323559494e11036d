package runner

import (
	"fmt"

	"github.com/digline/digline-go/internal/measuring/suite"
)

// overrideSamples has the job take n samples of each case in place of the suite's.
func (j *Job) overrideSamples(n int) error {
	own := j.engine.Suite
	if n == 0 || n == own.Samples {
		return nil
	}
	if n > suite.MaxVerdicts/max(1, len(j.engine.Cases)) {
		return fmt.Errorf("--samples %d makes more than %d answers", n, suite.MaxVerdicts)
	}
	for i := range j.engine.Cases {
		for _, rule := range own.RulesFor(&j.engine.Cases[i]) {
			if rule.Bar.AtLeast != "" {
				return fmt.Errorf("--samples %d: check %q has at_least = %q, which counts on the suite's samples",
					n, rule.Name, rule.Bar.AtLeast)
			}
		}
	}
	overridden := *own
	overridden.Samples, overridden.AutoSamples, j.draft.Run.Provenance.AutoSamples = n, false, false
	j.engine.Suite, j.draft.Run.Provenance.Samples = &overridden, n
	return nil
}

// limitSampling sets what the job's purpose asks of its samples. A resumed run has said whether it takes them all.
func (j *Job) limitSampling() {
	o, partial, sampling := &j.options, j.draft.Run.Provenance.Partial, &j.engine.Sampling
	isShard := partial != nil && partial.Shard.Count > 0
	// No shard can tell whether the whole may pass.
	sampling.Every = sampling.Every || isShard || o.Samples > 0 || o.Complete != ""
	sampling.NoExtras = partial != nil && !isShard
	// A run that may make no call must not be blocked by trying to prove a fix.
	sampling.NoFixes = sampling.NoExtras || o.Replay.ReplayOnly
}
