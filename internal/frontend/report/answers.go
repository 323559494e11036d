package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// answersShown bounds how many cases' answers are read and diffed for one result.
const answersShown = 100

// worseIn lists the rows in a state, the first of each case with how its answer changed.
func (c *Comparison) worseIn(state gate.State) []Item {
	rows, items := c.In(state), c.withFaults(c.rowsIn(state))
	if !c.Answers {
		return items
	}
	var firsts []*gate.Row
	seen := map[string]bool{"": true}
	for _, row := range rows {
		if !seen[row.CaseID] && len(firsts) < answersShown {
			seen[row.CaseID], firsts = true, append(firsts, row)
		}
	}
	changes := c.AnswerChanges(firsts)
	for i, row := range rows {
		if change, kept := changes[row]; kept {
			items[i].Answer = answerDiff(change.Before, change.After)
		}
	}
	return items
}

// answerChanges sets each sample that changed beside the baseline's of the same number. Each change is shown once.
func answerChanges(before, after []record.Response) (items []Item) {
	shownAt := map[[2]string]int{}
	for i := range min(len(before), len(after)) {
		was, is := &before[i], &after[i]
		if was.Output == nil || is.Output == nil || answerText(was) == answerText(is) {
			continue
		}
		change := [2]string{answerText(was), answerText(is)}
		if at, shown := shownAt[change]; shown {
			items[at].Text = fmt.Sprintf("samples %s, %d", strings.SplitN(items[at].Text, " ", 2)[1], i+1)
			continue
		}
		shownAt[change] = len(items)
		item := Item{Text: "word by word", Answer: textdiff.Words(change[0], change[1])}
		if len(after) > 1 {
			item.Text = fmt.Sprintf("sample %d", i+1)
		}
		items = append(items, item)
	}
	return items
}

// answerDiff is a label, then after as a word diff from before, which may be nil.
func answerDiff(before, after *record.Response) []textdiff.Span {
	label := func(text string) textdiff.Span { return textdiff.Span{Mark: textdiff.Hunk, Text: text} }
	now := textdiff.Span{Mark: textdiff.Kept, Text: answerText(after)}
	switch turn := FirstDifferingTurn(before, after); {
	case turn > 0:
		changes := textdiff.Words(turnsText(before.Turns[turn-1:]), turnsText(after.Turns[turn-1:]))
		return append([]textdiff.Span{label(fmt.Sprintf("from turn %d, the first that differs: ", turn))}, changes...)
	case before == nil:
		return []textdiff.Span{label("answer (the baseline's is not kept here): "), now}
	case answerText(before) == now.Text:
		return []textdiff.Span{label("answer, the same as before: "), now}
	}
	return append([]textdiff.Span{label("answer: ")}, textdiff.Words(answerText(before), now.Text)...)
}

// answerText has the tool calls and the sources too, since a check may be about those alone.
func answerText(answer *record.Response) string {
	if answer.Turns != nil {
		return turnsText(answer.Turns)
	}
	lines := []string{strings.TrimRight(orEmpty(answer.Output), "\r\n")}
	for _, call := range answer.ToolCalls {
		lines = append(lines, "called "+cmp.Or(call.Tool, "an unnamed tool")+"("+orEmpty(call.Arguments)+")")
	}
	if answer.ToolCalls == nil {
		for _, name := range answer.Tools {
			lines = append(lines, "called "+cmp.Or(orEmpty(name), "an unnamed tool"))
		}
	}
	for _, passage := range answer.Context {
		lines = append(lines, "retrieved "+cmp.Or(passage.ID, words.Clip(passage.Text, 60)))
	}
	return strings.Join(lines, "\n")
}

// shortenAnswer puts a diff on one line, and keeps its first changes with some of the text around them.
func shortenAnswer(spans []textdiff.Span, width int) (short []textdiff.Span) {
	const around = 40
	left := width
	for i, span := range spans {
		if left <= 0 {
			return append(short, textdiff.Span{Mark: textdiff.Hunk, Text: " …"})
		}
		text := []rune(strings.NewReplacer("\r\n", "↵", "\n", "↵").Replace(span.Text))
		followsChange, precedesChange := i > 1, i < len(spans)-1
		switch {
		case span.Mark != textdiff.Kept || len(text) <= 2*around || !followsChange && !precedesChange:
			span.Text = words.Clip(string(text), width/2)
		case !followsChange:
			span.Text = "…" + string(text[len(text)-around:])
		case !precedesChange:
			span.Text = string(text[:around]) + "…"
		default:
			span.Text = string(text[:around]) + " … " + string(text[len(text)-around:])
		}
		short, left = append(short, span), left-len([]rune(span.Text))
	}
	return short
}

// wordMarks are those of `git diff --word-diff`.
var wordMarks = map[textdiff.Mark][2]string{textdiff.Removed: {"[-", "-]"}, textdiff.Added: {"{+", "+}"}}

// answerLines gives a word diff as lines that are safe to print. Colour never runs past the end of one.
func (t Terminal) answerLines(spans []textdiff.Span) []string {
	if len(spans) == 0 {
		return nil
	}
	lines := []string{""}
	for _, span := range spans {
		marks := wordMarks[span.Mark]
		for i, part := range strings.Split(marks[0]+span.Text+marks[1], "\n") {
			if i > 0 {
				lines = append(lines, "")
			}
			part = strings.ReplaceAll(strings.TrimSuffix(part, "\r"), "\t", "    ")
			lines[len(lines)-1] += t.paint(diffColours[span.Mark], words.Line(part))
		}
	}
	// A mark and the text before it can together form what a CI runner obeys.
	for i := range lines {
		lines[i] = runnerCommands.Replace(lines[i])
	}
	return lines
}

var runnerCommands = strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`)

// explanation is an item's reason and answer as plain text.
func (i *Item) explanation() string {
	answer := strings.Join(Terminal{}.answerLines(i.Answer), "\n")
	if i.Reason == "" || answer == "" {
		return i.Reason + answer
	}
	return i.Reason + "\n" + answer
}
