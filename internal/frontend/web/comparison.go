package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/record"
)

// baselineName stands for the baseline in an address, since a fresh clone holds no run.
const baselineName = "baseline"

// itemsShown is how much of a section the comparison shows; the section's own page has the rest.
const itemsShown = 8

// judged is a run beside the baseline.
type judged struct {
	*gate.Result
	// Href is the run's own page, which stays the same when a newer run comes.
	Href string
}

func (s *visit) judge() (*judged, error) {
	name := s.r.PathValue("run")
	if name != baselineName {
		result, err := s.Compare(name, "")
		if err != nil {
			return nil, err
		}
		return &judged{result, s.runHref(result.Run.Key())}, nil
	}
	baseline, err := s.Store.ReadBaseline()
	if err != nil {
		return nil, err
	} else if baseline == nil {
		return nil, errNoSuchPage
	}
	result, err := gate.Compare(baseline, baseline)
	return &judged{result, s.runHref(baselineName)}, err
}

// IsBaseline reports whether the run is the one that was approved.
func (j *judged) IsBaseline() bool { return j.Baseline != nil && j.Baseline.Key() == j.Run.Key() }

func outlineOf(p *project.Project, result *gate.Result, flags string) *report.Outline {
	return (&report.Comparison{Result: result, Reasons: true, Flags: flags, Resumable: p.Store.Resumable(result.Run.Key()), ChangedInputs: p.ChangedInputs(result)}).Outline()
}

func stampOf(run *record.Run) string { return *cmp.Or(run.GitCommit, new("")) }

type comparisonPage struct {
	*judged
	Outline  *report.Outline
	Sections []section
	Stamp    string
	Signing  approve.Signing
	Scores   scoreTable
	// Form is nil unless the page may promote.
	Form     *promoteForm
	Promoted *approve.Promotion
}

func (v *view) comparison(s *visit) error {
	return v.compareWith(s, http.StatusOK, promoteForm{Commit: s.Repo != nil})
}

func (v *view) compareWith(s *visit, status int, form promoteForm) error {
	j, err := s.judge()
	if none, ok := errors.AsType[*project.NoRunError](err); ok {
		none.Flags = s.Flags
		return s.nothingToJudge(err)
	} else if errors.Is(err, project.ErrNoSuiteFile) {
		return s.nothingToJudge(withRemedy(err, s.Project))
	} else if err != nil {
		return err
	}
	signing, err := approve.SigningOf(s.Project, j.Run)
	if err != nil {
		return err
	}
	data := comparisonPage{judged: j, Outline: outlineOf(s.Project, j.Result, s.Flags), Stamp: stampOf(j.Run), Signing: signing, Scores: newScoreTable(s.r, j)}
	for i, bounded := range data.Outline.Bounded(itemsShown).Sections {
		shown := newSection(bounded, data.Outline.Sections[i].Items, j.Href)
		shown.Href = j.Href + "/found?title=" + url.QueryEscape(bounded.Title)
		data.Sections = append(data.Sections, shown)
	}
	if promoted := v.promotions.find(numberIn(s.r, "promoted")); promoted != nil && promoted.Baseline.Key() == j.Run.Key() {
		data.Promoted = promoted
	}
	if v.AllowPromote && s.SuitePath != "" && (!j.IsBaseline() || form.Refusal != nil) {
		form.describe(j.Result, s.Repo != nil)
		data.Form = &form
	}
	return s.render(status, "Run of "+when(j.Run.CreatedAt), "comparison", data)
}

// nothingToJudge says why, and leads to what can be read all the same.
func (s *visit) nothingToJudge(cause error) error {
	listing, err := s.Store.List()
	if err != nil {
		return err
	}
	baseline, err := s.Store.ReadBaseline()
	if err != nil {
		return err
	}
	return s.render(http.StatusOK, "Now", "nothing-to-judge", struct {
		*visit
		Cause               error
		HasRun, HasBaseline bool
	}{s, cause, len(listing.Runs) > 0, baseline != nil})
}

// section shows one kind of finding whole, a page at a time.
func (v *view) section(s *visit) error {
	j, err := s.judge()
	if err != nil {
		return err
	}
	sections := outlineOf(s.Project, j.Result, s.Flags).Sections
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
