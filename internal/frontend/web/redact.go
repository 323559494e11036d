package web

import (
	"slices"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/upkeep/history"
)

// redactedSections takes from an outline only titles, case ids and check names,
// and words each score afresh. Whatever else a section holds is only counted.
func redactedSections(result *gate.Result, outline *report.Outline) (sections []section) {
	type place struct{ caseID, check string }
	scores, checks := map[place]string{}, map[string]bool{}
	for _, row := range worstFirst(result) {
		at := place{row.CaseID, row.Verdict().Assertion}
		checks[at.check] = true
		switch _, twice := scores[at]; {
		case twice: // two checks of one name: either score could be the wrong one
			scores[at] = ""
		case row.Scored():
			scores[at] = report.Movement(row)
		case row.After != nil:
			scores[at] = "scored " + report.Score(row.After.Score)
		}
	}
	cases := history.CasesOf(result.Run)
	for _, whole := range outline.Sections {
		kept := report.Section{Title: whole.Title, Tone: whole.Tone}
		for _, item := range whole.Items {
			ids := slices.DeleteFunc(slices.Clone(item.Cases), func(id string) bool { return cases[id] == nil })
			safe := report.Item{Cases: ids}
			if checks[item.Check] {
				safe.Check = item.Check
			}
			switch {
			case len(ids) == 1:
				safe.Text = scores[place{ids[0], safe.Check}]
			case len(ids) == 0 && safe.Check == "":
				kept.Omitted++
				continue
			case len(ids) == 0:
				safe.Text = scores[place{"", safe.Check}]
			}
			kept.Items = append(kept.Items, safe)
		}
		sections = append(sections, newSection(kept, nil, ""))
	}
	return sections
}
