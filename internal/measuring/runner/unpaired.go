package runner

import (
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// discardUnpaired ends the workers, and errors each case that may have been
// scored on another's reply: in the journal, so that a resumed run asks it
// again, and in the outcome unless that is nil.
func (x *execution) discardUnpaired(outcome *Outcome) error {
	reasons := map[string]string{}
	for _, caller := range []any{x.Target, x.Tools} {
		if workers, ok := caller.(target.Paired); ok {
			workers.Unpaired(reasons)
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	x.unanswered.Store(true)
	samples := x.Suite.Samples
	if x.planRetest().Calls > 0 {
		samples += record.MaxExtraSamples
	}
	for i := range x.Cases {
		c := &x.Cases[i]
		if reasons[c.ID] == "" || c.Suspended != "" {
			continue
		}
		failed := &failure{Kind: record.ErrorShape, Reason: redactText(x.Secrets, reasons[c.ID])}
		if outcome != nil {
			result := blank(c)
			result.ErrorKind, result.Verdicts = failed.Kind, errored(x.Suite.RulesFor(c), failed.Reason)
			outcome.Results[i] = result
			delete(outcome.Extra, c.ID)
		}
		for n := range samples {
			if err := x.note(&entry{slot: slot{Case: c.ID, Sample: n}, Taken: &sample{Failure: failed}}); err != nil {
				return err
			}
		}
	}
	return nil
}
