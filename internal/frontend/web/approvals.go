package web

import (
	"net/http"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/audit"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/register"
)

// book is a page of a book's lines, newest first. One that cannot be read does not hide the others.
type book[T any] struct {
	paged[T]
	Problem error
}

func newBook[T any](r *http.Request, key string, oldestFirst []T, problem error) book[T] {
	lines := slices.Clone(oldestFirst)
	slices.Reverse(lines)
	return book[T]{paginate(r, key, lines, perPage), problem}
}

type approvalsPage struct {
	*visit
	// Audit is the audit's answer, or nil when history could not be read.
	Audit     *report.Outline
	Trail     book[audit.Entry]
	Register  book[*register.Entry]
	Elections book[ledger.Election]
	Deletions book[ledger.Deletion]
}

func (v *view) approvals(s *visit) error {
	data := approvalsPage{visit: s}
	if s.Repo == nil {
		data.Trail.Problem = repo.ErrNotRepository
	} else if history, err := audit.Read(s.r.Context(), s.Repo, audit.Request{Only: s.Store.Layout}); err != nil {
		data.Trail.Problem = err
	} else {
		data.Audit = &report.Outline{Exit: history.Exit(), Headline: report.AuditSentence(history)}
		data.Trail = newBook(s.r, "trail", history.Entries, nil)
	}
	if lines, err := register.Read(s.Store, s.Store.Register()); err != nil {
		data.Register.Problem = err
	} else {
		data.Register = newBook(s.r, "register", lines.Entries, lines.Torn)
	}
	elections, err := ledger.Elections(s.Store.Layout).Read(s.Store)
	data.Elections = newBook(s.r, "elections", elections, err)
	deletions, err := ledger.Deletions(s.Store.Layout).Read(s.Store)
	data.Deletions = newBook(s.r, "deletions", deletions, err)
	return s.render(http.StatusOK, "Approvals", "approvals", data)
}
