package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/upkeep/history"
	"github.com/digline/digline-go/record"
)

var stateBadges = [...]badge{
	gate.StateWorse:        {"worse", "worse"},
	gate.StateCanaryMoved:  {"worse", "worse"},
	gate.StateErrored:      {"blocking", "not judged"},
	gate.StateUndersampled: {"blocking", "undecided"},
	gate.StateUndecided:    {"blocking", "undecided"},
	gate.StateMissing:      {"neutral", "missing"},
	gate.StateNew:          {"accent", "new"},
	gate.StateNotCounted:   {"neutral", "not counted"},
	gate.StateImproved:     {"good", "improved"},
	gate.StateWithinNoise:  {"neutral", "within noise"},
	gate.StateUnchanged:    {"neutral", "unchanged"},
}

// usualStates are counted beside a baseline even when no score is in them.
var usualStates = []gate.State{gate.StateWorse, gate.StateImproved, gate.StateUnchanged}

// worstFirst gives every score. With no baseline, each is new.
func worstFirst(result *gate.Result) []*gate.Row {
	if result.Baseline == nil {
		return byState(history.FirstScores(result.Run))
	}
	return byState(result.Select(func(*gate.Row) bool { return true }))
}

// byState sorts rows by their state and, within one, puts those that fail first.
func byState(rows []*gate.Row) []*gate.Row {
	var groups [2 * len(stateBadges)][]*gate.Row
	for _, row := range rows {
		group := 2 * row.State()
		if !row.Fails() && !row.Gates() {
			group++
		}
		groups[group] = append(groups[group], row)
	}
	return slices.Concat(groups[:]...)
}

// scoreRow is a row as a table shows it.
type scoreRow struct {
	*gate.Row
	Href  string
	State badge
	// Change is empty when the score did not move.
	Change string
}

func newScoreRow(row *gate.Row, runHref string) scoreRow {
	shown := scoreRow{Row: row, State: stateBadges[row.State()], Href: caseHref(runHref, row.CaseID)}
	if row.Delta > 0 {
		shown.Change = "+" + report.Score(&row.Delta)
	} else if row.Delta < 0 {
		shown.Change = "−" + report.Score(new(-row.Delta))
	}
	return shown
}

// scoreTable is the scores that a request's filters let through.
type scoreTable struct {
	Show, Check, Search string
	// Figures counts all the scores by state, whatever the filters.
	Figures []figure
	Checks  []string
	Page    paged[*gate.Row]
	Rows    []scoreRow
}

type figure struct {
	badge
	Count int
}

const showFailing = "failing"

func newScoreTable(r *http.Request, j *compared) scoreTable {
	const mostChecks = 200
	table := scoreTable{Show: r.FormValue("show"), Check: r.FormValue("check")}
	table.Search = strings.TrimSpace(r.FormValue("q"))
	rows := worstFirst(j.Result)
	counts := map[badge]int{}
	failing, checks := 0, map[string]bool{}
	for _, row := range rows {
		counts[stateBadges[row.State()]]++
		if row.Fails() {
			failing++
		}
		if len(checks) < mostChecks {
			checks[row.Verdict().Assertion] = true
		}
	}
	for state, shown := range stateBadges {
		if counts[shown] > 0 || j.Baseline != nil && slices.Contains(usualStates, gate.State(state)) {
			table.Figures = append(table.Figures, figure{shown, counts[shown]})
			delete(counts, shown) // two states may share a badge
		}
	}
	table.Figures = append(table.Figures, figure{badge{"neutral", showFailing}, failing})
	table.Checks = slices.Sorted(maps.Keys(checks))
	matches := searching(j, table.Search)
	table.Page = paginate(r, "scores", slices.DeleteFunc(rows, func(row *gate.Row) bool {
		state := stateBadges[row.State()].Text
		shown := table.Show == "" || table.Show == state || table.Show == showFailing && row.Fails()
		return !shown || table.Check != "" && table.Check != row.Verdict().Assertion || !matches(row)
	}), perPage)
	for _, row := range table.Page.Items {
		table.Rows = append(table.Rows, newScoreRow(row, j.Href))
	}
	return table
}

// searching looks for text, in any letter case, in ids, checks, reasons and recorded inputs and answers.
func searching(j *compared, text string) func(*gate.Row) bool {
	if text == "" {
		return func(*gate.Row) bool { return true }
	}
	text = strings.ToLower(text)
	holds := func(in *string) bool { return in != nil && strings.Contains(strings.ToLower(*in), text) }
	said := map[string]bool{}
	answers, _ := j.Store.ReadAnswers(j.Run, func(string) bool { return true }) // the case's page reports a fault
	mentions := func(r record.Response) bool { return holds(r.Input) || holds(r.Output) }
	for id, samples := range answers {
		said[id] = slices.ContainsFunc(samples, mentions)
	}
	return func(row *gate.Row) bool {
		return said[row.CaseID] || holds(&row.CaseID) || holds(&row.Verdict().Assertion) || holds(&row.Verdict().Reason)
	}
}
