package decision

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// What a page or an agent may be sent of the queue.
const (
	maxProposals     = 200
	maxCharacters    = 4000
	maxTargets       = 50
	maxProposalBytes = 256 << 10
	queueTimeLimit   = 30 * time.Second
)

// QueueLabel keeps the queue from being taken for the change's own proposals.
const QueueLabel = "Open proposals, corpus-wide: listed, not judged"

var (
	queueCommand = remedy.Decisions.With("queue").Line()
	noteSlow     = "the queue took too long to read; run: " + queueCommand
	noteFailed   = "the queue could not be read; run: " + queueCommand
)

// Proposal is the allowlist: all of a queue item that a page or an agent sees.
// It has no field for an action, and must never gain one.
type Proposal struct {
	ID                       string   `json:"id"`
	Title                    string   `json:"title"`
	SourcePath               string   `json:"sourcePath"`
	SLAState                 string   `json:"slaState"`
	DeadlineDate             *string  `json:"deadlineDate"`
	ApprovalCount            int      `json:"approvalCount"`
	Quorum                   *int     `json:"quorum"`
	UnresolvedObjectionCount int      `json:"unresolvedObjectionCount"`
	RoutingTargets           []string `json:"routingTargets"`
}

// Proposals is the queue as a page or an agent gets it.
type Proposals struct {
	Label          string     `json:"label"`
	Available      bool       `json:"available"`
	AsOf           string     `json:"asOf"`
	TotalItems     int        `json:"totalItems"`
	CorpusFindings int        `json:"corpusFindings"`
	Items          []Proposal `json:"items"`
	// Note says that the list is cut short or unavailable. It never quotes an error.
	Note string `json:"note"`
}

// Proposals gives the capped queue. It cannot fail, and returns when ctx ends or
// after 30 seconds, even if reading hangs. Call it beside Check, never before.
func (l *Log) Proposals(ctx context.Context, asOf time.Time) Proposals {
	return proposalsFrom(ctx, func(ctx context.Context) (*Queue, error) { return l.Queue(ctx, asOf) })
}

func proposalsFrom(ctx context.Context, read func(context.Context) (*Queue, error)) Proposals {
	ctx, cancel := context.WithTimeout(ctx, queueTimeLimit)
	defer cancel()
	done := make(chan Proposals, 1)
	var abandoned parallel.Group // never awaited: a read that hangs or panics becomes a note
	abandoned.Go(func() error {
		result := Proposals{Label: QueueLabel, Note: noteFailed}
		defer func() { done <- result }()
		q, err := read(ctx)
		if err == nil {
			result = q.capped()
		}
		return err
	})
	select {
	case result := <-done:
		if result.Available || ctx.Err() == nil {
			return result
		}
	case <-ctx.Done():
	}
	return Proposals{Label: QueueLabel, Note: noteSlow}
}

func (q *Queue) capped() Proposals {
	p := Proposals{Label: QueueLabel, Available: true, AsOf: q.AsOf}
	p.TotalItems, p.CorpusFindings = q.TotalItems, q.TotalCorpusFindings
	size := len("[")
	for _, item := range q.Items[:min(len(q.Items), maxProposals)] {
		row := item.Proposal
		row.ID, row.Title, row.SourcePath, row.RoutingTargets = clip(row.ID), clip(row.Title), clip(row.SourcePath), nil
		for _, target := range item.RoutingTargets[:min(len(item.RoutingTargets), maxTargets)] {
			row.RoutingTargets = append(row.RoutingTargets, clip(target))
		}
		// Measured with the longest escapes that any encoder writes.
		data, err := json.Marshal(row, jsontext.AllowInvalidUTF8(true),
			jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), json.FormatNilSliceAsNull(true))
		size += len(data) + len(",")
		if err != nil || size > maxProposalBytes {
			break
		}
		p.Items = append(p.Items, row)
	}
	if len(p.Items) < p.TotalItems {
		p.Note = fmt.Sprintf("the first %d of %d; for all, run: %s", len(p.Items), p.TotalItems, queueCommand)
	}
	return p
}

// clip keeps text within maxCharacters, the mark of the cut included.
func clip(text string) string {
	if len(text) <= maxCharacters || utf8.RuneCountInString(text) <= maxCharacters {
		return text
	}
	return words.Clip(text, maxCharacters-1)
}
