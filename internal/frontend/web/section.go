package web

import (
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/frontend/web/page"
)

// section is an outline's section, ready for a page or a report.
type section struct {
	Title string
	Tone  report.Tone
	Items []finding
	// Total also counts the items that are not shown, and Href leads to them.
	Total int
	Href  string
}

type finding struct {
	report.Item
	// Links is the first few cases, and More counts the others.
	Links []page.Link
	More  int
}

// newSection links each case to its page under runHref, unless that is empty.
// The ids come from whole, since a bounded section's are shortened.
func newSection(shown report.Section, whole []report.Item, runHref string) section {
	const mostCases = 5
	s := section{Title: shown.Title, Tone: shown.Tone, Total: len(shown.Items) + shown.Omitted}
	for i, item := range shown.Items {
		found := finding{Item: item, More: max(len(item.Cases)-mostCases, 0)}
		for c, label := range item.Cases[:len(item.Cases)-found.More] {
			link := page.Link{Label: label}
			if runHref != "" {
				link.Href = caseHref(runHref, whole[i].Cases[c])
			}
			found.Links = append(found.Links, link)
		}
		s.Items = append(s.Items, found)
	}
	return s
}
