package runner

import (
	"context"
	"testing"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
)

func TestEachCallHasItsOwnID(t *testing.T) {
	r := newRig(t, "samples = 2\nmin_agreement = '2/2'", priced+repeated, numbered(2)...)
	seen := map[llm.CallID]bool{}
	r.respond = func(ctx context.Context, model, prompt string, _ int) (*target.Completion, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		seen[llm.CallOf(ctx)] = true
		return usual(model, prompt), nil
	}
	rule := r.run(Options{}).Results[0].Verdicts[0].AssertionID
	equal(t, "ids", len(seen), r.calls)
	equal(t, "the target's", seen[llm.CallID{Case: "c1", Sample: 1}], true)
	equal(t, "the judge's third", seen[llm.CallID{Case: "c1", Sample: 1, Turn: 2, Check: rule, Judge: "openai/judge"}], true)
}
