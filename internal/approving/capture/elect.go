package capture

import (
	"context"
	"fmt"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/ledger"
)

// Request is one election from a log.
type Request struct {
	approve.Committing
	// IDs are those of candidates, or unique prefixes of them.
	IDs []string
	// Log, unless empty, replaces the suite's.
	Log string
}

// Election is what was filed.
type Election struct {
	approve.Written
	Cases     []Draft
	CasesFile string
	// Torn is the notice about a last line of the log that was skipped.
	Torn string
}

// Elect files exactly the candidates named, or none.
func Elect(ctx context.Context, p *project.Project, request Request) (*Election, error) {
	log, err := logOf(p, request.Log)
	if err != nil {
		return nil, err
	}
	if err := mayElect(log.suite); err != nil {
		return nil, err
	}
	if err := request.Check(p.Repo, ledger.Elections(p.Store.Layout).Path, p.Store.Attributes()); err != nil {
		return nil, err
	}
	listing, err := log.list()
	if err != nil {
		return nil, err
	}
	e := &Election{Torn: listing.Torn}
	if e.Cases, err = log.choose(listing, request.IDs); err != nil {
		return nil, fmt.Errorf("%w\nnothing was elected", err)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if e.CasesFile, err = File(p, e.Cases, time.Now()); err != nil {
		return nil, err
	}
	work, err := e.work(p, log.suite.Capture)
	if err != nil {
		return nil, err
	}
	e.Written, err = request.Finish(ctx, p.Repo, work)
	return e, err
}

func (e *Election) work(p *project.Project, c *suite.Capture) (approve.Work, error) {
	work := approve.Work{
		Subject:  fmt.Sprintf("Elect %s into suite %s", words.Count(len(e.Cases), "case"), p.Store.Suite),
		Trailers: []approve.Trailer{{Key: approve.TrailerSuite, Value: p.Store.Suite}},
		Files:    []string{e.CasesFile, ledger.Elections(p.Store.Layout).Path, p.Store.Attributes()},
	}
	if p.Repo == nil {
		return work, nil
	}
	head, err := p.Repo.Head()
	if err != nil {
		return work, err
	}
	elects, err := ElectionTrailers(p.Repo, p.Store.Layout)
	if err != nil {
		return work, err
	}
	work.Trailers = append(work.Trailers, elects...)
	if union, err := mergesByUnion(p, c, e.CasesFile); err != nil || !union {
		return work, err
	}
	// Once the rule is committed, edits to that file are the user's own.
	_, uncommitted, err := withUnion(p.Repo.At(head), e.CasesFile)
	if uncommitted {
		work.Files = append(work.Files, attributesFor(e.CasesFile))
	}
	return work, err
}

// ElectionTrailers names every election that the next commit would sign, earlier ones too.
func ElectionTrailers(r *repo.Repo, layout gitstore.Layout) (trailers []approve.Trailer, _ error) {
	head, err := r.Head()
	if err != nil {
		return nil, err
	}
	signed, err := Added(layout, r.Worktree(), r.At(head))
	for _, election := range signed {
		trailers = append(trailers, approve.Trailer{Key: approve.TrailerElects, Value: election.CaseID})
	}
	return trailers, err
}
