package check

import (
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// Script is how a case's conversation goes. It is all zero for a case of one question.
type Script struct {
	// History comes before the first turn.
	History []record.Message
	Turns   []Turn
	// Simulation goes on after Turns, if it is set.
	Simulation *Simulation
	// ToolResults answer the tool calls of a provider target.
	ToolResults []ToolResult
}

// Turn is a message that the case gives the user. Expected, if set, stands in for the case's at this turn.
type Turn struct {
	User     string
	Expected any
}

// IsConversation reports whether the user's messages are the script's, and not made from variables.
func (s *Script) IsConversation() bool { return len(s.Turns) > 0 || s.Simulation != nil }

// MostTurns is how many replies the case can get: at least one.
func (s *Script) MostTurns() int {
	if s.Simulation != nil {
		return len(s.Turns) + s.Simulation.MaxTurns
	}
	return max(1, len(s.Turns))
}

// ToolResult is what a tool returns to a call that has at least these arguments.
type ToolResult struct {
	Tool      string
	Arguments record.Object
	Result    string
}

// ResultOf gives the first of the script's results that fits a call.
func (s *Script) ResultOf(call *record.ToolCall) (result string, found bool) {
	given, _ := parseArguments(call.Arguments)
	for _, listed := range s.ToolResults {
		if listed.Tool == call.Tool && countSame(listed.Arguments, given) == len(listed.Arguments) {
			return listed.Result, true
		}
	}
	return "", false
}

// Dialogue is where a conversation stands when the target is called.
type Dialogue struct {
	// Session is the same in every call of one conversation, and in no other.
	Session string
	// Earlier holds the turns that were answered, and User is the new message.
	Earlier []record.Turn
	User    string
	// Steps holds the tool calls that a provider's model has made in this turn, with their results.
	Steps []record.Step
}

// Messages is the history as an application gets it, ending with the user's new message.
func (c *Case) Messages() []any {
	messages := record.Messages(c.History, c.Now.Earlier)
	return asData(append(messages, record.Message{Role: string(llm.User), Content: c.Now.User}))
}

func asData(messages []record.Message) []any {
	data := make([]any, len(messages))
	for i, message := range messages {
		data[i] = record.Object{"role": message.Role, "content": message.Content}
	}
	return data
}
