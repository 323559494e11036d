package web

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"slices"

	"github.com/digline/digline-go/internal/approving/audit"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

const (
	mostMoments   = 30
	checksPerPage = 24
)

type trendsPage struct {
	*visit
	OverBaselines bool
	// Shown is how many of the Total moments are drawn.
	Shown, Total int
	Problems     []error
	Overall      []chart
	Page         paged[*checkMeasure]
	Checks       []chart
}

// source is a moment that has not been read yet. Its id names content that never changes.
type source struct {
	moment
	id   string
	read func() (*record.Run, error)
}

func (v *view) trends(s *visit) error {
	data := trendsPage{visit: s, OverBaselines: s.r.FormValue("over") == "baselines"}
	list := s.runSources
	if data.OverBaselines {
		list = s.baselineSources
	}
	sources, err := list()
	if err != nil {
		return err
	}
	data.Total, sources = len(sources), sources[max(len(sources)-mostMoments, 0):]
	problems := make([]error, len(sources))
	if err := parallel.Each(s.r.Context(), len(sources), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
		sources[i].measure, problems[i] = v.measure(sources[i])
		return nil
	}); err != nil {
		return err
	}
	var moments []moment
	for i, each := range sources {
		if problems[i] != nil {
			data.Problems = append(data.Problems, problems[i])
		} else {
			moments = append(moments, each.moment)
		}
	}
	data.Shown = len(moments)
	if data.Shown > 0 {
		data.draw(moments)
	}
	return s.render(http.StatusOK, "Trends", "trends", data)
}

func (v *view) measure(from source) (*measure, error) {
	if known, ok := v.measures.Load(from.id); ok {
		return known.(*measure), nil
	}
	run, err := from.read()
	if err != nil {
		return nil, err
	}
	m := measureOf(run)
	v.measures.Store(from.id, m)
	return m, nil
}

// runSources lists the whole, live runs, oldest first: the others measure something else.
func (s *visit) runSources() (sources []source, _ error) {
	listing, err := s.Store.List()
	if err != nil {
		return nil, err
	}
	baseline, _, _ := s.Store.BaselineSummary(listing) // a damaged one costs only its mark
	for _, run := range slices.Backward(listing.Runs) {
		if run.WholeAndLive() {
			at := moment{href: s.runHref(run.Key), baseline: baseline != nil && baseline.Key == run.Key}
			read := func() (*record.Run, error) { return s.Store.ReadRun(run.Key) }
			sources = append(sources, source{at, s.Store.Run(run.Key), read})
		}
	}
	return sources, nil
}

// baselineSources lists the baselines in the history of HEAD, oldest first, less those that the audit faults.
func (s *visit) baselineSources() (sources []source, _ error) {
	if s.Repo == nil {
		return nil, nil
	}
	history, err := audit.Read(s.r.Context(), s.Repo, audit.Request{Only: s.Store.Layout})
	if err != nil {
		return nil, err
	}
	for _, entry := range history.Entries {
		if entry.RunKey == "" || entry.Fault {
			continue
		}
		at := moment{href: s.Href + "/approvals#" + string(entry.Commit), baseline: entry.InForce}
		sources = append(sources, source{at, string(entry.Commit) + entry.Path, func() (*record.Run, error) {
			return s.Store.BaselineIn(s.Repo.At(entry.Commit))
		}})
	}
	return sources, nil
}

func (t *trendsPage) draw(moments []moment) {
	t.Overall = []chart{
		newChart("Cases that pass", "of those run", moments, 100, func(m *measure) *float64 {
			return new(100 * float64(m.tally.Passed) / float64(max(m.tally.Cases-m.tally.Suspended, 1)))
		}, func(percent float64) string { return fmt.Sprintf("%.4g%%", percent) }),
		newChart("Cost", "known cost of a run", moments, 0,
			func(m *measure) *float64 { return m.cost }, words.USD[float64]),
		newChart("Latency", "mean of an answer", moments, 0,
			func(m *measure) *float64 { return m.latency }, milliseconds[float64]),
	}
	// The newest run's checks come first, then those that are gone.
	var checks []*checkMeasure
	seen := map[checkMeasure]bool{}
	for _, at := range slices.Backward(moments) {
		for _, check := range at.checks {
			if !seen[check.identity()] {
				seen[check.identity()], checks = true, append(checks, check)
			}
		}
	}
	t.Page = paginate(t.r, "checks", checks, checksPerPage)
	for _, check := range t.Page.Items {
		note := "mean score"
		if check.Aggregate {
			note = "over all cases"
		}
		t.Checks = append(t.Checks, newChart(check.Name, note, moments, 1, func(m *measure) *float64 {
			for _, found := range m.checks {
				if found.identity() == check.identity() {
					return (*float64)(found.Mean())
				}
			}
			return nil
		}, func(mean float64) string { return formatMean(new(record.Float(mean))) }))
	}
}
