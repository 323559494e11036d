package check

import (
	"slices"
	"strings"

	"github.com/digline/digline-go/record"
)

// Need is something besides the answer's text without which a check gives no verdict.
type Need int

// What a check can need.
const (
	NeedsExpected Need = iota + 1
	NeedsContext
	NeedsCost
	NeedsToolCalls
	NeedsFirstToken
	NeedsSources
	NeedsRetrieval
)

var needs = map[string][]Need{
	"equals": {NeedsExpected}, "levenshtein": {NeedsExpected}, "numeric": {NeedsExpected},
	"similar": {NeedsExpected}, "faithfulness": {NeedsContext},
	"cost_budget": {NeedsCost}, "first_token_budget": {NeedsFirstToken},
	"tools_called": {NeedsToolCalls}, "tool_called_with": {NeedsToolCalls}, "subsequence": {NeedsToolCalls},
	"before": {NeedsToolCalls}, "never": {NeedsToolCalls}, "max_steps": {NeedsToolCalls},
	"tool_calls_valid": {NeedsToolCalls}, "retrieved": {NeedsSources, NeedsRetrieval},
	"context_relevance": {NeedsRetrieval}, "context_recall": {NeedsExpected, NeedsRetrieval},
}

var needsToSee = map[string]Need{
	seesExpected: NeedsExpected, seesContext: NeedsRetrieval, seesToolCalls: NeedsToolCalls,
}

// WouldCall reports whether judging an answer gets as far as a grader, so that
// trying again may end otherwise. An answer that is no longer held may be nil.
func (r *Rule) WouldCall(c *Case, answer *record.Response) bool {
	if !r.MakesCalls() || answer == nil {
		return r.MakesCalls()
	}
	answer = r.splitTranscript(answer)
	if answer.Turns != nil { // its turns may be of several kinds
		return r.Turn() <= len(answer.Turns) && !answer.Redacted
	}
	return r.prepare(&subject{Case: c, answer: answer}) == nil
}

// Lacks lists what the check needs and neither it nor the case holds. The target may yet report that.
func (r *Rule) Lacks(c *Case) []Need {
	all := slices.Clone(needs[r.Type])
	for _, part := range r.sees {
		all = append(all, needsToSee[part])
	}
	return slices.DeleteFunc(all, func(need Need) bool {
		switch need {
		case r.supplies:
			return true
		case NeedsExpected:
			return c.Expected != nil || r.readsExpectedTurn(c)
		case NeedsContext:
			return r.Evidence != nil || !isBlank(strings.Join(c.Context, ""))
		}
		return need == NeedsSources && c.Sources != nil
	})
}

// readsExpectedTurn reports whether a turn that the check may read has an expected of its own.
func (r *Rule) readsExpectedTurn(c *Case) bool {
	for i, turn := range c.Turns {
		mayRead := r.Turn() == i+1 || r.scope == lastTurn && i == len(c.Turns)-1 || r.readsEachTurn()
		if mayRead && turn.Expected != nil {
			return true
		}
	}
	return false
}
