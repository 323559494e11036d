package web

import (
	"context"
	"slices"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/approving/audit"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/upkeep/history"
	"github.com/digline/digline-go/record"
)

// mostDetails is how many cases a report tells in full. All are in its table.
const mostDetails = 100

// Report is all that a report's template can reach. Its own fields are the
// allowlist of a redacted report: names, times, counts and scores, and neither
// a run nor a key, from whose hash a short rubric can be recovered.
type Report struct {
	Suite, Environment string
	RanAt, Commit      string
	Signing            approve.Signing
	Exit               gate.Exit
	Tone               report.Tone
	Sentence           string
	Tally              record.Tally
	// Baseline is nil before the first baseline.
	Baseline *approvedBaseline
	Sections []section
	Checks   []checkLine
	Cases    []caseLine
	// Payload is nil in a redacted report.
	Payload *payload
}

// approvedBaseline is the baseline and its approval. Approver is empty when history shows none.
type approvedBaseline struct {
	RanAt      string `json:"created_at"`
	Approver   string `json:"approver,omitzero"`
	ApprovedAt string `json:"approved_at,omitzero"`
	Commit     string `json:"commit,omitzero"`
}

type checkLine struct {
	*checkMeasure
	Before *checkMeasure
}

type caseLine struct {
	ID             string
	Result, Change badge
	// Failed names the checks that it does not pass.
	Failed []string
}

type payload struct {
	Facts   []report.Fact
	Stories []*caseDetail
	// Untold counts the cases that call for a story and have none.
	Untold int
}

// HTML gives the report as one file that loads nothing.
func (r *Report) HTML() []byte { return templates.Execute("report", r) }

// NewReport lays out a comparison for a reader who reads no code.
func NewReport(p *project.Project, result *gate.Result, inForce Approval, redacted bool) (*Report, error) {
	approval, err := inForce.of(result.Baseline)
	if err != nil {
		return nil, err
	}
	c, err := newComparison(p, result)
	if err != nil {
		return nil, err
	}
	run, outline := result.Run, c.OutlineWithoutAdvice()
	doc := &Report{
		Suite: run.Suite, Environment: run.Environment, RanAt: run.CreatedAt, Commit: stampOf(run), Signing: c.Signing,
		Exit: result.ExitWithOptionalBaseline(), Tone: outline.Tone(), Sentence: result.Sentence(),
		Tally: run.Tally(), Checks: checkLines(result), Cases: caseLines(result),
	}
	if result.Baseline != nil {
		doc.Baseline = &approvedBaseline{RanAt: result.Baseline.CreatedAt}
		if approval.Approver != "" {
			doc.Baseline.Approver, doc.Baseline.Commit = approval.Approver, string(approval.Commit)
			doc.Baseline.ApprovedAt = record.FormatTime(approval.Date)
		}
	}
	if redacted {
		doc.Sections = redactedSections(result, outline)
		return doc, nil
	}
	for _, whole := range outline.Sections {
		doc.Sections = append(doc.Sections, newSection(whole, whole.Items, ""))
	}
	doc.Payload = payloadOf(p, result, doc.Cases, approval.Reason)
	return doc, nil
}

// Approval is the commit that put HEAD's baseline in force, or why that is not known.
type Approval struct {
	entry *audit.Entry
	err   error
}

// ReadApproval decodes the baselines of the history, so call it before a comparison takes up memory too.
func ReadApproval(ctx context.Context, p *project.Project) Approval {
	if p.Repo == nil {
		return Approval{}
	}
	trail, err := audit.Read(ctx, p.Repo, audit.Request{Only: p.Store.Layout})
	if err != nil {
		return Approval{err: err}
	}
	i := slices.IndexFunc(trail.Entries, func(entry audit.Entry) bool { return entry.InForce })
	if i < 0 {
		return Approval{}
	}
	return Approval{entry: &trail.Entries[i]}
}

// of is zero unless exactly this baseline was approved.
func (a Approval) of(baseline *record.Run) (none audit.Entry, _ error) {
	if baseline == nil {
		return none, nil
	}
	if a.entry == nil {
		return none, a.err
	}
	if got, err := baseline.ContentDigest(); err != nil || got != a.entry.Digest() {
		return none, err
	}
	return *a.entry, nil
}

func checkLines(result *gate.Result) (lines []checkLine) {
	before := map[checkMeasure]*checkMeasure{}
	if result.Baseline != nil {
		for _, check := range measureOf(result.Baseline).checks {
			before[check.identity()] = check
		}
	}
	for _, check := range measureOf(result.Run).checks {
		lines = append(lines, checkLine{check, before[check.identity()]})
	}
	return lines
}

// caseLines lists the run's cases, worst first, each under the gravest state of its scores.
func caseLines(result *gate.Result) (lines []caseLine) {
	cases := history.CasesOf(result.Run)
	add := func(id string, change badge) {
		found := cases[id]
		if found == nil {
			return
		}
		delete(cases, id)
		line := caseLine{ID: id, Change: change, Result: badge{"good", "passes"}}
		switch tally := (&record.Run{Results: []record.Case{*found}}).Tally(); {
		case tally.Suspended > 0:
			line.Result = badge{"neutral", "suspended"}
		case tally.Errored > 0:
			line.Result = stateBadges[gate.StateErrored]
		case tally.Failed > 0:
			line.Result = badge{"worse", "fails"}
		}
		for _, verdict := range found.Verdicts {
			if verdict.Status != record.Pass {
				line.Failed = append(line.Failed, verdict.Assertion)
			}
		}
		lines = append(lines, line)
	}
	for _, row := range worstFirst(result) {
		add(row.CaseID, stateBadges[row.State()])
	}
	for i := range result.Run.Results {
		add(result.Run.Results[i].ID, badge{})
	}
	return lines
}

func payloadOf(p *project.Project, result *gate.Result, cases []caseLine, reason string) *payload {
	load := new(payload)
	note := func(label, value string) {
		if value != "" {
			load.Facts = append(load.Facts, report.Fact{Label: label, Value: value})
		}
	}
	model, _ := result.Run.TargetConfig.Values["model"].(string)
	note("Model", model)
	for _, judge := range result.Run.JudgeConfig.Identities {
		note("Judged by", judge)
	}
	note("Reason for the approval", reason)
	note("Run", result.Run.Key())
	if result.Baseline != nil {
		note("Baseline run", result.Baseline.Key())
	}
	var told []string
	for _, line := range cases {
		switch {
		case len(line.Failed) == 0 && line.Change != stateBadges[gate.StateWorse]:
		case len(told) == mostDetails:
			load.Untold++
		default:
			told = append(told, line.ID)
		}
	}
	stories := history.ReadStories(p, result, told...)
	for _, id := range told {
		load.Stories = append(load.Stories, newCaseDetail(stories.Of(id), result))
	}
	return load
}
