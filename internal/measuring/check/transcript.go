package check

import (
	"slices"
	"strings"

	"github.com/digline/digline-go/record"
)

// splitTranscript makes a conversation of an answer that is one, for a check that reads a reply at
// a time. It gives any other answer as it is, and so too one in which the application says nothing.
func (r *Rule) splitTranscript(answer *record.Response) *record.Response {
	isTranscript := answer.Kind == record.Conversation && answer.Turns == nil
	readsReplies := r.hasTurn || !slices.Contains(r.accepts, record.Conversation)
	if !isTranscript || !readsReplies || r.ignoresOutput || r.narrowed || r.selector.path != "" {
		return answer
	}
	value, _ := record.ParseValue([]byte(answer.Text()), asRFC8259...)
	messages, _ := value.([]any)
	var turns []record.Turn
	var user, replies []string
	endTurn := func() {
		if replies != nil {
			reply := record.Response{Kind: record.Text, Output: new(strings.Join(replies, "\n\n"))}
			turns = append(turns, record.Turn{User: strings.Join(user, "\n\n"), Reply: reply})
			user, replies = nil, nil
		}
	}
	for _, message := range messages {
		fields, _ := message.(record.Object)
		role, _ := fields["role"].(string)
		content, _ := fields["content"].(string)
		switch strings.ToLower(role) {
		case "system", "developer", "tool", "function":
		case "user", "human":
			endTurn()
			user = append(user, content)
		default: // under whatever name the application speaks
			replies = append(replies, content)
		}
	}
	endTurn()
	if turns == nil {
		return answer
	}
	split := record.JoinTurns(nil, turns)
	split.Redacted = answer.Redacted
	return split
}

// withAsides puts before a reply what a model said along with its tool calls, which a user may see too.
func withAsides(answer *record.Response) string {
	var said strings.Builder
	for _, step := range answer.Steps {
		if step.Actor == "model" && step.Result != nil && *step.Result != answer.Text() {
			said.WriteString(*step.Result + "\n\n")
		}
	}
	return said.String() + answer.Text()
}
