package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// messageVariable is where a provider's prompt takes each of the user's messages in a conversation.
const messageVariable = "message"

// splitTemplates gives the templates that open a conversation, and the one that
// wraps each of the user's messages. With no prompt_file, that is the message alone.
func (p *ProviderTarget) splitTemplates() (opening []Template, wrapper Template) {
	if last := len(p.Templates) - 1; last >= 0 && p.Templates[last].Role == llm.User {
		return p.Templates[:last], p.Templates[last]
	}
	return p.Templates, Template{Role: llm.User, Text: "{" + messageVariable + "}"}
}

// conversation is all that a provider's model is sent at one point of a conversation.
func (p *ProviderTarget) conversation(c *check.Case) ([]llm.Message, error) {
	opening, wrapper := p.splitTemplates()
	messages, err := fillAll(opening, c)
	if err != nil || c.Now == nil {
		return messages, err
	}
	own := *c
	own.Vars = record.Object{}
	maps.Copy(own.Vars, c.Vars)
	say := func(text string) {
		own.Vars[messageVariable] = text
		message, errFill := wrapper.fill(&own)
		messages, err = append(messages, message), cmp.Or(err, errFill)
	}
	for _, message := range c.History {
		switch role := llm.Role(message.Role); role {
		case llm.User:
			say(message.Content)
		case llm.System: // providers take these before any example of the prompt's
			at := slices.IndexFunc(messages, func(m llm.Message) bool { return m.Role != llm.System })
			if at < 0 {
				at = len(messages)
			}
			messages = slices.Insert(messages, at, llm.TextMessage(role, message.Content))
		default:
			messages = append(messages, llm.TextMessage(role, message.Content))
		}
	}
	for i := range c.Now.Earlier {
		turn := &c.Now.Earlier[i]
		say(turn.User)
		messages = withSteps(messages, turn.Reply.Steps)
		messages = append(messages, llm.TextMessage(llm.Assistant, turn.Reply.Text()))
	}
	say(c.Now.User)
	return messages, err
}

// withSteps adds each round of a tool loop: the model's calls, then their results.
func withSteps(messages []llm.Message, steps []record.Step) []llm.Message {
	for i, step := range steps {
		if step.Actor != "tool" {
			continue
		}
		if before := steps[i-1]; before.Actor == "model" {
			asking := llm.Message{Role: llm.Assistant}
			if before.Result != nil && strings.TrimSpace(*before.Result) != "" {
				asking.Parts = []llm.Part{{Text: *before.Result}}
			}
			messages = append(messages, asking, llm.Message{Role: llm.User})
		}
		asking, answering := &messages[len(messages)-2], &messages[len(messages)-1]
		// The same in every run, so that replay matches. Mistral takes only nine letters and digits.
		id := fmt.Sprintf("c%05d%03d", len(messages), len(asking.Calls))
		call := llm.ToolUse{ID: id, Tool: step.Tool, Arguments: cmp.Or(*step.Arguments, "{}"), Result: *step.Result}
		asking.Calls, answering.Results = append(asking.Calls, call), append(answering.Results, call)
	}
	return messages
}

// findUnsentMessages reports a target that would never see what the user says in a conversation.
func (m *mistakes) findUnsentMessages(s *Suite) {
	if provider := s.Target.Provider; provider != nil {
		if _, wrapper := provider.splitTemplates(); !strings.Contains(wrapper.Text, "{"+messageVariable+"}") {
			m.refuseIn(wrapper.File, "a conversation's messages would not be sent: "+
				"write {%s} in the prompt where each goes, or keep only the system prompt", messageVariable)
		}
	}
	if s.Target.HTTP != nil && !strings.Contains(strings.Join(s.Target.HTTP.texts(), "\n"), "{case.message") {
		m.refuseIn(s.Path, `a conversation's messages would not be sent: `+
			`put "case.messages" in the request, or "case.message" and "case.session"`)
	}
}
