package report

import (
	"fmt"
	"io"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// ValidSuite describes a suite that loaded.
type ValidSuite struct {
	OutputVersion int         `json:"output_version"`
	Path          string      `json:"path"`
	Tenant        string      `json:"tenant"`
	Suite         string      `json:"suite"`
	ConfigHash    string      `json:"config_hash"`
	Cases         int         `json:"cases"`
	TargetCalls   int         `json:"target_calls"`
	JudgeCalls    int         `json:"judge_calls"`
	Checks        []checkJSON `json:"checks"`
	InputsDigest  string      `json:"inputs_digest"`
	Inputs        []string    `json:"inputs"`
}

type checkJSON struct {
	Name string `json:"assertion"`
	ID   string `json:"assertion_id"`
}

// NewValidSuite describes s, whose inputs are given.
func NewValidSuite(s *suite.Suite, inputs gitstore.Inputs) *ValidSuite {
	plan := runner.Calls(s)
	valid := &ValidSuite{
		OutputVersion: OutputVersion, Path: s.Path, Tenant: s.Tenant, Suite: s.Name, ConfigHash: s.ConfigHash,
		Cases: len(s.Cases), TargetCalls: plan.TargetCalls, JudgeCalls: plan.JudgeCalls, InputsDigest: inputs.Digest(),
	}
	for _, rule := range s.AllRules() {
		valid.Checks = append(valid.Checks, checkJSON{rule.Name, rule.ID})
	}
	for _, aggregate := range s.Aggregates {
		valid.Checks = append(valid.Checks, checkJSON{aggregate.Name, aggregate.ID})
	}
	for _, file := range inputs {
		valid.Inputs = append(valid.Inputs, file.Path)
	}
	return valid
}

// Write prints the description.
func (v *ValidSuite) Write(w io.Writer) error {
	_, err := fmt.Fprintf(w, "suite %s is valid: %s, %s, config hash %s\na run makes %s and %s\ninputs: %s\n",
		v.Suite, words.Count(v.Cases, "case"), words.Count(len(v.Checks), "check"), v.ConfigHash,
		words.Count(v.TargetCalls, "target call"), words.Count(v.JudgeCalls, "judge call"), words.Line(words.Some(v.Inputs)))
	return err
}
