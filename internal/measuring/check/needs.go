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
	NeedsNothing Need = iota
	NeedsExpected
	NeedsContext
	NeedsCost
	NeedsToolCalls
	NeedsFirstToken
)

var needs = map[string]Need{
	"equals": NeedsExpected, "levenshtein": NeedsExpected,
	"faithfulness": NeedsContext, "cost_budget": NeedsCost, "first_token_budget": NeedsFirstToken,
	"tools_called": NeedsToolCalls, "tool_called_with": NeedsToolCalls, "subsequence": NeedsToolCalls,
	"before": NeedsToolCalls, "never": NeedsToolCalls, "max_steps": NeedsToolCalls,
}

// WouldCall reports whether judging an answer gets as far as a grader, so that
// trying again may end otherwise. An answer that is no longer held may be nil.
func (r *Rule) WouldCall(c *Case, answer *record.Response) bool {
	if !r.MakesCalls() || answer == nil {
		return r.MakesCalls()
	}
	_, err := r.subject(c, answer)
	return err == nil
}

// Lacks gives what the check needs and neither it nor the case holds. The target may yet report that.
func (r *Rule) Lacks(c *Case) Need {
	hasText := func(passage string) bool { return strings.TrimSpace(passage) != "" }
	switch need := needs[r.Type]; {
	case need == NeedsExpected && c.Expected != nil:
	case need == NeedsContext && (r.Evidence != nil || slices.ContainsFunc(c.Context, hasText)):
	default:
		return need
	}
	return NeedsNothing
}
