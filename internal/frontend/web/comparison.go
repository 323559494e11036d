package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/comparison"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/record"
)

// baselineName stands for the baseline in an address, since a fresh clone holds no run.
const baselineName = "baseline"

// itemsShown is how much of a section the comparison shows; the section's own page has the rest.
const itemsShown = 8

// compared is a run beside the baseline.
type compared struct {
	*report.Comparison
	// Href is the run's own page, which stays the same when a newer run comes.
	Href string
}

func (s *visit) compare() (*compared, error) {
	name := s.r.PathValue("run")
	result, err := s.resultOf(name)
	if err != nil {
		return nil, err
	}
	if name != baselineName {
		name = result.Run.Key()
	}
	shown, err := newComparison(s.Project, result)
	shown.Answers = true // unlike a report, a page is not passed on
	return &compared{shown, s.runHref(name)}, err
}

func (s *visit) resultOf(name string) (*gate.Result, error) {
	if name != baselineName {
		return s.Compare(name, "")
	}
	baseline, err := s.Store.ReadBaseline()
	if baseline == nil {
		return nil, cmp.Or(err, errNoSuchPage)
	}
	return gate.Compare(baseline, baseline)
}

// IsBaseline reports whether the run is the one that was approved.
func (j *compared) IsBaseline() bool { return j.Baseline != nil && j.Baseline.Key() == j.Run.Key() }

func newComparison(p *project.Project, result *gate.Result) (*report.Comparison, error) {
	c, err := comparison.New(p, result, suiteScope(p))
	return &report.Comparison{Comparison: c, Reasons: true}, err
}

func stampOf(run *record.Run) string { return *cmp.Or(run.GitCommit, new("")) }

type comparisonPage struct {
	*compared
	Outline  *report.Outline
	Sections []section
	Stamp    string
	Scores   scoreTable
	// Form is nil unless the page may promote.
	Form     *promoteForm
	Promoted *approve.Promotion
}

func (v *view) comparison(s *visit) error {
	return v.compareWith(s, http.StatusOK, promoteForm{Commit: s.Repo != nil})
}

func (v *view) compareWith(s *visit, status int, form promoteForm) error {
	j, err := s.compare()
	if _, none := errors.AsType[*project.NoRunError](err); none {
		return s.nothingToCompare(err)
	} else if errors.Is(err, project.ErrNoSuiteFile) {
		return s.nothingToCompare(withRemedy(err, s.Project))
	} else if err != nil {
		return err
	}
	data := comparisonPage{compared: j, Outline: j.Outline(), Stamp: stampOf(j.Run), Scores: newScoreTable(s.r, j)}
	for i, bounded := range data.Outline.Bounded(itemsShown).Sections {
		shown := newSection(bounded, data.Outline.Sections[i].Items, j.Href)
		shown.Href = j.Href + "/found?title=" + url.QueryEscape(bounded.Title)
		data.Sections = append(data.Sections, shown)
	}
	promoted := v.promotions.find(numberIn(s.r, "promoted"))
	if promoted != nil && promoted.Baseline.Key() == j.Run.Key() {
		data.Promoted = promoted
	}
	if v.AllowPromote && s.SuitePath != "" && (!j.IsBaseline() || form.Refusal != nil) {
		form.describe(j, s.Project)
		data.Form = &form
	}
	return s.render(status, "Run of "+when(j.Run.CreatedAt), "comparison", data)
}

// nothingToCompare says why, and leads to what can be read all the same.
func (s *visit) nothingToCompare(cause error) error {
	listing, err := s.Store.List()
	if err != nil {
		return err
	}
	baseline, err := s.Store.ReadBaseline()
	if err != nil {
		return err
	}
	return s.render(http.StatusOK, "Now", "nothing-to-compare", struct {
		*visit
		Cause               error
		HasRun, HasBaseline bool
	}{s, suiteScope(s.Project).Wrap(cause), len(listing.Runs) > 0, baseline != nil})
}

// section shows one kind of finding whole, a page at a time.
func (v *view) section(s *visit) error {
	j, err := s.compare()
	if err != nil {
		return err
	}
	sections := j.OutlineWithoutAdvice().Sections
	i := slices.IndexFunc(sections, func(each report.Section) bool { return each.Title == s.r.FormValue("title") })
	if i < 0 {
		return errNoSuchPage
	}
	found, items := sections[i], paginate(s.r, "found", sections[i].Items, perPage)
	found.Items = items.Items
	s.below(j.Href, j.Run.CreatedAt, found.Title)
	return s.render(http.StatusOK, found.Title, "found", struct {
		Section section
		Page    paged[report.Item]
	}{newSection(found, found.Items, j.Href), items})
}
