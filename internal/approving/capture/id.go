// Package capture grows a suite from what the application got wrong. It lists
// what a log's labels contradict and files what a person elects; it ranks
// nothing and infers nothing.
package capture

import (
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
)

// ID names the case of an input, so that one input is one case on every branch.
func ID(vars record.Object) string {
	return ledger.CasePrefix + record.Style{Rounded: true}.Hash(vars)
}

// HeldBy indexes a suite's cases by their own ids and by those of their inputs.
func HeldBy(s *suite.Suite) map[string]*suite.Case {
	held := make(map[string]*suite.Case, 2*len(s.Cases))
	for i := range s.Cases {
		c := &s.Cases[i]
		held[c.ID], held[ID(c.Vars)] = c, c
	}
	return held
}
