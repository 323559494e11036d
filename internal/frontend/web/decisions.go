package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/frontend/web/page"
	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

type decisionsPage struct {
	Scope decision.Scope
	// Check is nil when there is a Problem, or no records.
	Check     *decision.Check
	Problem   error
	NoRecords bool
	// Disabled is why the review cannot be started, or empty.
	Disabled string
	Review   *decision.Review
	// Outdated says that a review is withheld, as the change is no longer the one that it judged.
	Outdated   bool
	Refusal    error
	QueueLabel string
}

func scopeOf(r *http.Request) decision.Scope {
	if base := strings.TrimSpace(r.FormValue("base")); base != "" {
		return decision.Scope{Base: base}
	}
	return decision.Scope{Staged: r.FormValue("staged") != ""}
}

// inLog keeps the log open while use runs, since a review reads the change's files.
func (v *view) inLog(use func(*decision.Log) error) error {
	log, err := decision.Open(v.top, v.DecisionDir)
	if err != nil {
		return err
	}
	defer log.Close()
	return use(log)
}

// decisions calls no model, and does not read the queue.
func (v *view) decisions(w http.ResponseWriter, r *http.Request) error {
	v.showDecisions(w, r, http.StatusOK, nil)
	return nil
}

func (v *view) showDecisions(w http.ResponseWriter, r *http.Request, status int, refusal error) {
	data := decisionsPage{Scope: scopeOf(r), Refusal: refusal, QueueLabel: decision.QueueLabel}
	data.Review = v.reviews.find(numberIn(r, "review"))
	data.Problem = v.inLog(func(log *decision.Log) (err error) {
		data.Check, err = log.Check(r.Context(), data.Scope)
		if data.Review != nil && (err != nil || !data.Review.HoldsFor(data.Check)) {
			data.Review, data.Outdated = nil, true
		}
		return err
	})
	switch {
	case data.Problem != nil:
		data.NoRecords = errors.Is(data.Problem, decision.ErrNoRecords)
		data.Disabled = "the check failed, so a review would make no call"
	case data.Check.JudgeCalls == 0:
		data.Disabled = data.Check.NoCallsReason
	case v.Judge == nil:
		data.Disabled = "no judge is named: start again as " + remedy.View.With("--judge", "PROVIDER/MODEL").String()
	}
	frame := v.frame(r, "Decisions")
	frame.Heading = "Decisions"
	templates.Render(w, status, frame, "decisions", data)
}

// queue is a part of the page that the browser asks for by itself, so that it can neither hold nor change the rest.
func (v *view) queue(w http.ResponseWriter, r *http.Request) error {
	return v.inLog(func(log *decision.Log) error {
		page.Send(w, http.StatusOK, templates.Execute("queue", log.Proposals(r.Context(), time.Now())))
		return nil
	})
}

// review makes the number of calls that the button stated, or none.
func (v *view) review(w http.ResponseWriter, r *http.Request) error {
	scope := scopeOf(r)
	var review *decision.Review
	refusal := v.inLog(func(log *decision.Log) error {
		check, err := log.Check(r.Context(), scope)
		switch {
		case err != nil:
			return err
		case check.JudgeCalls == 0:
			return errors.New(check.NoCallsReason)
		case check.JudgeCalls != numberIn(r, "calls"):
			return fmt.Errorf("the change has moved and now needs %s, so none was made",
				words.Count(check.JudgeCalls, "judge call"))
		}
		review, err = check.Review(r.Context(), v.Judge)
		return err
	})
	if refusal != nil {
		v.showDecisions(w, r, http.StatusConflict, refusal)
		return nil
	}
	query := url.Values{"base": {scope.Base}, "staged": {r.FormValue("staged")}}
	query.Set("review", strconv.Itoa(v.reviews.keep(review)))
	http.Redirect(w, r, "/decisions?"+query.Encode(), http.StatusSeeOther)
	return nil
}
