package runner

import (
	"cmp"
	"slices"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/suite"
)

// widestConcurrency is where the search for a hosted model's concurrency ends.
const widestConcurrency = 64

// concurrency gives how many calls are in flight at first, and at most. They differ when the user
// set no number and only hosted models are called: programs and local servers share this machine.
func concurrency(s *suite.Suite, asked int) (first, most int) {
	first = cmp.Or(asked, s.Concurrency)
	local := func(rule *check.Rule) bool { return rule.Program != nil || rule.Model != nil && !rule.Model.Hosted() }
	hosted := s.Target.Provider != nil && s.Target.Provider.Model.Hosted()
	if asked != 0 || s.ConcurrencySet || !hosted || slices.ContainsFunc(s.Graders(), local) {
		return first, first
	}
	return first, widestConcurrency
}
