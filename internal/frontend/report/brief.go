package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// WithoutRoutine leaves out the items that are the same on any day.
func (o *Outline) WithoutRoutine() *Outline {
	news := *o
	news.Sections = nil
	passes := o.Tone() == Good
	for _, section := range o.Sections {
		section.Items = slices.DeleteFunc(slices.Clone(section.Items), func(item Item) bool {
			return item.Routine == RoutineAlways || item.Routine == RoutineOnAPass && passes
		})
		if len(section.Items) > 0 {
			news.Sections = append(news.Sections, section)
		}
	}
	return &news
}

// Brief is WithoutRoutine, and makes one line of each section of a result that passes.
func (o *Outline) Brief() *Outline {
	brief := o.WithoutRoutine()
	sections := brief.Sections
	brief.Sections = nil
	for _, section := range sections {
		if o.Tone() == Good && !section.Whole {
			brief.Summary = append(brief.Summary, section.Title+": "+section.digest())
		} else {
			brief.Sections = append(brief.Sections, section)
		}
	}
	return brief
}

// digest names what a section is about, each case once.
func (s *Section) digest() string {
	var names []string
	seen := map[string]bool{}
	add := func(name string) {
		if !seen[name] {
			seen[name], names = true, append(names, words.Clip(name, 300))
		}
	}
	for i := range s.Items {
		item := &s.Items[i]
		for _, id := range item.Cases {
			add(id)
		}
		if len(item.Cases) == 0 {
			add(strings.TrimSpace(item.Check + " " + item.Text))
		}
	}
	return words.Some(names)
}

// suitesShown is how many suites a hook lists one by one.
const suitesShown = 3

// BriefForHook keeps a hook's output short. Of many suites the gravest is shown in
// full, and the others are counted by verdict. all is the command that shows each.
func BriefForHook(whole []*Outline, all remedy.Command) []*Outline {
	outlines := make([]*Outline, len(whole))
	for i, o := range whole {
		outlines[i] = o.Brief()
	}
	if len(outlines) <= suitesShown {
		return outlines
	}
	slices.SortStableFunc(outlines, byGravity)
	var folded []*Outline
	rest := outlines
	if gravest := outlines[len(outlines)-1]; gravest.Exit != gate.Fine {
		rest = outlines[:len(outlines)-1]
		if rest[len(rest)-1].Exit != gate.Fine {
			gravest.Advice = append(slices.Clone(gravest.Advice), all.String()+" shows the other suites in full")
		}
	}
	for start := 0; start < len(rest); {
		end := start + 1
		for end < len(rest) && rest[end].Verdict() == rest[start].Verdict() {
			end++
		}
		folded, start = append(folded, foldAlike(rest[start:end])), end
	}
	return append(folded, outlines[len(rest):]...)
}

// foldAlike makes one line of outlines with the same verdict.
func foldAlike(alike []*Outline) *Outline {
	first := alike[0]
	if len(alike) == 1 {
		return &Outline{
			Title: first.Title, Exit: first.Exit, Caveat: first.Caveat, Headline: first.Headline, Advice: first.Advice,
		}
	}
	var titles []string
	for _, o := range alike {
		titles = append(titles, o.Title)
	}
	o := &Outline{Title: words.Count(len(alike), "suite"), Exit: first.Exit, Caveat: first.Caveat}
	o.Headline = words.Some(titles)
	if !slices.ContainsFunc(alike, func(other *Outline) bool { return other.Headline != first.Headline }) {
		o.Headline = fmt.Sprintf("%s (%s)", first.Headline, o.Headline)
	}
	return o
}
