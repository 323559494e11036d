package deletion

import (
	"context"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/ledger"
)

// Delete removes runs, appends their lines to the ledger, and commits that if
// asked. When only the commit fails, it gives the result along with the error.
func Delete(ctx context.Context, p *project.Project, request Request, committing approve.Committing) (*Result, error) {
	files := []string{ledger.Deletions(p.Store.Layout).Path, p.Store.Attributes()}
	if err := committing.Check(p.Repo, files...); err != nil {
		return nil, err
	}
	result, err := remove(p.Store, request)
	if err != nil {
		return nil, err
	}
	if request.DryRun || len(result.Removed) == 0 {
		return result, nil
	}
	// Like the ledger, the commit names no key.
	result.Ledger, err = committing.Finish(ctx, p.Repo, approve.Work{
		Subject:  "Delete " + words.Count(len(result.Removed), "run") + " of suite " + p.Store.Suite,
		Trailers: []approve.Trailer{{Key: approve.TrailerSuite, Value: p.Store.Suite}},
		Files:    files,
	})
	return result, err
}
