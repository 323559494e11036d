package web

import (
	"net/http"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/record"
)

type runsPage struct {
	*visit
	Page   paged[gitstore.Summary]
	Rows   []runRow
	Strays []gitstore.Stray
	// Baseline is set when this clone does not hold its run.
	Baseline *record.Run
	// Problem is what kept the marks from being complete.
	Problem error
}

type runRow struct {
	gitstore.Summary
	Href     string
	Baseline bool
	Signing  approve.Signing
}

func (v *view) runs(s *visit) error {
	listing, err := s.Store.List()
	if err != nil {
		return err
	}
	data := runsPage{visit: s, Page: paginate(s.r, "runs", listing.Runs, perPage), Strays: listing.Strays}
	signings, err := approve.Signings(s.Project, data.Page.Items)
	if err != nil {
		return err
	}
	baselineKey := ""
	data.Baseline, data.Problem = s.Store.ReadBaseline()
	if data.Baseline != nil {
		baselineKey = data.Baseline.Key()
	}
	for _, run := range listing.Runs {
		if run.Key == baselineKey {
			data.Baseline = nil
		}
	}
	for i, run := range data.Page.Items {
		data.Rows = append(data.Rows, runRow{run, s.runHref(run.Key), run.Key == baselineKey, signings[i]})
	}
	return s.render(http.StatusOK, "Runs", "runs", data)
}
