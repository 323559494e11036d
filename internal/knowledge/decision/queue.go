package decision

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Queue is every proposed record, most urgent first. Its JSON is adrkit's.
type Queue struct {
	Version             string          `json:"version"`
	AsOf                string          `json:"asOf"`
	CorpusFingerprint   string          `json:"corpusFingerprint"`
	TotalItems          int             `json:"totalItems"`
	TotalCorpusFindings int             `json:"totalCorpusFindings"`
	ItemsWithFindings   int             `json:"itemsWithFindings"`
	Items               []QueueItem     `json:"items"`
	CorpusFindings      []CorpusFinding `json:"corpusFindings"`
}

// QueueItem is a proposed record. Dates are YYYY-MM-DD and times are in UTC.
type QueueItem struct {
	Proposal
	Tier                   *string       `json:"tier"`
	TierLabel              *string       `json:"tierLabel"`
	QueuedAt               *string       `json:"queuedAt"`
	SLADays                *int          `json:"slaDays"`
	ReviewBy               *string       `json:"reviewBy"`
	ResolvedObjectionCount int           `json:"resolvedObjectionCount"`
	EscalatedAt            *string       `json:"escalatedAt"`
	DecidedAt              *string       `json:"decidedAt"`
	ItemFindings           []ItemFinding `json:"itemFindings"`
}

// ItemFinding is something that hampers a proposal's review.
type ItemFinding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// CorpusFinding is a fault that may make the queue wrong or incomplete.
type CorpusFinding struct {
	SourcePath string `json:"sourcePath"`
	ItemFinding
}

// Failed reports whether a record has an error. No proposal fails a command, however late.
func (q *Queue) Failed() bool {
	return slices.ContainsFunc(q.CorpusFindings, func(f CorpusFinding) bool { return f.Severity == Error })
}

// Queue lists the proposals of the working tree as of a day in UTC.
func (l *Log) Queue(ctx context.Context, asOf time.Time) (*Queue, error) {
	c, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	q := &Queue{Version: "1", AsOf: asOf.UTC().Format(time.DateOnly)}
	fingerprint := sha256.New()
	for _, e := range c.entries {
		fmt.Fprintf(fingerprint, "%s\x00%s\x00", e.path, e.text)
		if e.status != Proposed {
			continue
		}
		item := e.queueItem(q.AsOf)
		q.Items = append(q.Items, item)
		if len(item.ItemFindings) > 0 {
			q.ItemsWithFindings++
		}
	}
	slices.SortStableFunc(q.Items, moreUrgent)
	for _, f := range c.findings() {
		if f.isError() || f.Rule == ruleSkipped {
			code := cmp.Or(corpusCodes[f.Rule], "corpus.schema-invalid")
			q.CorpusFindings = append(q.CorpusFindings, CorpusFinding{f.Path, ItemFinding{code, f.Severity, f.Message}})
		}
	}
	q.CorpusFingerprint = fmt.Sprintf("%x", fingerprint.Sum(nil))
	q.TotalItems, q.TotalCorpusFindings = len(q.Items), len(q.CorpusFindings)
	return q, nil
}

var corpusCodes = map[string]string{
	ruleUnreadable: "corpus.read-error",
	ruleUnparsable: "corpus.parse-error",
	ruleSkipped:    "corpus.file-skipped",
	ruleOneWayDoor: "corpus.one-way-door-auto-tier",
}

var tierLabels = map[string]string{
	"auto": "fast track; a person still accepts", "async": "review in writing", "arb": "review board",
}

func (e *entry) queueItem(asOf string) QueueItem {
	const instant = "2006-01-02T15:04:05.000Z"
	r := e.review
	deadline := r.reviewBy
	if deadline.IsZero() && !r.queuedAt.IsZero() && r.slaDays != nil {
		deadline = r.queuedAt.AddDate(0, 0, *r.slaDays)
	}
	item := QueueItem{
		Proposal: Proposal{
			ID: e.id, Title: e.title, SourcePath: e.path, DeadlineDate: format(deadline, time.DateOnly),
			RoutingTargets: e.deciders, ApprovalCount: r.approvals, Quorum: r.quorum,
			UnresolvedObjectionCount: r.openObjections,
		},
		SLADays: r.slaDays, ReviewBy: format(r.reviewBy, time.DateOnly), ResolvedObjectionCount: r.resolvedObjections,
		QueuedAt: format(r.queuedAt, instant), EscalatedAt: format(r.escalatedAt, instant),
		DecidedAt: format(r.decidedAt, instant),
	}
	item.SLAState = r.slaState(item.DeadlineDate, asOf)
	note := func(code string, severity Severity, message string) {
		item.ItemFindings = append(item.ItemFindings, ItemFinding{code, severity, message})
	}
	if item.QueuedAt != nil && len(e.deciders) == 0 {
		note("item.deciders-empty", Info, "there is nobody to ask; add deciders")
	}
	if item.QueuedAt != nil && item.ReviewBy != nil && *item.ReviewBy < r.queuedAt.Format(time.DateOnly) {
		note("item.review-by-before-queued", Warn, "reviewBy is earlier than review.queuedAt")
	}
	if r.tier != "" {
		item.Tier, item.TierLabel = &r.tier, new(tierLabels[r.tier])
	} else if r.started {
		note("item.tier-absent", Info, "no route is chosen; set review.tier to auto, async or arb")
	}
	return item
}

func format(moment time.Time, layout string) *string {
	if moment.IsZero() {
		return nil
	}
	return new(moment.Format(layout))
}

func (r reviewState) slaState(deadline *string, asOf string) string {
	switch {
	case !r.decidedAt.IsZero():
		return "decided"
	case !r.escalatedAt.IsZero():
		return "escalated"
	case deadline == nil && r.queuedAt.IsZero():
		return "not-queued"
	case deadline == nil:
		return "missing-sla"
	case asOf > *deadline:
		return "overdue"
	case asOf == *deadline:
		return "due"
	}
	return "within-sla"
}

func moreUrgent(a, b QueueItem) int {
	states := []string{"overdue", "escalated", "due", "within-sla", "missing-sla", "not-queued", "decided"}
	absentLast := func(date *string) string { return *cmp.Or(date, new("never")) }
	return cmp.Or(
		cmp.Compare(slices.Index(states, a.SLAState), slices.Index(states, b.SLAState)),
		strings.Compare(absentLast(a.DeadlineDate), absentLast(b.DeadlineDate)),
		strings.Compare(absentLast(a.QueuedAt), absentLast(b.QueuedAt)),
	)
}
