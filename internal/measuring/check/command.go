package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

var errNoObject = errors.New(`the command did not print one JSON object such as {"score": 1, "reason": "why"}: ` +
	`send its logs to stderr`)

func readCommand(d *draft) scorer {
	program := parseGrader(d.Table)
	d.Program, d.origin, d.identity["command"] = program, record.Foreign, program.Command
	return func(ctx context.Context, graders Graders, s subject) (outcome, error) {
		printed, err := run(ctx, graders, program, s, record.Object{})
		if err != nil {
			return outcome{}, err
		}
		value, err := record.ParseValue([]byte(printed))
		if errors.Is(err, record.ErrTooDeep) {
			return outcome{}, fmt.Errorf("the command's %w", err)
		}
		fields, isObject := value.(record.Object)
		if !isObject {
			return outcome{}, quoting(errNoObject, printed)
		}
		result, err := reply{party: "the command", fields: fields}.outcome(readScore)
		return result, quoting(err, printed)
	}
}

func parseGrader(t *form.Table) *Program {
	program := ParseProgram(t)
	program.Files = t.Strings("files")
	return program
}

// run adds the case and the answer to request, and hands it to a program.
func run(ctx context.Context, graders Graders, program *Program, s subject, request record.Object) (string, error) {
	request["id"], request["vars"], request["metadata"] = s.ID, s.Vars, s.Metadata
	request["context"], request["expected"] = s.Context, s.Expected
	request["kind"], request["output"] = string(s.kind), s.output
	if s.kind != record.Text {
		value, err := record.ParseValue([]byte(s.output), asRFC8259...)
		if err != nil {
			return "", errors.New(notJSON(s.output, err))
		}
		request["output"] = value
	}
	request["input"] = orNull(s.soFar().Input)
	request["cost_usd"], request["latency_ms"] = orNull(s.answer.CostUSD), orNull(s.answer.LatencyMS)
	request["tool_calls"] = toolCallsOf(s.answer)
	if retrieved := s.soFar().Context; retrieved != nil {
		passages := make([]any, len(retrieved))
		for i, passage := range retrieved {
			passages[i] = record.Object{"id": passage.ID, "text": passage.Text}
		}
		request["retrieved"] = passages
	}
	if whole := s.soFar(); whole.Turns != nil {
		request["messages"] = asData(record.Messages(whole.History, whole.Turns))
	}
	// ASCII, so that it reads the same in whatever encoding the program assumes.
	printed, err := graders.Run(ctx, program, record.Style{ASCII: true}.Append(nil, request))
	return string(printed), err
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

// toolCallsOf lists the calls for a program, or gives nil when none were reported.
func toolCallsOf(answer *record.Response) any {
	names, err := calledTools(answer)
	if err != nil {
		return nil
	}
	calls := make([]any, len(names))
	for i, text := range callArguments(answer, len(names)) {
		call := record.Object{"tool": nil, "arguments": orNull(text)}
		if names[i] != "" {
			call["tool"] = names[i]
		}
		if arguments, ok := parseArguments(text); ok {
			call["arguments"] = arguments
		}
		if len(answer.ToolCalls) == len(names) {
			call["result"] = orNull(answer.ToolCalls[i].Result)
			call["status"] = cmp.Or(answer.ToolCalls[i].Status, "success")
		}
		calls[i] = call
	}
	return calls
}
