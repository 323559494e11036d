package target

import (
	"errors"
	"fmt"
	"slices"

	"github.com/digline/digline-go/record"
)

func setTools(reply *Reply, value any) error {
	names, _ := value.(rawJSON)
	if !names.isArray() {
		return wrongType(value, "an array of names")
	}
	reply.Tools = []*string{}
	for _, item := range names.members() {
		name, err := toolName(item)
		if err != nil {
			return fmt.Errorf("tool %d: %w", len(reply.Tools)+1, err)
		}
		reply.Tools = append(reply.Tools, name)
	}
	return nil
}

func toolName(value any) (*string, error) {
	name, _ := value.(string)
	switch {
	case name != "":
		return &name, nil
	case value != nil:
		return nil, errors.New("the name must be null or a string that is not empty")
	}
	return nil, nil
}

func setToolCalls(reply *Reply, value any) error {
	items, _ := value.(rawJSON)
	if !items.isArray() {
		return wrongType(value, "an array of calls")
	}
	calls := []record.ToolCall{}
	for _, item := range items.members() {
		var call record.ToolCall
		if err := readToolCall(&call, item); err != nil {
			return fmt.Errorf("call %d: %w", len(calls)+1, err)
		}
		calls = append(calls, call)
	}
	names := namesOf(calls)
	same := func(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }
	if reply.Tools != nil && !slices.EqualFunc(reply.Tools, names, same) {
		return errors.New("the calls differ from the names at tools_path")
	}
	reply.Tools, reply.ToolCalls = names, calls
	return nil
}

func namesOf(calls []record.ToolCall) []*string {
	names := make([]*string, len(calls))
	for i, call := range calls {
		if call.Tool != "" {
			names[i] = new(call.Tool)
		}
	}
	return names
}

func readToolCall(call *record.ToolCall, item any) error {
	fields, err := objectOf(item, "tool", "status", "arguments", "result", "result_absence")
	if err != nil {
		return err
	}
	if _, present := fields["tool"]; !present {
		return errors.New("tool is missing")
	}
	name, err := toolName(fields["tool"])
	if err != nil {
		return err
	}
	if name != nil {
		call.Tool = *name
	} else {
		call.ToolAbsence = record.NotReported
	}
	switch status, _ := fields["status"].(string); status {
	case "success":
	case "error", record.NotReported:
		call.Status = status
	default:
		return errors.New("status must be success, error or not_reported")
	}
	arguments := fields["arguments"]
	object, _ := arguments.(rawJSON)
	if _, isText := arguments.(string); arguments != nil && !isText && !object.isObject() {
		return fmt.Errorf("arguments: %w", wrongType(arguments, "an object, a string or null"))
	}
	call.Arguments = asText(arguments)
	call.Result = asText(fields["result"])
	if absence := fields["result_absence"]; absence != nil {
		call.ResultAbsence, _ = absence.(string)
		if call.Result != nil || call.ResultAbsence != record.NotReported && call.ResultAbsence != "not_recorded" {
			return errors.New("result_absence must be not_reported or not_recorded, and excludes result")
		}
	}
	return nil
}

// asText keeps a string as it is and formats any other value as JSON.
func asText(value any) *string {
	switch v := value.(type) {
	case nil:
		return nil
	case string:
		return &v
	case rawJSON:
		return new(v.compact())
	}
	return new(record.Compact(value))
}
