package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/register"
)

// promoteForm approves the run that the page shows, in place of the baseline that it shows.
type promoteForm struct {
	Replacing string
	Pins      []string
	CanCommit bool
	// Commit and Message are what the person chose, which a refusal keeps.
	Commit  bool
	Message string
	Refusal error
	// Obstacle says why the run cannot be promoted, and takes the form's place.
	Obstacle error
}

func (f *promoteForm) describe(c *compared, inGit bool) {
	f.Replacing, f.CanCommit, f.Pins = register.None, inGit, c.Pins.Broken()
	if c.Baseline != nil {
		f.Replacing = c.Baseline.Key()
	}
	if _, err := c.PromoteCommand(); err != nil {
		f.Obstacle = c.Scope.Wrap(err)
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
	promotion, err := approve.Promote(context.WithoutCancel(s.r.Context()), s.Project, approve.PromoteRequest{
		Run: s.r.PathValue("run"), Replacing: sent.Get("replacing"), AcceptingPins: sent["pin"],
		Committing: gitcommit.Options{Commit: form.Commit, Message: form.Message, Stderr: v.Stderr},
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
