package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/record"
)

// Library hands judges their units, from one corpus for a whole run.
type Library struct {
	corpus *Corpus
	// unavailable errors each check that asks, and leaves the others to be judged.
	unavailable error
}

// Library opens the corpus as it is now.
func (a *Archive) Library() *Library {
	corpus, err := a.Corpus()
	return &Library{corpus, err}
}

// text is all that a judge reads of a unit. A change to it is a change of grader.
func (u *Unit) text() string {
	return fmt.Sprintf("[%s %s] %s\n%s\n", u.Kind, u.ID, u.Title, u.Statement)
}

// Evidence gives the chosen units by id, so that a shift in their ranking does not change a prompt.
func (l *Library) Evidence(choice *check.EvidenceChoice, query string) ([]check.EvidenceUnit, error) {
	if l.unavailable != nil {
		return nil, l.unavailable
	}
	units, err := l.corpus.choose(choice, query)
	if err != nil {
		return nil, err
	}
	chosen := make([]check.EvidenceUnit, len(units))
	for i := range units {
		chosen[i] = check.EvidenceUnit{ID: units[i].ID, Text: units[i].text()}
	}
	slices.SortFunc(chosen, func(a, b check.EvidenceUnit) int { return cmp.Compare(a.ID, b.ID) })
	return chosen, nil
}

func (c *Corpus) choose(choice *check.EvidenceChoice, query string) (units []Unit, err error) {
	if len(c.units) == 0 {
		return nil, fmt.Errorf("there is no evidence unit: type %s", c.archive.Command("new", "ID"))
	}
	for _, id := range choice.IDs {
		unit, err := c.Unit(id)
		if err != nil {
			return nil, err
		}
		units = append(units, unit)
	}
	for _, tag := range choice.Tags {
		wanted := normalName(tag)
		if !slices.ContainsFunc(c.units, func(u *parsed) bool { return slices.Contains(u.Unit.Tags, wanted) }) {
			return nil, fmt.Errorf("no consolidated evidence unit has the tag %q: type %s",
				tag, c.archive.Command("list"))
		}
	}
	filter := Filter{Tags: choice.Tags}
	if choice.Top > 0 {
		hits, err := c.Search(query, filter, choice.Top)
		for _, hit := range hits {
			units = append(units, hit.Unit)
		}
		return units, err
	}
	if choice.Tags != nil {
		units, err = c.List(filter)
		if len(units) > check.MaxEvidenceUnits {
			return nil, fmt.Errorf("%d evidence units are tagged %s, and a judge reads at most %d: add top",
				len(units), strings.Join(choice.Tags, " or "), check.MaxEvidenceUnits)
		}
	}
	return units, err
}

// Used gives the text of each unit that one of the results was judged with, by id.
func (l *Library) Used(results []record.Case) (map[string]record.Artifact, error) {
	used := map[string]record.Artifact{}
	for i := range results {
		for j := range results[i].Verdicts {
			ids, _ := results[i].Verdicts[j].Evidence()
			for _, id := range ids {
				if _, seen := used[id]; seen {
					continue
				}
				// Only a resumed run holds verdicts that this library did not serve.
				units, err := l.Evidence(&check.EvidenceChoice{IDs: []string{id}}, "")
				if err != nil {
					return nil, err
				}
				used[id] = record.NewArtifact(units[0].Text)
			}
		}
	}
	return used, nil
}
