package check

import (
	"fmt"

	"github.com/digline/digline-go/record"
)

func readToolCalledWith(d *draft) scorer {
	tool, wanted := d.parameter("tool"), d.data("arguments")
	exact := d.option("match", "exact", "subset") == "exact"
	if wanted != nil && len(wanted) == 0 {
		d.Problem("arguments", "arguments must not be empty: to ask only for the call, use subsequence")
	}
	d.demands.involves = []string{tool}
	errUnreadable := fmt.Errorf("the arguments of a call to %s were not reported, or are not a JSON object",
		quoted(tool))
	return d.overTools(func(s subject, called []string) (outcome, error) {
		arguments := callArguments(s.answer, len(called))
		var undecided error
		calls, best, matched := 0, 0, false
		for i, name := range called {
			if name != tool && name != "" {
				continue
			}
			given, readable := parseArguments(arguments[i])
			same := countSame(wanted, given)
			fits := same == len(wanted) && (!exact || len(given) == len(wanted))
			switch {
			case name == "" && (fits || !readable):
				undecided = errUnnamed
			case !readable:
				undecided = errUnreadable
			case name == tool:
				calls, best, matched = calls+1, max(best, same), matched || fits
			}
		}
		var result outcome
		switch {
		case matched:
			result = outcome{score: 1, reason: quoted(tool) + " was called with the expected arguments"}
		case undecided != nil:
			return outcome{}, undecided
		case calls == 0:
			result.reason = quoted(tool) + " was not called"
		case best == len(wanted):
			result.reason = quoted(tool) + ` was called with further arguments, which match = "subset" would allow`
		default:
			result.reason = fmt.Sprintf("the nearest call to %s has %d of the %d expected arguments",
				quoted(tool), best, len(wanted))
		}
		return result.with(record.Object{"arguments_matched": best, "arguments_expected": len(wanted)}), nil
	})
}

// callArguments gives the arguments of each of the n calls; all nil if only names were reported.
func callArguments(answer *record.Response, n int) []*string {
	var arguments []*string
	for i := range answer.ToolCalls {
		arguments = append(arguments, answer.ToolCalls[i].Arguments)
	}
	if arguments == nil {
		for i := range answer.Steps {
			if answer.Steps[i].Actor == "tool" {
				arguments = append(arguments, answer.Steps[i].Arguments)
			}
		}
	}
	if len(arguments) != n {
		return make([]*string, n)
	}
	return arguments
}

func parseArguments(text *string) (record.Object, bool) {
	if text == nil {
		return nil, false
	}
	value, _ := record.ParseValue([]byte(*text))
	object, ok := value.(record.Object)
	return object, ok
}

func countSame(wanted, given record.Object) int {
	same := 0
	for key, value := range wanted {
		if got, present := given[key]; present && sameValue(got, value) {
			same++
		}
	}
	return same
}
