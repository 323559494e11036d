package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/record"
)

// FirstDifferingTurn is the first turn, from 1, at which two conversations part: in what the user said,
// what was retrieved, which tools were called or the reply. It is 0 if they never do, or either is none.
func FirstDifferingTurn(before, after *record.Response) int {
	if before == nil || after == nil || before.Turns == nil || after.Turns == nil {
		return 0
	}
	shared := min(len(before.Turns), len(after.Turns))
	samePassage := func(a, b record.Passage) bool { return a.ID == b.ID && a.Text == b.Text }
	for i := range shared {
		was, is := before.Turns[i:i+1], after.Turns[i:i+1]
		sameContext := slices.EqualFunc(was[0].Reply.Context, is[0].Reply.Context, samePassage)
		if !sameContext || turnsText(was) != turnsText(is) {
			return i + 1
		}
	}
	if len(before.Turns) == len(after.Turns) {
		return 0
	}
	return shared + 1
}

func turnsText(turns []record.Turn) string {
	lines := make([]string, len(turns))
	for i := range turns {
		lines[i] = "user: " + turns[i].User + "\nassistant: " + answerText(&turns[i].Reply)
	}
	return strings.Join(lines, "\n")
}

var endings = map[string]string{
	record.EndedGoalMet:  "the simulated user ended it: the goal was met",
	record.EndedGaveUp:   "the simulated user gave up",
	record.EndedMaxTurns: "it was cut off at max_turns",
}

// Ending says why a conversation ended, or gives "" for one that just followed its script.
func Ending(answer *record.Response) string { return endings[answer.Ended] }

// conversationItems lists each turn as it went. The one that is marked is counted from 1.
func conversationItems(answer *record.Response, marked int) (items []Item) {
	for _, message := range answer.History {
		items = append(items, Item{Text: "history, " + message.Role, Reason: message.Content})
	}
	for i := range answer.Turns {
		turn := &answer.Turns[i]
		asking := Item{Text: fmt.Sprintf("turn %d, user", i+1), Reason: turn.User}
		if turn.Simulated {
			asking.Text = fmt.Sprintf("turn %d, simulated user", i+1)
		}
		if i+1 == marked {
			asking.Text += " (the first turn that differs)"
		}
		reply := Item{Text: fmt.Sprintf("turn %d, assistant", i+1), Reason: turn.Reply.Text()}
		items = append(append(append(items, asking), workItems(&turn.Reply)...), reply)
	}
	if ending := Ending(answer); ending != "" {
		items = append(items, Item{Text: ending})
	}
	return items
}

// workItems lists what the application retrieved and called for one reply.
func workItems(reply *record.Response) (items []Item) {
	for i, passage := range reply.Context {
		name := cmp.Or(passage.ID, fmt.Sprintf("passage %d", i+1))
		items = append(items, Item{Text: "retrieved " + name, Reason: passage.Text})
	}
	if reply.Context != nil && len(reply.Context) == 0 {
		items = append(items, Item{Text: "retrieved nothing"})
	}
	for _, call := range reply.ToolCalls {
		item := Item{Text: "called " + cmp.Or(call.Tool, "an unnamed tool"), Reason: orEmpty(call.Arguments)}
		if call.Status == "error" {
			item.Text += ", which failed"
		}
		if call.Result != nil {
			item.Reason += "\n→ " + *call.Result
		}
		items = append(items, item)
	}
	return items
}

// ScriptFacts lists what a case says of its conversation. The user's messages
// are left out when the answer, which holds them too, is shown.
func ScriptFacts(c *check.Case, answered bool) (facts []Fact) {
	if !answered {
		for _, message := range c.History {
			facts = append(facts, Fact{Label: "history, " + message.Role, Value: message.Content})
		}
		for i, turn := range c.Turns {
			facts = append(facts, Fact{Label: fmt.Sprintf("turn %d", i+1), Value: turn.User})
		}
	}
	for i, turn := range c.Turns {
		if turn.Expected != nil {
			facts = append(facts, Fact{Label: fmt.Sprintf("expected at turn %d", i+1), Value: ValueText(turn.Expected)})
		}
	}
	if c.Simulation != nil {
		facts = append(facts, Fact{Label: "the simulated user's goal", Value: c.Simulation.Goal})
	}
	if c.Sources != nil {
		facts = append(facts, Fact{Label: "sources", Value: strings.Join(c.Sources, ", ")})
	}
	return facts
}

// Fault says whether a case's failed checks point to retrieval or to generation, or gives "". The case may be nil.
func Fault(result *record.Case) string {
	if result == nil {
		return ""
	}
	if stage := check.AtFault(result.Verdicts); stage != "" {
		return stage + " is at fault"
	}
	return ""
}

// withFaults has the first item of each case name the stage at fault.
func (c *Comparison) withFaults(items []Item) []Item {
	first := map[string]*Item{}
	for i := range items {
		if len(items[i].Cases) == 1 && first[items[i].Cases[0]] == nil {
			first[items[i].Cases[0]] = &items[i]
		}
	}
	for i := 0; i < len(c.Run.Results) && len(first) > 0; i++ {
		item := first[c.Run.Results[i].ID]
		if item == nil {
			continue
		}
		if fault := Fault(&c.Run.Results[i]); fault != "" {
			item.Text += "; " + fault
		}
	}
	return items
}
