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
	overridden.Samples = n
	j.engine.Suite, j.draft.Run.Provenance.Samples = &overridden, n
	return nil
}
