package deletion

import (
	"context"
	"fmt"

	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/ledger"
)

// Delete removes runs, appends their lines to the ledger, and commits that if
// asked. When only the commit fails, it gives the result along with the error.
func Delete(ctx context.Context, p *project.Project, request Request, how gitcommit.Options) (*Result, error) {
	files := []string{ledger.Deletions(p.Store.Layout).Path, p.Store.Attributes()}
	if err := how.Check(p.Repo, files...); err != nil {
		return nil, err
	}
	result, err := remove(ctx, p.Repo, p.Store, request)
	if err != nil {
		return nil, err
	}
	if request.DryRun || len(result.Removed) == 0 {
		return result, nil
	}
	// Like the ledger, the commit names no key.
	subject := fmt.Sprintf("Delete %s of suite %s", words.Count(len(result.Removed), "run"), p.Store.Suite)
	work := gitcommit.Work{Subject: subject, Files: files}
	work.AddTrailer(gitcommit.TrailerSuite, p.Store.Suite)
	result.Ledger, err = how.Finish(ctx, p.Repo, work)
	return result, err
}
