package report

import (
	"fmt"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// aggregatesTitle heads the scores over all cases, which a comparison of a grown suite does not use.
const aggregatesTitle = "Aggregates"

// Explained is the outline without its advice, and with what the gate passes over in silence.
func (c *Comparison) Explained() *Outline {
	o := c.OutlineWithoutAdvice()
	held := func(row *gate.Row) bool { return row.Outcome == gate.Unchanged && row.Counted() }
	o.Add("Still failing", Neutral, c.rows(func(row *gate.Row) bool { return held(row) && row.Fails() }))
	o.Add("Moved too little to count", Neutral, c.rows(func(row *gate.Row) bool {
		return held(row) && row.Delta != 0 && row.After.Status == record.Pass
	}))
	var suspended []Item
	for i := range c.Run.Results {
		if result := &c.Run.Results[i]; result.Suspended {
			suspended = append(suspended, Item{Cases: []string{result.ID}, Text: "not asked"})
		}
	}
	o.Add("Suspended", Neutral, suspended)
	o.Add("New cases", Neutral, itemsOf(c.Cases.Added, func(id string) Item {
		return Item{Cases: []string{id}, Text: "not judged in the baseline"}
	}))
	o.Add(aggregatesTitle, Neutral, itemsOf(c.Run.Aggregate, func(v record.Verdict) Item {
		return Item{Check: v.Assertion, Text: standing(&v)}
	}))

	if c.Run.GitCommit != nil {
		o.Facts = append(o.Facts, Fact{"commit", ShortCommit(*c.Run.GitCommit)})
	}
	if model := gitstore.ModelOf(&c.Run.TargetConfig); model.Requested != "" {
		o.Facts = append(o.Facts, Fact{"model", model.Requested})
	}
	if judges := c.Run.JudgeConfig.Identities; len(judges) > 0 {
		o.Facts = append(o.Facts, Fact{"judges", words.Some(judges)})
	}
	if usage := c.Run.Usage; usage != nil {
		label := "calls"
		if c.Run.Replay() != nil { // which has counted the calls to models
			label = "answers"
		}
		calls := fmt.Sprintf("%d to the target, %d to judges", usage.Target.Calls, usage.Judge.Calls)
		if usage.SpentUSD() > 0 {
			calls += ", " + spentText(usage)
		}
		o.Facts = append(o.Facts, Fact{label, calls})
	}
	return o
}

// ExplanationJSON is what `explain --json` prints. It holds no reason and no diff.
type ExplanationJSON struct {
	OutputVersion int    `json:"output_version"`
	Suite         string `json:"suite"`
	// Reading is "comparison", "run" when there is no baseline, or "none" when there is no run.
	Reading        string       `json:"reading"`
	ExitCode       gate.Exit    `json:"exit_code"`
	UnjudgedCauses []gate.Cause `json:"unjudged_causes"`
	Note           string       `json:"note"`
	Calls          *CallsJSON   `json:"calls,omitzero"`
	RunKey         *string      `json:"run_key"`
	BaselineKey    *string      `json:"baseline_key"`
	Facts          []FactJSON   `json:"facts"`
}

// FactJSON is one finding, or one property of the run.
type FactJSON struct {
	// Kind is the heading that the terminal shows, such as "got_worse".
	Kind string `json:"kind"`
	// Effect is "worse", "unjudged", "better" or "none".
	Effect    string   `json:"effect"`
	CaseIDs   []string `json:"case_ids,omitempty"`
	CaseCount int      `json:"case_count,omitzero"`
	Assertion string   `json:"assertion,omitzero"`
	Text      string   `json:"text"`
	// Before and After are set when the fact is about one score.
	Before *record.Float `json:"before,omitzero"`
	After  *record.Float `json:"after,omitzero"`
}

var effects = map[Tone]string{Neutral: "none", Good: "better", Blocking: "unjudged", Worse: "worse"}

// Explanation gives Explained as facts: the run's properties, then the findings, gravest first.
func (c *Comparison) Explanation() *ExplanationJSON {
	o := c.Explained()
	out := &ExplanationJSON{
		OutputVersion: OutputVersion, Suite: c.Run.Suite, Reading: "run",
		ExitCode: o.Exit, UnjudgedCauses: c.Causes(), Note: o.Headline, RunKey: new(c.Run.Key()),
		Calls: callsJSON(c.Run),
	}
	if c.Baseline != nil {
		out.Reading, out.BaselineKey = "comparison", new(c.Baseline.Key())
	}
	for _, fact := range o.Facts {
		out.Facts = append(out.Facts, FactJSON{Kind: kindOf(fact.Label), Effect: effects[Neutral], Text: fact.Value})
	}
	scores := c.scoresByName()
	for _, section := range o.Sections {
		kind := kindOf(section.Title)
		for _, item := range section.Items {
			fact := FactJSON{
				Kind: kind, Effect: effects[section.Tone],
				CaseIDs: item.Cases, CaseCount: len(item.Cases), Assertion: item.Check, Text: item.Text,
			}
			if item.Check != "" && len(item.Cases) <= 1 && section.Title != aggregatesTitle {
				found := scores[scoreName{item.Subject(), item.Check}]
				fact.Before, fact.After = found.before, found.after
			}
			out.Facts = append(out.Facts, fact)
		}
	}
	return out
}

type scoreName struct{ caseID, check string }

type scorePair struct{ before, after *record.Float }

// scoresByName leaves empty a name that two checks of one case share.
func (c *Comparison) scoresByName() map[scoreName]scorePair {
	scores := make(map[scoreName]scorePair, len(c.Rows))
	add := func(caseID string, before, after *record.Verdict) {
		var pair scorePair
		name := scoreName{caseID, after.Assertion}
		if _, shared := scores[name]; !shared {
			pair.before, _ = measured(before)
			pair.after = after.Score
		}
		scores[name] = pair
	}
	for i := range c.Rows {
		if row := &c.Rows[i]; row.After != nil {
			add(row.CaseID, row.Before, row.After)
		}
	}
	if c.Baseline == nil {
		for _, finding := range c.Failing() {
			add(finding.CaseID, nil, finding.Verdict)
		}
	}
	return scores
}

// NoExplanation is the JSON of a suite that had no run to explain.
func NoExplanation(suite string, cause error) *ExplanationJSON {
	_, none := NoRun(suite, cause)
	return &ExplanationJSON{
		OutputVersion: OutputVersion, Suite: suite, Reading: "none",
		ExitCode: none.ExitCode, UnjudgedCauses: none.UnjudgedCauses, Note: none.Sentence + "; " + none.Note,
	}
}

func kindOf(title string) string { return strings.Join(strings.Fields(strings.ToLower(title)), "_") }
