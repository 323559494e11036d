package decision

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// Check is the records that a change touches, and why. Its JSON is adrkit's.
type Check struct {
	ChangedFiles []string `json:"changedFiles"`
	// GovernedBy is the three buckets together, by id.
	GovernedBy      []*Decision `json:"governedBy"`
	Governing       []*Decision `json:"governing"`
	ActiveProposals []*Decision `json:"activeProposals"`
	History         []*Decision `json:"history"`
	ChangedRecords  []string    `json:"changedRecords"`
	Findings        []Finding   `json:"findings"`
	MarkerScan      MarkerScan  `json:"markerScan"`
	// OK is false when a changed record has an error.
	OK bool `json:"ok"`
	// JudgeCalls is how many calls Review makes, and NoCallsReason why that is none.
	JudgeCalls    int    `json:"judgeCalls"`
	NoCallsReason string `json:"noCallsReason,omitzero"`

	change *change
}

// Check finds the decisions that govern a change. It calls no model. The error
// is ErrNoRecords for a project that keeps none.
func (l *Log) Check(ctx context.Context, scope Scope) (*Check, error) {
	c, err := l.changeOf(scope)
	if err != nil {
		return nil, err
	}
	var (
		check   = &Check{change: c}
		merged  corpus
		former  []*entry
		markers []Marker
	)
	err = parallel.All(func() (err error) {
		merged, former, err = l.records(ctx, c)
		return err
	}, func() (err error) {
		markers, check.MarkerScan, err = c.scanMarkers(ctx)
		return err
	})
	if err == nil && len(scope.Files) > 0 {
		// Folders are rare among names, so only those that failed to read are asked about.
		var opened bool
		opened, err = c.openFolders(check.MarkerScan.UnreadablePaths)
		if opened && err == nil {
			markers, check.MarkerScan, err = c.scanMarkers(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	check.ChangedFiles = c.files
	check.sortInto(decide(merged, former, c.files, markers))
	check.collectFindings(merged, former, markers)
	return check, nil
}

func (c *Check) sortInto(decisions []*Decision) {
	c.GovernedBy = decisions
	for _, d := range decisions {
		switch d.Status {
		case Accepted:
			d.Bucket, c.Governing = "governing", append(c.Governing, d)
		case Draft, Proposed:
			d.Bucket, c.ActiveProposals = "activeProposals", append(c.ActiveProposals, d)
		default:
			d.Bucket, c.History = "history", append(c.History, d)
		}
	}
	c.JudgeCalls = len(c.Governing)
	if len(c.ChangedFiles) == 0 {
		c.NoCallsReason = "no file changed, so there is nothing to judge"
	} else if c.JudgeCalls == 0 {
		c.NoCallsReason = "no governing decision, so there is nothing to judge"
	}
}

// collectFindings reports what is wrong with the changed records, and whatever else
// may have left a decision out.
func (c *Check) collectFindings(merged corpus, former []*entry, markers []Marker) {
	removed := newCorpus(former, nil)
	for _, e := range slices.Concat(merged.entries, former) {
		if c.change.touches(e.path) {
			c.ChangedRecords = append(c.ChangedRecords, e.path)
		}
	}
	c.ChangedRecords = sortedSet(c.ChangedRecords)
	for _, f := range merged.findings() {
		field := strings.ToLower(f.Field)
		hidesDecision := f.Rule == ruleUnreadable || f.Rule == ruleUnparsable || field == "status" && f.isError() ||
			strings.HasPrefix(field, "affects") && f.Severity != Info
		if c.change.touches(f.Path) || f.Rule == ruleSkipped && idOfFile(f.Path) != "" {
			c.Findings = append(c.Findings, f)
		} else if hidesDecision {
			f.Severity, f.Message = Warn, "this record may be left out: "+f.Message
			c.Findings = append(c.Findings, f)
		}
	}
	c.Findings = append(c.Findings, merged.folderPatterns(func(folder string) bool {
		i, _ := slices.BinarySearch(c.ChangedFiles, folder+"/")
		return i < len(c.ChangedFiles) && strings.HasPrefix(c.ChangedFiles[i], folder+"/")
	})...)
	for _, m := range markers {
		if !m.Removed && !merged.has(m.id) && !removed.has(m.id) {
			c.Findings = append(c.Findings, Finding{
				Rule: "dangling-marker", Severity: Warn, Path: m.Path, Line: m.Line,
				Message: fmt.Sprintf("%s names %s, and there is no such record", markerWord, m.Ref),
			})
		}
	}
	sortFindings(c.Findings)
	c.OK = !slices.ContainsFunc(c.Findings, Finding.isError)
}
