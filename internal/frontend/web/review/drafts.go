package review

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/owner/review"
)

type draftsPage struct {
	Patterns      []*review.Pattern
	MaxPerPattern int
	Person        string
	// Ticked is empty except after a refusal, which undoes none of the person's choices.
	Ticked  map[string]bool
	Refusal error
}

func (s *site) drafts(w http.ResponseWriter, _ *http.Request) { s.draftsForm(w, nil, nil) }

func (s *site) draftsForm(w http.ResponseWriter, ticked []string, refusal error) {
	loaded, err := s.Suite()
	if err != nil {
		s.fail(w, http.StatusConflict, err)
		return
	}
	data := draftsPage{
		Patterns: s.Patterns(loaded), MaxPerPattern: loaded.Capture.MaxPerPattern,
		Person: s.Name, Ticked: map[string]bool{}, Refusal: s.explain(refusal),
	}
	for _, tick := range ticked {
		data.Ticked[tick] = true
	}
	s.render(w, statusAfter(refusal), "/drafts", "Your drafts", "drafts", data)
}

// tickOf names a draft as it is now, since another tab may rewrite it.
func tickOf(draft *review.Correction) string { return draft.Key + "/" + draft.Stamp() }

func (s *site) tickedKeys(r *http.Request) (keys []string, _ error) {
	for _, tick := range r.PostForm["draft"] {
		key, _, _ := strings.Cut(tick, "/")
		if draft := s.Draft(key); draft != nil && tickOf(draft) != tick {
			return nil, fmt.Errorf("nothing was elected: "+
				"the draft of %s was rewritten since that page was shown, so read it and tick it again", draft.SourceID)
		}
		keys = append(keys, key)
	}
	return keys, s.otherPerson(r)
}

func (s *site) elect(w http.ResponseWriter, r *http.Request) {
	var elected []capture.Draft
	keys, err := s.tickedKeys(r)
	if err == nil {
		elected, err = s.Elect(keys)
	}
	if err != nil {
		s.draftsForm(w, r.PostForm["draft"], err)
		return
	}
	s.elected = elected
	http.Redirect(w, r, "/elected", http.StatusSeeOther)
}

func (s *site) receipt(w http.ResponseWriter, r *http.Request) {
	if s.elected == nil {
		http.Redirect(w, r, "/drafts", http.StatusSeeOther)
		return
	}
	s.render(w, http.StatusOK, "", "Elected", "elected", struct {
		Cases []capture.Draft
		Type  commands
	}{s.elected, s.commands()})
}
