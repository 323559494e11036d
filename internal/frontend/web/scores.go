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

// state is what became of a score, in the order in which a reader wants them.
type state int

const (
	worse state = iota
	notJudged
	undecided
	missing
	added
	improved
	notCounted
	withinNoise
	unchanged
)

var stateBadges = [...]badge{
	worse: {"worse", "worse"}, notJudged: {"blocking", "not judged"}, undecided: {"blocking", "undecided"},
	missing: {"neutral", "missing"}, added: {"accent", "new"},
	improved: {"good", "improved"}, notCounted: {"neutral", "not counted"},
	withinNoise: {"neutral", "within noise"}, unchanged: {"neutral", "unchanged"},
}

func stateOf(row *gate.Row) state {
	switch {
	case row.Gates():
		return worse
	case row.Outcome == gate.Errored || row.After != nil && row.After.Status == record.Error:
		return notJudged
	case row.Undecided:
		return undecided
	case row.Outcome == gate.Missing:
		return missing
	case row.Outcome == gate.New:
		return added
	case !row.Counted():
		return notCounted
	case row.Outcome == gate.Improved:
		return improved
	case row.WithinNoise:
		return withinNoise
	}
	return unchanged
}

func fails(row *gate.Row) bool { return row.After != nil && row.After.Status == record.Fail }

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
		group := 2 * stateOf(row)
		if !fails(row) && !row.Gates() {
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
	shown := scoreRow{Row: row, State: stateBadges[stateOf(row)], Href: caseHref(runHref, row.CaseID)}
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

func newScoreTable(r *http.Request, j *judged) scoreTable {
	const mostChecks = 200
	table := scoreTable{Show: r.FormValue("show"), Check: r.FormValue("check"), Search: strings.TrimSpace(r.FormValue("q"))}
	rows := worstFirst(j.Result)
	var counts [len(stateBadges)]int
	failing, checks := 0, map[string]bool{}
	for _, row := range rows {
		counts[stateOf(row)]++
		if fails(row) {
			failing++
		}
		if len(checks) < mostChecks {
			checks[row.Verdict().Assertion] = true
		}
	}
	for state, count := range counts {
		if count > 0 || j.Baseline != nil && slices.Contains([]int{int(worse), int(improved), int(unchanged)}, state) {
			table.Figures = append(table.Figures, figure{stateBadges[state], count})
		}
	}
	table.Figures = append(table.Figures, figure{badge{"neutral", showFailing}, failing})
	table.Checks = slices.Sorted(maps.Keys(checks))
	matches := searching(j.Run, table.Search)
	table.Page = paginate(r, "scores", slices.DeleteFunc(rows, func(row *gate.Row) bool {
		shown := table.Show == "" || table.Show == stateBadges[stateOf(row)].Text || table.Show == showFailing && fails(row)
		return !shown || table.Check != "" && table.Check != row.Verdict().Assertion || !matches(row)
	}), perPage)
	for _, row := range table.Page.Items {
		table.Rows = append(table.Rows, newScoreRow(row, j.Href))
	}
	return table
}

// searching looks for text, in any letter case, in ids, checks, reasons and recorded inputs and answers.
func searching(run *record.Run, text string) func(*gate.Row) bool {
	if text == "" {
		return func(*gate.Row) bool { return true }
	}
	text = strings.ToLower(text)
	holds := func(in *string) bool { return in != nil && strings.Contains(strings.ToLower(*in), text) }
	said := map[string]bool{}
	for i := range run.Results {
		if slices.ContainsFunc(run.Results[i].Responses, func(r record.Response) bool { return holds(r.Input) || holds(r.Output) }) {
			said[run.Results[i].ID] = true
		}
	}
	return func(row *gate.Row) bool {
		return said[row.CaseID] || holds(&row.CaseID) || holds(&row.Verdict().Assertion) || holds(&row.Verdict().Reason)
	}
}
