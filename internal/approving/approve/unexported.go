package approve

import (
	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/record"
)

// Signings says, for each run in turn, which commit signs it. A data owner has
// no commits: there a run is unsigned while an election before it is not exported.
func Signings(p *project.Project, runs []gitstore.Summary) ([]Signing, error) {
	signings, err := signingCommits(p, runs)
	if err != nil {
		return nil, err
	}
	since, err := names.UnexportedSince(p.Store)
	for i := range runs {
		if !since.IsZero() && !runs[i].Time().Before(since) {
			signings[i] = Signing{State: Unsigned}
		}
	}
	return signings, err
}

// SigningOf is Signings for one run.
func SigningOf(p *project.Project, run *record.Run) (Signing, error) {
	signings, err := Signings(p, []gitstore.Summary{gitstore.Summarize(run)})
	if err != nil {
		return Signing{}, err
	}
	return signings[0], nil
}
