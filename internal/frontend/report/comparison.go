package report

import (
	"fmt"
	"strconv"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// Comparison is the gate's result with what the repository adds to it.
type Comparison struct {
	*gate.Result
	// Signature says whether a commit holds the run's inputs. It may be empty.
	Signature string
	// ChangedInputs lists the inputs that differ from the baseline's, if that is known.
	ChangedInputs []string
	// Reasons lets through the reasons that may quote an answer.
	Reasons bool
	// Flags is what a suggested command needs to reach the same suite, with a leading space.
	Flags string
	// Resumable says that the run's journal was kept, to ask again for what has no answer.
	Resumable bool
	// Against is the git revision that the baseline was taken from, if one was named.
	Against string
	// Place, unless nil, says where a case is written.
	Place func(caseID string) (file string, line int)
}

// Outline lays the comparison out, the gravest findings first.
func (c *Comparison) Outline() *Outline {
	o := &Outline{Title: c.Run.Suite, Exit: c.Exit(), Headline: c.Sentence(), Run: c.Run, Advice: append(c.advice(), c.noiseAdvice()...)}
	o.File = c.Run.Provenance.SuitePath
	o.Add("Got worse", Worse, c.rows(func(row *gate.Row) bool { return row.Gates() && !row.Canary }))
	o.Add("Worse across cases", Worse, itemsOf(c.Drifted(), checkNoiseItem))
	o.Add("Canaries that moved", Worse, c.rows(func(row *gate.Row) bool { return row.Gates() && row.Canary }))
	o.Add("The judge contradicts a review", Worse, append(c.findings(c.PassedNo), c.findings(c.FailedYes)...))
	o.Add("Could not be judged", Blocking, c.errors())
	o.Add("Looks worse, and lacks extra samples", Blocking, c.rows(func(row *gate.Row) bool { return row.Undersampled }))
	o.Add("Outside the calibration band", Blocking, c.findings(c.OutOfBand))
	o.Add("Pins", Blocking, c.brokenPins())
	o.Add("Edited checks", Blocking, c.ruleChanges(func(rule gate.RuleChange) bool { return rule.Unpaired && rule.Change == gate.Removed }))
	o.Add("Weakened", Blocking, itemsOf(c.Weakenings, func(w gate.Weakening) Item { return Item{Text: w.Text} }))
	c.addNoise(o)
	o.Add("Scores that leave out samples", Neutral, c.rows(c.Thinned))
	o.Add("Evidence that changed", Neutral, c.evidence())
	o.Add("Files under test that changed", Neutral, artifacts(c.Artifacts))
	o.Add("Other inputs that changed", Neutral, c.otherInputs())
	o.Add("Settings that changed", Neutral, append(settings("target", c.TargetConfig), settings("judge", c.JudgeConfig)...))
	o.Add("Stricter rules", Neutral, c.ruleChanges(func(rule gate.RuleChange) bool { return rule.Direction == gate.Tightened && !rule.Unpaired }))
	o.Add("Aggregates that count other cases than before", Neutral, c.rows(func(row *gate.Row) bool { return row.DenominatorMoved }))
	if c.Baseline == nil {
		o.Add("Failing", Neutral, c.findings(c.Failing()))
	}
	o.Add("New and failing", Neutral, c.rows(func(row *gate.Row) bool {
		return row.Outcome == gate.New && row.Counted() && row.After.Status == record.Fail
	}))
	o.Add("Improved", Good, c.rows(func(row *gate.Row) bool { return row.Outcome == gate.Improved && row.Counted() && !row.Canary }))
	o.Facts = c.facts()
	return o
}

func (c *Comparison) facts() []Fact {
	run := c.Run.Key()
	if c.Signature != "" {
		run += " (" + c.Signature + ")"
	}
	facts := []Fact{{"cases", tallied(c.Run.Tally())}, {"run", run}}
	if c.Baseline != nil {
		facts = append(facts, Fact{"baseline", c.Baseline.Key()})
	}
	return append(facts, c.noiseFacts()...)
}

func tallied(tally record.Tally) string {
	text := fmt.Sprintf("%d pass, %d fail", tally.Passed, tally.Failed)
	if tally.Errored > 0 {
		text += fmt.Sprintf(", %d not judged", tally.Errored)
	}
	if tally.Suspended > 0 {
		text += fmt.Sprintf(", %d suspended", tally.Suspended)
	}
	return text
}

func (c *Comparison) advice() []string {
	command := func(name string) string { return "`digline " + name + c.Flags + "`" }
	switch {
	case c.Run.Projected && c.Exit() != gate.Fine:
		return []string{"only the data owner can approve this, and `digline names TOKEN` at their side says what a token stands for"}
	case c.Run.Projected:
		return nil
	case c.Resumable && (len(c.Errors) > 0 || !c.Worse() && c.Counts.Errored > 0):
		return []string{ResumeAdvice("check", c.Run, c.Flags), "if a file must be mended first, type " + command("check") + " instead"}
	case len(c.Errors) > 0 || len(c.OutOfBand) > 0 || c.NothingJudged:
		return []string{"mend what could not be judged, then type " + command("check")}
	case c.Run.IsPartial():
		return []string{"only a whole run can pass the gate: type " + command("check")}
	case c.Counts.Undersampled > 0 && !c.Worse():
		return []string{c.extraSamplesAdvice()}
	case c.Run.RejudgedFrom != "":
		return nil
	case c.Run.HasProvenance() && c.Run.InputsDigest() == "":
		return []string{"inputs changed during this run, so it cannot be promoted: have git ignore what the application writes, then type " + command("check")}
	case c.Baseline == nil:
		return []string{"to approve these results as the baseline, type " + command("promote") + " and commit"}
	case c.Counts.Errored > 0 && c.Noise != nil && !c.Worse():
		return []string{"mend what could not be judged, then type " + command("check")}
	case c.Exit() != gate.Fine:
		return []string{"if this is intended, approve it: type " + command("promote") + " and commit"}
	case len(c.Cases.Added) > 0:
		return []string{"a promotion is owed: new cases gate nothing until you type " + command("promote") + " and commit"}
	case c.Counts.NewChecks > 0:
		return []string{"a promotion is owed: new checks gate nothing until you type " + command("promote") + " and commit"}
	case c.Counts.Improved > 0:
		return []string{"to hold on to what improved, type " + command("promote") + " and commit"}
	}
	return nil
}

func (c *Comparison) rows(wanted func(*gate.Row) bool) []Item {
	return itemsOf(c.Select(wanted), func(row *gate.Row) Item {
		item := c.item(row.CaseID, row.After)
		if row.Scored() {
			item.Text = Movement(row)
		}
		if row.Recalled {
			item.Text += "; a recalled case"
		}
		return item
	})
}

func (c *Comparison) findings(found []gate.Finding) []Item {
	return itemsOf(found, func(finding gate.Finding) Item { return c.item(finding.CaseID, finding.Verdict) })
}

func (c *Comparison) item(caseID string, verdict *record.Verdict) Item {
	item := Item{Check: verdict.Assertion, Text: "scored " + Score(verdict.Score)}
	if verdict.Status == record.Fail {
		item.Text += ", below " + Score(&verdict.Threshold)
	}
	if verdict.Status != record.Pass || verdict.Judged || verdict.Origin == record.Foreign {
		item.Reason = c.reason(verdict)
	}
	if caseID != "" {
		item.Cases = []string{caseID}
		if c.Place != nil {
			item.File, item.Line = c.Place(caseID)
		}
	}
	return item
}

func (c *Comparison) reason(verdict *record.Verdict) string {
	reason := verdict.Reason
	if !c.Reasons {
		reason = verdict.PublicReason()
	}
	if reason == record.WithheldReason {
		return ""
	}
	return reason
}

// Movement says how a row that has both scores moved.
func Movement(row *gate.Row) string {
	sign := ""
	if row.Delta > 0 {
		sign = "+"
	}
	text := fmt.Sprintf("%s → %s (%s%s)", Score(row.Before.Score), Score(row.After.Score), sign, Score(&row.Delta))
	if row.Flipped() && row.After.Status == record.Fail {
		text += ", now fails"
	} else if row.Flipped() {
		text += ", now passes"
	}
	if row.SharedCases > 0 {
		text += fmt.Sprintf(", over the %d cases that both sides hold", row.SharedCases)
	}
	return text
}

// Score spells a score with all the digits that the gate compares.
func Score(score *record.Float) string {
	if score == nil {
		return "error"
	}
	return strconv.FormatFloat(float64(record.Round(*score)), 'f', -1, 64)
}
