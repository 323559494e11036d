package web

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/frontend/web/page"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/measuring/project"
)

// evidenceRequest is one request for a page of one store's evidence. No route changes it.
type evidenceRequest struct {
	*evidence.Status
	w     http.ResponseWriter
	r     *http.Request
	frame page.Frame
	// Root is the store that the request chose, or empty for the one nearest to where digline started.
	Root string
}

func (v *view) inArchive(show func(*evidenceRequest) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		suites, err := v.find()
		if err != nil {
			return err
		}
		var roots []string
		for _, found := range suites {
			if found.Root != "" && !slices.Contains(roots, found.Root) {
				roots = append(roots, found.Root)
			}
		}
		s := &evidenceRequest{w: w, r: r, frame: v.frame(r, "Evidence"), Root: r.FormValue("root")}
		if len(roots) == 1 && s.Root == "" {
			s.Root = roots[0]
		}
		folder := ""
		if slices.Contains(roots, s.Root) {
			folder = filepath.Join(v.top, s.Root)
		} else if s.Root != "" {
			return errNoSuchPage
		}
		archive, err := project.FindEvidence(folder)
		if err != nil {
			return err
		}
		defer archive.Close()
		if s.Root != "" && s.Root != "." {
			archive.Scope.Root = s.Root
		}
		s.Status, err = archive.Status()
		if err != nil {
			return err
		}
		for i := 0; i < len(roots) && len(roots) > 1; i++ {
			current := filepath.Dir(s.Folder) == filepath.Join(v.top, roots[i])
			label := roots[i]
			if label == "." {
				label = "Top folder"
			}
			href := "/evidence?root=" + url.QueryEscape(roots[i])
			s.frame.Tabs = append(s.frame.Tabs, page.Link{Label: label, Href: href, Current: current})
		}
		return show(s)
	}
}

// UnitHref is a unit's page.
func (s *evidenceRequest) UnitHref(id string) string {
	return "/evidence/" + url.PathEscape(id) + "?root=" + url.QueryEscape(s.Root)
}

type evidencePage struct {
	*evidenceRequest
	Search, Kind, Tag string
	Kinds, Tags       []string
	Page              paged[evidence.Unit]
	// What awaits a person, a page of each.
	Disputed paged[evidence.Conflict]
	Changed  paged[evidence.Change]
	Faulty   paged[evidence.Problem]
}

func (v *view) evidence(s *evidenceRequest) error {
	data := evidencePage{
		evidenceRequest: s, Search: strings.TrimSpace(s.r.FormValue("q")),
		Kind: s.r.FormValue("kind"), Tag: s.r.FormValue("tag"), Kinds: evidence.Kinds(),
		Disputed: paginate(s.r, "conflicts", s.Conflicts, itemsShown),
		Changed:  paginate(s.r, "pending", s.Pending, itemsShown),
		Faulty:   paginate(s.r, "problems", s.Problems, itemsShown),
	}
	if s.Unavailable == "" {
		if err := data.choose(); err != nil {
			return err
		}
	}
	s.frame.Heading = "Evidence"
	templates.Render(s.w, http.StatusOK, s.frame, "evidence", data)
	return nil
}

func (e *evidencePage) choose() error {
	all, err := e.Corpus.List(evidence.Filter{})
	if err != nil {
		return err
	}
	tags := map[string]bool{}
	for _, unit := range all {
		for _, tag := range unit.Tags {
			tags[tag] = true
		}
	}
	e.Tags = slices.Sorted(maps.Keys(tags))
	filter := evidence.Filter{Kind: e.Kind}
	if e.Tag != "" {
		filter.Tags = []string{e.Tag}
	}
	var units []evidence.Unit
	if e.Search == "" {
		units, err = e.Corpus.List(filter)
	} else {
		var hits []evidence.Hit
		hits, err = e.Corpus.Search(e.Search, filter, max(len(all), 1))
		for _, hit := range hits {
			units = append(units, hit.Unit)
		}
	}
	e.Page = paginate(e.r, "units", units, perPage)
	return err
}

func (v *view) unit(s *evidenceRequest) error {
	if s.Corpus == nil {
		return errors.New(s.Unavailable)
	}
	unit, err := s.Corpus.Unit(s.r.PathValue("unit"))
	if err != nil {
		return err
	}
	s.frame.Title, s.frame.Heading, s.frame.Tabs = unit.Title, unit.Title, nil
	s.frame.Trail = []page.Link{{Label: "Evidence", Href: "/evidence?root=" + url.QueryEscape(s.Root)}}
	s.Conflicts = slices.DeleteFunc(s.Conflicts, func(c evidence.Conflict) bool { return c.ID != unit.ID })
	s.Pending = slices.DeleteFunc(s.Pending, func(c evidence.Change) bool { return c.ID != unit.ID })
	templates.Render(s.w, http.StatusOK, s.frame, "unit", struct {
		*evidenceRequest
		Unit evidence.Unit
	}{s, unit})
	return nil
}
