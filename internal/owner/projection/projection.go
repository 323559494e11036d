package projection

import (
	"errors"
	"reflect"
	"slices"

	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

// Project turns a clear run into its projection, in place. table identifies
// the name table behind mint. After an error the run must not be used.
func Project(run *record.Run, table string, mint Mint) error {
	switch {
	case run.Projected:
		return errors.New("it is a projection already")
	case !run.HasProvenance():
		return remedy.Errorf("it has no provenance, in which to name its table: type %s, then %s",
			remedy.Check, remedy.Promote)
	}
	if hashesGroups(run) {
		run.ConfigHash = mint(names.Digest, run.ConfigHash)
	}
	for path := range run.Artifacts {
		run.Artifacts[path] = record.Artifact{Withheld: true, Unknown: run.Artifacts[path].Unknown}
	}
	for i := range run.Results {
		run.Results[i].Verdicts = slices.Clone(run.Results[i].Verdicts) // cases may share a list
	}
	run.Projected, run.Redacted, run.Provenance.NameTable = true, true, table
	p := pass{mint: mint}
	if p.walk(reflect.ValueOf(run), ""); p.err != nil {
		return p.err
	}
	return Verify(run)
}

// hashesGroups reports whether the config hash covers more than the suite file,
// which both parties know: a group's name comes from the owner's cases.
func hashesGroups(run *record.Run) bool {
	for _, metric := range run.Provenance.Aggregates {
		if metric.Group != "" {
			return true
		}
	}
	return false
}

// Verify refuses a document that is not a projection, or that holds any text.
func Verify(run *record.Run) error {
	if !run.Projected || run.NameTable() == "" {
		return errors.New("it is not a projection")
	}
	var p pass
	if p.walk(reflect.ValueOf(run), ""); p.err != nil {
		return p.err
	}
	return run.Validate()
}
