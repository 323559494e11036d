package review

import (
	"net/http"
	"strconv"

	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/owner/review"
	"github.com/digline/digline-go/record"
)

const perPage = 50

type listPage struct {
	*review.Flags
	Review *review.Review
	File   string
	Shown  []*review.Flag
	// Previous and Next are page numbers, and zero at the ends.
	Previous, Next, First, Last int
}

func (s *site) list(w http.ResponseWriter, r *http.Request) {
	if s.Name == "" {
		s.askName(w, r)
		return
	}
	loaded, flags, err := s.Flags()
	if err != nil {
		s.fail(w, http.StatusConflict, err)
		return
	}
	number, _ := strconv.Atoi(r.FormValue("page"))
	number = max(min(number, (len(flags.Open)+perPage-1)/perPage), 1)
	start := (number - 1) * perPage
	data := listPage{Flags: flags, Review: s.Review, File: loaded.Capture.Flags, Previous: number - 1}
	data.First, data.Last = start+1, min(start+perPage, len(flags.Open))
	data.Shown = flags.Open[start:data.Last]
	if data.Last < len(flags.Open) {
		data.Next = number + 1
	}
	s.render(w, http.StatusOK, "/", "Flagged answers", "list", data)
}

type answerPage struct {
	review.Correction
	// Choices is the expected of each label, where the suite declares its answers.
	Choices   map[string]any
	AsksClass bool
	// Saved is the flag's draft, or nil.
	Saved   *review.Correction
	Refusal error
}

func (s *site) answer(w http.ResponseWriter, r *http.Request) {
	loaded, flag, err := s.Flag(r.PathValue("key"))
	if err != nil {
		s.fail(w, http.StatusNotFound, err)
		return
	}
	written := review.Correction{Flag: flag}
	if draft := s.Draft(flag.Key); draft != nil {
		written = *draft
	}
	s.answerForm(w, loaded, written, nil)
}

func (s *site) answerForm(w http.ResponseWriter, loaded *suite.Suite, written review.Correction, refusal error) {
	s.render(w, statusAfter(refusal), "/", "What should it have answered?", "answer", &answerPage{
		Correction: written, Choices: loaded.Capture.Explicit, AsksClass: review.AsksClass(loaded),
		Saved: s.Draft(written.Key), Refusal: refusal,
	})
}

func (s *site) write(w http.ResponseWriter, r *http.Request) {
	written := review.Correction{Written: r.PostFormValue("expected"), Class: record.Label(r.PostFormValue("class"))}
	loaded, flag, err := s.Flag(r.PathValue("key"))
	if err != nil {
		unsaved := &answerPage{Correction: written, Refusal: s.explain(err)}
		s.render(w, http.StatusConflict, "/", "The draft was not saved", "unsaved", unsaved)
		return
	}
	written.Flag = flag
	if err := s.Write(loaded, written); err != nil {
		s.answerForm(w, loaded, written, err)
		return
	}
	http.Redirect(w, r, "/drafts", http.StatusSeeOther)
}

func (s *site) discard(w http.ResponseWriter, r *http.Request) {
	if err := s.Discard(r.PathValue("key")); err != nil {
		s.fail(w, http.StatusConflict, err)
		return
	}
	http.Redirect(w, r, "/drafts", http.StatusSeeOther)
}
