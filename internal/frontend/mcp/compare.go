package mcp

import (
	"errors"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/comparison"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/upkeep/history"
)

func (s *server) addComparisonTools() {
	addForSuite(s, tool{
		name: "compare", title: "Compare a run with the baseline", command: remedy.Compare, narrow: withoutDetail,
		description: "The gate's answer for a stored run, and a page of the scores that moved, worst first. " +
			"exit_code 0 is fine, 1 is worse, and 2 could not be judged. It calls no model.",
	}, compare)
	addForSuite(s, tool{
		name: "explain", title: "Explain a comparison", command: remedy.Explain,
		description: "Everything that the gate found in a stored run, as a page of facts: what got worse, what " +
			"could not be judged, how the suite was weakened, which files and settings changed. It also reads a " +
			"run that has no baseline.",
	}, explain)
}

type comparisonInput struct {
	suiteInput
	Run  string `json:"run,omitempty" jsonschema:"a key or latest; by default the newest whole run of these files"`
	Case string `json:"case,omitempty" jsonschema:"only the case with this id; exit_code still covers the whole run"`
	pageInput
}

// comparisonOf compares a run, and keeps none of its text.
func comparisonOf(call suiteCall, in comparisonInput) (*report.Comparison, error) {
	result, err := call.Compare(in.Run, "")
	if err == nil && in.Case != "" {
		err = history.RefuseUnknownCase(in.Case, result.Run, result.Baseline)
	}
	if err != nil {
		return nil, err
	}
	compared, err := comparison.New(call.Project, result, call.scope)
	if err != nil {
		return nil, err
	}
	return &report.Comparison{Comparison: compared}, withhold(result)
}

type compareInput struct {
	comparisonInput
	Outcome gate.Outcome `json:"outcome,omitempty" jsonschema:"such as regressed or errored; by default all that moved"`
}

type compareReply struct {
	report.ComparisonJSON
	Deltas []report.Delta `json:"deltas"`
	page
}

// withoutDetail leaves the rest of `--json full` out of the schema, so that the SDK refuses a reply that holds it.
func withoutDetail(schema *jsonschema.Schema) {
	for key := range schemaOf[report.Detail]().Properties {
		if key != "deltas" {
			isKey := func(name string) bool { return name == key }
			delete(schema.Properties, key)
			schema.Required = slices.DeleteFunc(schema.Required, isKey)
			schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, isKey)
		}
	}
}

func compare(call suiteCall, in compareInput) (*compareReply, error) {
	outcomes := []gate.Outcome{gate.Regressed, gate.Improved, gate.Unchanged, gate.New, gate.Missing, gate.Errored}
	if err := oneOf("outcome", in.Outcome, outcomes...); err != nil {
		return nil, err
	}
	c, err := comparisonOf(call, in.comparisonInput)
	if none, ok := errors.AsType[*project.NoRunError](err); ok {
		_, document := report.NoRun(call.Store.Suite, errors.New(call.scope.Explain(none)))
		return &compareReply{ComparisonJSON: *document}, nil
	} else if err != nil {
		return nil, err
	}
	rows := c.Select(func(row *gate.Row) bool {
		if in.Case != "" && row.CaseID != in.Case {
			return false
		}
		return row.Outcome == in.Outcome || in.Outcome == "" && (in.Case != "" || row.Outcome != gate.Unchanged)
	})
	out := &compareReply{ComparisonJSON: *c.JSON(false)}
	// The note for a terminal gives the command that approves, which an agent would take for its next step.
	out.Note = ""
	if out.ExitCode != gate.Fine {
		out.Note = "explain lists the findings; only a person can approve a baseline"
	}
	out.Deltas, out.page, err = paged(rows, in.pageInput, func(row **gate.Row) report.Delta { return c.Delta(*row) })
	return out, err
}

type explainReply struct {
	report.ExplanationJSON
	page
}

func explain(call suiteCall, in comparisonInput) (*explainReply, error) {
	c, err := comparisonOf(call, in)
	if none, ok := errors.AsType[*project.NoRunError](err); ok {
		document := report.NoExplanation(call.Store.Suite, errors.New(call.scope.Explain(none)))
		return &explainReply{ExplanationJSON: *document}, nil
	} else if err != nil {
		return nil, err
	}
	out := &explainReply{ExplanationJSON: *c.Explanation()}
	if in.Case != "" {
		isOther := func(fact report.FactJSON) bool { return !slices.Contains(fact.CaseIDs, in.Case) }
		out.Facts = slices.DeleteFunc(out.Facts, isOther)
	}
	out.Facts, out.page, err = paged(out.Facts, in.pageInput, asIs)
	return out, err
}
