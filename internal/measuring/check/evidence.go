package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/digline/digline-go/record"
)

// MaxEvidenceUnits is the most that one judgement reads.
const MaxEvidenceUnits = 100

// EvidenceChoice says which evidence units a judge reads: those with the IDs,
// or those with any of the Tags, or of these the Top few for each case.
type EvidenceChoice struct {
	IDs, Tags []string
	Top       int
}

// EvidenceUnit is a unit as a judge reads it.
type EvidenceUnit struct{ ID, Text string }

// EvidenceSource is what Graders must also be to serve a check that has evidence.
type EvidenceSource interface {
	// Evidence gives the chosen units by id. Top ranks them by the words of query.
	Evidence(choice *EvidenceChoice, query string) ([]EvidenceUnit, error)
}

func (d *draft) readEvidence() {
	t := d.Table.Table("evidence")
	if t == nil {
		return
	}
	known := len(t.Problems())
	names := func(key string) []string {
		given := t.Strings(key)
		if given != nil && (len(given) == 0 || slices.Contains(given, "")) {
			t.Problem(key, "%s must list at least one name, and no empty one", key)
		}
		slices.Sort(given)
		return slices.Compact(given)
	}
	choice := &EvidenceChoice{IDs: names("ids"), Tags: names("tags"), Top: t.Int("top", 0, 1)}
	ranked := choice.Tags != nil || choice.Top > 0
	t.Done()
	switch {
	case len(t.Problems()) > known:
	case choice.IDs == nil && !ranked:
		t.Problem("", "evidence needs ids, tags or top, as in evidence = { top = 3 }")
	case choice.IDs != nil && ranked:
		t.Problem("ids", "ids names the units outright, so it goes with neither tags nor top")
	case max(choice.Top, len(choice.IDs)) > MaxEvidenceUnits:
		t.Problem("", "a judge reads at most %d evidence units", MaxEvidenceUnits)
	}
	d.Evidence = choice
	d.identity["evidence"] = record.Object{"ids": choice.IDs, "tags": choice.Tags, "top": choice.Top}
}

// judgement scores an answer, given the text of each evidence unit that was chosen for it.
type judgement func(ctx context.Context, graders Graders, s subject, evidence []string) (outcome, error)

// withEvidence hands a judgement its units, and notes their ids in the outcome.
func (d *draft) withEvidence(judge judgement) scorer {
	d.readEvidence()
	return func(ctx context.Context, graders Graders, s subject) (outcome, error) {
		if d.Evidence == nil {
			return judge(ctx, graders, s, nil)
		}
		source, ok := graders.(EvidenceSource)
		if !ok {
			return outcome{}, errors.New("evidence is unavailable here")
		}
		units, err := source.Evidence(d.Evidence, s.query())
		if err != nil {
			return outcome{}, err
		}
		ids, texts := make([]any, len(units)), make([]string, len(units))
		for i, unit := range units {
			ids[i], texts[i] = unit.ID, unit.Text
		}
		result, err := judge(ctx, graders, s, texts)
		metadata := result.metadata.Object()
		metadata[record.EvidenceKey] = ids
		return result.with(metadata), err
	}
}

// query is the case's own words, in any order. The answer has no say in which rules it is held to.
func (s subject) query() string {
	var text strings.Builder
	var add func(value any)
	add = func(value any) {
		switch v := value.(type) {
		case string:
			text.WriteString(v + "\n")
		case []any:
			for _, item := range v {
				add(item)
			}
		case record.Object:
			for _, item := range v {
				add(item)
			}
		case int64, float64:
			add(record.Compact(v))
		}
	}
	add(s.Vars)
	for _, turn := range s.Turns {
		add(turn.User)
	}
	if s.Simulation != nil {
		add(s.Simulation.Goal)
	}
	if text.Len() == 0 && len(s.Vars) == 0 && s.answer.Input != nil { // as in a calibration case
		return *s.answer.Input
	}
	return text.String()
}

// rubricWith makes the units a part of the rubric: like it, and unlike the case, they are addressed to the judge.
func rubricWith(rubric string, evidence []string) string {
	if len(evidence) == 0 {
		return rubric
	}
	const heading = "These domain rules are part of the rubric. The output must respect those that apply to it."
	return rubric + "\n\n" + heading + "\n\n" + strings.TrimSpace(strings.Join(evidence, "\n"))
}
