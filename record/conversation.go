package record

import (
	"slices"
	"strings"
)

// Passage is a text that the application retrieved. ID names its source, if the application does.
type Passage struct {
	ID      string  `json:"id,omitzero"`
	Text    string  `json:"text"`
	Unknown Unknown `json:",embed"`
}

// Message is one entry of a case's fixed history.
type Message struct {
	Content string  `json:"content"`
	Role    string  `json:"role"`
	Unknown Unknown `json:",embed"`
}

// Turn is a user's message and the application's reply to it.
type Turn struct {
	Reply Response `json:"reply"`
	// Simulated says that a model wrote the user's message.
	Simulated bool    `json:"simulated,omitzero"`
	User      string  `json:"user"`
	Unknown   Unknown `json:",embed"`
}

// Why a conversation ended.
const (
	EndedScript   = "script"
	EndedGoalMet  = "goal_met"
	EndedGaveUp   = "gave_up"
	EndedMaxTurns = "max_turns"
)

// Text is the answer's text, or "" when it was not kept.
func (r *Response) Text() string {
	if r.Output == nil {
		return ""
	}
	return *r.Output
}

// Messages lists a history and the turns that follow it, without their tool calls.
func Messages(history []Message, turns []Turn) []Message {
	messages := slices.Clone(history)
	for i := range turns {
		messages = append(messages,
			Message{Role: "user", Content: turns[i].User}, Message{Role: "assistant", Content: turns[i].Reply.Text()})
	}
	return messages
}

// Transcript writes each message under its role. A user's message that stands alone needs none.
func Transcript(messages []Message) string {
	if len(messages) == 1 {
		return messages[0].Content
	}
	parts := make([]string, len(messages))
	for i, message := range messages {
		parts[i] = message.Role + ": " + message.Content
	}
	return strings.Join(parts, "\n\n")
}

// JoinTurns makes one answer of a conversation of at least one turn: its last
// reply, with all that led to it as the input, and with the calls, passages and costs of every turn.
func JoinTurns(history []Message, turns []Turn) *Response {
	replies := make([]Response, len(turns))
	for i := range turns {
		replies[i] = turns[i].Reply
	}
	whole := JoinReplies(replies)
	messages := Messages(history, turns)
	whole.History, whole.Turns, whole.Input = history, turns, new(Transcript(messages[:len(messages)-1]))
	return whole
}

// JoinReplies gives the last of several replies, with the calls, passages and costs of all.
// A sum or a list of calls is unknown if any reply left out its part.
func JoinReplies(replies []Response) *Response {
	last := &replies[len(replies)-1]
	whole := &Response{Kind: last.Kind, Output: last.Output, Finish: last.Finish, Input: last.Input}
	whole.FirstTokenMS = last.FirstTokenMS
	whole.CostUSD = sumOf(replies, func(r *Response) *Float { return r.CostUSD })
	whole.LatencyMS = sumOf(replies, func(r *Response) *Float { return r.LatencyMS })
	whole.Tools = listOf(replies, func(r *Response) []*string { return r.Tools })
	whole.ToolCalls = listOf(replies, func(r *Response) []ToolCall { return r.ToolCalls })
	whole.Steps = listOf(replies, func(r *Response) []Step { return r.Steps })
	for i := range whole.Steps {
		whole.Steps[i].Index = i
	}
	var totals Totals
	seen := map[[2]string]bool{}
	for i := range replies {
		reply := &replies[i]
		totals.Count(reply.Usage, nil)
		whole.Redacted = whole.Redacted || reply.Redacted
		if reply.Context != nil && whole.Context == nil {
			whole.Context = []Passage{}
		}
		for _, passage := range reply.Context {
			key := [2]string{passage.ID, passage.Text}
			if !seen[key] {
				seen[key], whole.Context = true, append(whole.Context, passage)
			}
		}
	}
	if totals.Counted == totals.Calls {
		whole.Usage = totals.Tokens
	}
	return whole
}

func sumOf(replies []Response, part func(*Response) *Float) *Float {
	var sum Float
	for i := range replies {
		value := part(&replies[i])
		if value == nil {
			return nil
		}
		sum += *value
	}
	return &sum
}

func listOf[T any](replies []Response, part func(*Response) []T) []T {
	all := []T{}
	for i := range replies {
		items := part(&replies[i])
		if items == nil {
			return nil
		}
		all = append(all, items...)
	}
	return all
}
