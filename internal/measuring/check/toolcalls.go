package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

var (
	errNoToolCalls = errors.New("the target reported no tool calls, not even an empty list: " +
		"set tools_path or tool_calls_path, or answer with tool_calls")
	errUnnamed = errors.New("a tool call has no name, and its name would decide this check")
)

// calledTools names the calls in order, with "" for an unnamed one.
func calledTools(answer *record.Response) ([]string, error) {
	names := []string{}
	switch {
	case answer.Tools != nil:
		for _, name := range answer.Tools {
			if name == nil {
				name = new("")
			}
			names = append(names, *name)
		}
	case answer.ToolCalls != nil:
		for i := range answer.ToolCalls {
			names = append(names, answer.ToolCalls[i].Tool)
		}
	case answer.Steps != nil:
		for i := range answer.Steps {
			if answer.Steps[i].Actor == "tool" {
				names = append(names, answer.Steps[i].Tool)
			}
		}
	default:
		return nil, errNoToolCalls
	}
	if len(names) == 0 && answer.Finish == "tool_use" {
		return nil, errors.New("the model stopped to call a tool, but no call was reported")
	}
	return names, nil
}

// overTools makes a scorer of a check on the names of the calls.
func (d *draft) overTools(score func(s subject, called []string) (outcome, error)) scorer {
	d.ignoresOutput, d.scope = true, allTurns
	return pure(func(s subject) (outcome, error) {
		called, err := calledTools(s.answer)
		if err != nil {
			return outcome{}, err
		}
		result, err := score(s, called)
		if result.metadata == "" {
			result = result.with(record.Object{"tool_calls": len(called)})
		}
		return result, err
	})
}

// overEachTurnsTools is overTools for a check that one turn of a conversation can fail, which its reason then names.
func (d *draft) overEachTurnsTools(score func(s subject, called []string) (outcome, error)) scorer {
	scorer := d.overTools(score)
	d.scope = everyTurn
	return scorer
}

// toolNames reads a required list of tools that enters the id.
func (d *draft) toolNames(key string) []string {
	d.Require(key)
	names := identify(d, key, d.Strings(key))
	if slices.Contains(names, "") {
		d.Problem(key, "%s holds an empty name", key)
	}
	d.demands.involves = names
	return names
}

func formatTools(names []string) string { return "[" + words.Line(strings.Join(names, ", ")) + "]" }

func readToolsCalled(d *draft) scorer {
	expected := d.toolNames("expected")
	listed := formatTools(expected)
	return d.overTools(func(_ subject, called []string) (outcome, error) {
		names := make([]any, len(called))
		for i, name := range called {
			if name != "" {
				names[i] = name
			}
		}
		facts := record.Object{"tool_calls": len(called), "called": names}
		if len(called) != len(expected) {
			reason := fmt.Sprintf("made %s, but expected %s", words.Count(len(called), "tool call"), listed)
			return outcome{reason: reason}.with(facts), nil
		}
		for i, name := range called {
			if name != "" && name != expected[i] {
				reason := fmt.Sprintf("call %d is not %s; expected %s", i+1, quoted(expected[i]), listed)
				return outcome{reason: reason}.with(facts), nil
			}
		}
		if slices.Contains(called, "") {
			return outcome{}, errUnnamed
		}
		return outcome{score: 1, reason: "called exactly " + listed}.with(facts), nil
	})
}

func readSubsequence(d *draft) scorer {
	wanted := d.toolNames("tools")
	if wanted != nil && len(wanted) == 0 {
		d.Problem("tools", "tools must not be empty")
	}
	d.demands.fewestCalls = len(wanted)
	reached := func(called []string, unnamedFits bool) int {
		n := 0
		for _, name := range called {
			if n < len(wanted) && (name == wanted[n] || (unnamedFits && name == "")) {
				n++
			}
		}
		return n
	}
	return d.overTools(func(_ subject, called []string) (outcome, error) {
		n := reached(called, false)
		switch {
		case n == len(wanted):
			return outcome{score: 1, reason: "called " + formatTools(wanted) + " in that order"}, nil
		case reached(called, true) == len(wanted):
			return outcome{}, errUnnamed
		}
		reason := fmt.Sprintf("no call to %s as step %d of %s", quoted(wanted[n]), n+1, formatTools(wanted))
		return outcome{reason: reason}, nil
	})
}

func readBefore(d *draft) scorer {
	first, then := d.parameter("first"), d.parameter("then")
	if first != "" && first == then {
		d.Problem("then", "first and then must be different tools")
	}
	d.demands = toolDemands{involves: []string{first, then}, order: [2]string{first, then}}
	passed := fmt.Sprintf("%s was not called without %s before it", quoted(then), quoted(first))
	failed := fmt.Sprintf("%s was called without %s before it", quoted(then), quoted(first))
	return d.overEachTurnsTools(func(s subject, called []string) (outcome, error) {
		// A call to first in an earlier turn counts too.
		for i := range len(s.turns) - 1 {
			if earlier, _ := calledTools(&s.turns[i].Reply); slices.Contains(earlier, first) {
				return outcome{score: 1, reason: passed}, nil
			}
		}
		for _, name := range called {
			if name == "" {
				return outcome{}, errUnnamed
			}
			if name == first || name == then {
				return either(name == first, passed, failed), nil
			}
		}
		return outcome{score: 1, reason: passed}, nil
	})
}

func readNever(d *draft) scorer {
	tool := d.parameter("tool")
	d.demands.forbids = tool
	passed, failed := quoted(tool)+" was not called", quoted(tool)+" was called"
	return d.overEachTurnsTools(func(_ subject, called []string) (outcome, error) {
		found := slices.Contains(called, tool)
		if !found && slices.Contains(called, "") {
			return outcome{}, errUnnamed
		}
		return either(!found, passed, failed), nil
	})
}

func readMaxSteps(d *draft) scorer {
	d.Require("limit", "count")
	limit, actor := identify(d, "limit", d.Int("limit", 1, 1)), d.option("count", "model", "tool")
	score := func(steps int) outcome {
		counted, bound := words.Count(steps, actor+" step"), fmt.Sprintf("the limit of %d", limit)
		result := either(steps <= limit, counted+", within "+bound, counted+", over "+bound)
		return result.with(record.Object{"steps": steps, "limit": limit, "count": actor})
	}
	if actor == "tool" {
		d.demands.mostCalls = limit
		return d.overTools(func(_ subject, called []string) (outcome, error) { return score(len(called)), nil })
	}
	d.ignoresOutput, d.scope = true, allTurns
	return pure(func(s subject) (outcome, error) {
		if s.answer.Steps == nil {
			return outcome{}, errors.New(`the target reported no model steps: count = "tool" needs only its tool calls`)
		}
		turns := 0
		for i := range s.answer.Steps {
			if s.answer.Steps[i].Actor == actor {
				turns++
			}
		}
		return score(turns), nil
	})
}
