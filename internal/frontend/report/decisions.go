package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// DecisionOutline lays out the decisions that govern a change, as a part of a
// larger report. Its exit code is always Fine.
func DecisionOutline(c *decision.Check) *Outline { return decisionOutline(c, words.Some) }

// DecisionExit is Worse when a record has an error. Being governed fails nothing.
func DecisionExit(failed bool) gate.Exit {
	if failed {
		return gate.Worse
	}
	return gate.Fine
}

// DecisionCheck prints the decisions that govern a change, with every file.
func (t Terminal) DecisionCheck(w io.Writer, c *decision.Check) error {
	outline := decisionOutline(c, func(files []string) string { return strings.Join(files, ", ") })
	outline.Exit, t.All = DecisionExit(!c.OK), true
	return t.Write(w, outline)
}

func decisionOutline(c *decision.Check, list func([]string) string) *Outline {
	governing := words.Count(len(c.Governing), "governing decision")
	o := &Outline{Title: "decisions", Headline: governing + " for " + words.Count(len(c.ChangedFiles), "changed file")}
	item := func(d *decision.Decision) Item {
		return Item{Text: decisionName(d), Reason: whyTouched(d, list), File: d.SourcePath}
	}
	o.Add("Governing decisions", Neutral, itemsOf(c.Governing, item))
	o.Add("Proposals that this change touches", Neutral, itemsOf(c.ActiveProposals, item))
	o.Add("History, no longer in force", Neutral, itemsOf(c.History, item))
	o.Add("Findings", Neutral, itemsOf(c.Findings, findingItem))
	return o
}

func decisionName(d *decision.Decision) string {
	var notes []string
	if d.Status != decision.Accepted {
		notes = append(notes, string(d.Status))
	}
	if d.ChangedHere != "" {
		notes = append(notes, d.ChangedHere+" in this change, so it governs as it was")
	}
	if d.SupersededBy != "" {
		notes = append(notes, "see "+d.SupersededBy)
	}
	if len(notes) == 0 {
		return d.RecordID + " " + d.Title
	}
	return fmt.Sprintf("%s %s (%s)", d.RecordID, d.Title, strings.Join(notes, "; "))
}

func whyTouched(d *decision.Decision, list func([]string) string) string {
	var lines []string
	for _, fired := range d.FiredMatchers {
		lines = append(lines, words.Line(fired.Pattern+" matches "+list(fired.Files)))
	}
	places := make([]string, len(d.DeclaredBy))
	for i, marker := range d.DeclaredBy {
		places[i] = fmt.Sprintf("%s:%d", marker.Path, marker.Line)
		if marker.Removed {
			places[i] += " (removed)"
		}
	}
	if len(places) > 0 {
		lines = append(lines, words.Line("named by a marker at "+list(places)))
	}
	return strings.Join(lines, ";\n")
}

func findingItem(f decision.Finding) Item {
	place := f.Path
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	return Item{Text: fmt.Sprintf("%s: %s: %s (%s)", place, f.Severity, f.Message, f.Rule), File: f.Path, Line: f.Line}
}

// DecisionLint prints what is wrong with the records.
func (t Terminal) DecisionLint(w io.Writer, l *decision.Lint) error {
	o := &Outline{Title: "decisions", Exit: DecisionExit(l.Failed())}
	o.Headline = words.Count(len(l.Findings), "finding") + " in " + words.Count(l.Checked, "record")
	o.Add("Findings", Neutral, itemsOf(l.Findings, findingItem))
	t.All = true
	return t.Write(w, o)
}

// DecisionQueue prints the open proposals, most urgent first.
func (t Terminal) DecisionQueue(w io.Writer, q *decision.Queue) error {
	o := &Outline{Title: "decisions", Exit: DecisionExit(q.Failed())}
	o.Headline = words.Count(q.TotalItems, "open proposal") + " as of " + q.AsOf
	o.Add(decision.QueueLabel, Neutral, itemsOf(q.Items, proposalItem))
	o.Add("Findings", Neutral, itemsOf(q.CorpusFindings, func(f decision.CorpusFinding) Item {
		return findingItem(decision.Finding{Path: f.SourcePath, Severity: f.Severity, Message: f.Message, Rule: f.Code})
	}))
	t.All = true
	return t.Write(w, o)
}

func proposalItem(p decision.QueueItem) Item {
	state := p.SLAState
	if p.DeadlineDate != nil {
		state += ", deadline " + *p.DeadlineDate
	}
	approvals := words.Count(p.ApprovalCount, "approval")
	if p.Quorum != nil {
		approvals = fmt.Sprintf("%d of %s", p.ApprovalCount, words.Count(*p.Quorum, "approval"))
	}
	lines := []string{state + "; " + approvals + "; " + words.Count(p.UnresolvedObjectionCount, "open objection")}
	if len(p.RoutingTargets) > 0 {
		lines = append(lines, words.Line("deciders: "+strings.Join(p.RoutingTargets, ", ")))
	}
	for _, f := range p.ItemFindings {
		lines = append(lines, string(f.Severity)+": "+f.Message)
	}
	return Item{Text: p.ID + " " + p.Title, Reason: strings.Join(lines, "\n")}
}

// DecisionReview prints a judge's advice. It ends without the gate's verdict,
// which would read "fine" under a conflict.
func (t Terminal) DecisionReview(w io.Writer, r *decision.Review) error {
	byVerdict := map[decision.Verdict][]decision.Opinion{}
	for _, opinion := range r.Verdicts {
		byVerdict[opinion.Verdict] = append(byVerdict[opinion.Verdict], opinion)
	}
	var o Outline
	o.Add("Consistent", Good, itemsOf(byVerdict[decision.Consistent], opinionItem))
	o.Add("Unclear", Neutral, itemsOf(byVerdict[decision.Unclear], opinionItem))
	o.Add("Unverified", Blocking, itemsOf(r.Unverified, opinionItem))
	o.Add("Conflicts", Worse, itemsOf(byVerdict[decision.Conflicts], opinionItem))
	o.Add("Findings", Neutral, itemsOf(r.Findings, findingItem))
	var text strings.Builder
	t.body(&text, &o)
	fmt.Fprintf(&text, "advisory review: %s: %d in conflict, %d unclear, %d consistent, %d unverified\n", r.Status,
		len(byVerdict[decision.Conflicts]), len(byVerdict[decision.Unclear]),
		len(byVerdict[decision.Consistent]), len(r.Unverified))
	_, err := io.WriteString(w, text.String())
	return err
}

func opinionItem(o decision.Opinion) Item {
	item := Item{Text: o.RecordID + " " + o.Title, Reason: o.Evidence + o.Cause}
	if len(o.Unseen) > 0 {
		item.Reason += "\nnot shown to the judge: " + words.Line(words.Some(o.Unseen))
	}
	return item
}
