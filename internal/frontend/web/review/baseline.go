package review

import (
	"context"
	"errors"
	"net/http"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
)

// findingsShown bounds each section of a comparison.
const findingsShown = 200

type baselinePage struct {
	// Proposal is nil when there is no run to show, and Absence says why.
	Proposal         *capture.Proposal
	Outline          *report.Outline
	Person, Flags    string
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
	data := baselinePage{Person: s.Name, Flags: s.flags, Refusal: refusal}
	data.Proposal, data.Absence = s.Proposal()
	if none, ok := errors.AsType[*project.NoRunError](data.Absence); ok {
		none.Flags = s.flags
	}
	if data.Absence == nil {
		shown := &report.Comparison{Comparison: data.Proposal.Comparison, Reasons: true}
		data.Outline, data.Pins = shown.Outline().Bounded(findingsShown), shown.Pins.Broken()
	}
	s.render(w, statusAfter(refusal), "/baseline", "The newest run and the baseline", "baseline", data)
}

func (s *site) approve(w http.ResponseWriter, r *http.Request) {
	err := s.otherPerson(r)
	if err == nil {
		shown := capture.Shown{Run: r.PostFormValue("run"), Baseline: r.PostFormValue("baseline")}
		// A closed tab must not stop a promotion halfway.
		err = s.Approve(context.WithoutCancel(r.Context()), shown, r.PostForm["pin"])
	}
	if err != nil {
		s.baselineForm(w, err)
		return
	}
	http.Redirect(w, r, "/baseline", http.StatusSeeOther)
}
