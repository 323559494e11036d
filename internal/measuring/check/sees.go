package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/record"
)

// What a judge may read beside the answer.
const (
	seesToolCalls = "tool_calls"
	seesContext   = "context"
	seesExpected  = "expected"
)

// readSees reads sees, of which a check may list the choices.
func (d *draft) readSees(choices ...string) {
	d.sees = d.Strings("sees")
	for _, part := range d.sees {
		if !slices.Contains(choices, part) {
			d.Problem("sees", "sees holds %q, and %s takes only %s", part, d.Type, strings.Join(choices, ", "))
		}
	}
	if len(d.sees) > 0 {
		d.identity["sees"] = slices.Compact(slices.Sorted(slices.Values(d.sees)))
	}
}

// material lists what a judge reads after its task, ending with the answer.
func (r *Rule) material(s subject) ([]string, error) {
	blocks := slices.Concat(contextBlock(s.Context), s.inputBlock())
	if slices.Contains(r.sees, seesContext) {
		retrieved := s.soFar().Context
		if retrieved == nil {
			return nil, errNoRetrieval
		}
		text := cmp.Or(strings.Join(textsOf(retrieved), "\n\n"), "(nothing)")
		blocks = append(blocks, dataBlock("The passages that the application retrieved:", text))
	}
	if slices.Contains(r.sees, seesToolCalls) {
		calls, err := s.toolCallLines()
		if err != nil {
			return nil, err
		}
		const label = "Every tool call that the application made, with its result. What is not listed did not happen:"
		blocks = append(blocks, dataBlock(label, cmp.Or(strings.Join(calls, "\n"), "(none)")))
	}
	if slices.Contains(r.sees, seesExpected) {
		if s.Expected == nil {
			return nil, errNoExpected
		}
		blocks = append(blocks, s.expectedBlock())
	}
	// An empty answer is shown too: it is still the thing to judge.
	return append(blocks, dataBlock("Output to judge:", s.output)), nil
}

func contextBlock(passages []string) []string {
	if text := strings.Join(passages, "\n"); text != "" {
		return []string{dataBlock("Context:", text)}
	}
	return nil
}

func (s subject) inputBlock() []string {
	if input := s.soFar().Input; input != nil && *input != "" {
		return []string{dataBlock("Input:", *input)}
	}
	return nil
}

func (s subject) expectedBlock() string {
	return dataBlock("Reference answer:", formatVariable(s.Expected))
}

// toolCallLines lists the calls so far, in a conversation with the turn of each.
func (s subject) toolCallLines() (lines []string, err error) {
	turns := s.soFar().Turns
	if turns == nil {
		turns = []record.Turn{{Reply: *s.answer}}
	}
	for turn := range turns {
		reply := &turns[turn].Reply
		names, err := calledTools(reply)
		if err != nil {
			return nil, err
		}
		for i, arguments := range callArguments(reply, len(names)) {
			line := cmp.Or(names[i], "(unnamed)") + " " + *cmp.Or(arguments, new("(arguments not reported)"))
			if len(turns) > 1 {
				line = fmt.Sprintf("turn %d: %s", turn+1, line)
			}
			var call record.ToolCall
			if len(reply.ToolCalls) == len(names) {
				call = reply.ToolCalls[i]
			}
			if call.Status == "error" {
				line += " FAILED"
			}
			lines = append(lines, line+" -> "+*cmp.Or(call.Result, new("(result not reported)")))
		}
	}
	return lines, nil
}
