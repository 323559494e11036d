package review

import (
	"context"
	"net/http"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/owner/review"
)

// findingsShown bounds each section of a comparison.
const findingsShown = 200

type baselinePage struct {
	// Proposal is nil when there is no run to show, and Absence says why.
	Proposal         *review.Proposal
	Outline          *report.Outline
	Person           string
	Type             commands
	Pins             []string
	Absence, Refusal error
}

func (s *site) baseline(w http.ResponseWriter, r *http.Request) {
	if s.Name == "" {
		s.askName(w, r)
		return
	}
	s.baselineForm(w, nil)
}

func (s *site) baselineForm(w http.ResponseWriter, refusal error) {
	data := baselinePage{Person: s.Name, Type: s.commands(), Refusal: s.explain(refusal)}
	data.Proposal, data.Absence = s.Proposal()
	data.Absence = s.explain(data.Absence)
	if data.Absence == nil {
		shown := &report.Comparison{Comparison: data.Proposal.Comparison, Reasons: true}
		data.Outline, data.Pins = shown.OutlineWithoutAdvice().Bounded(findingsShown), shown.Pins.Broken()
	}
	s.render(w, statusAfter(refusal), "/baseline", "The newest run and the baseline", "baseline", data)
}

func (s *site) approve(w http.ResponseWriter, r *http.Request) {
	err := s.otherPerson(r)
	if err == nil {
		shown := review.Shown{Run: r.PostFormValue("run"), Baseline: r.PostFormValue("baseline")}
		// A closed tab must not stop a promotion halfway.
		err = s.Approve(context.WithoutCancel(r.Context()), shown, r.PostForm["pin"])
	}
	if err != nil {
		s.baselineForm(w, err)
		return
	}
	http.Redirect(w, r, "/baseline", http.StatusSeeOther)
}
