package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/register"
)

// promoteForm approves the run that the page shows, in place of the baseline that it shows.
type promoteForm struct {
	Replacing string
	Pins      []string
	CanCommit bool
	// Price is what completing the run's samples will cost, if it lacks any.
	Price string
	// Commit and Message are what the person chose, which a refusal keeps.
	Commit  bool
	Message string
	Refusal error
	// Obstacle says why the run cannot be promoted, and takes the form's place.
	Obstacle error
}

func (f *promoteForm) describe(c *compared, p *project.Project) {
	f.Replacing, f.CanCommit, f.Pins = register.None, p.Repo != nil, c.Pins.Broken()
	if c.Baseline != nil {
		f.Replacing = c.Baseline.Key()
	}
	_, err := c.PromoteCommand()
	if err == nil && c.Run.LacksSamples() {
		f.Price, err = priceOfCompleting(p, c.Run.Key())
	}
	if err != nil {
		f.Obstacle = c.Scope.Wrap(err)
	}
}

func priceOfCompleting(p *project.Project, key string) (string, error) {
	job, err := runner.Prepare(p, runner.Options{Complete: key})
	if err != nil {
		return "", err
	}
	return report.PriceText(&job.Plan), job.Close()
}

// measureAt completes a run's samples, but only at the price that the page showed.
func (v *view) measureAt(ctx context.Context, p *project.Project, price string) approve.Measure {
	return func(options runner.Options) (*runner.Result, error) {
		options.Providers = v.Providers
		job, err := runner.Prepare(p, options)
		if err != nil {
			return nil, err
		}
		defer job.Close()
		if report.PriceText(&job.Plan) != price {
			return nil, errors.New("completing the run's samples has another price than the page showed: see below")
		}
		return job.Execute(ctx)
	}
}

func (v *view) promote(s *visit) error {
	if err := s.r.ParseForm(); err != nil {
		return err
	}
	sent := s.r.PostForm
	form := promoteForm{Commit: sent.Has("commit"), Message: strings.TrimSpace(sent.Get("message"))}
	if sent.Get("replacing") == "" {
		return errors.New("the form does not say which baseline it replaces: reload the page")
	}
	// A closed tab must not stop a promotion between its files and its commit.
	ctx := context.WithoutCancel(s.r.Context())
	promotion, err := approve.Promote(ctx, s.Project, approve.PromoteRequest{
		Run: s.r.PathValue("run"), Replacing: sent.Get("replacing"), AcceptingPins: sent["pin"],
		Committing: gitcommit.Options{Commit: form.Commit, Message: form.Message, Stderr: v.Stderr},
		Measure:    v.measureAt(ctx, s.Project, sent.Get("price")),
	})
	if err != nil {
		form.Refusal = suiteScope(s.Project).Wrap(err)
		return v.compareWith(s, http.StatusConflict, form)
	}
	promotion.Comparison = nil // the page does not need the old baseline kept in memory
	next := fmt.Sprintf("%s?promoted=%d", s.runHref(promotion.Baseline.Key()), v.promotions.keep(promotion))
	http.Redirect(s.w, s.r, next, http.StatusSeeOther)
	return nil
}
