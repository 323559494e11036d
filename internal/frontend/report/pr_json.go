package report

import (
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/knowledge/evidence"
)

// PullRequestJSON is what `pr --json` prints.
type PullRequestJSON struct {
	OutputVersion  int                  `json:"output_version"`
	ExitCode       gate.Exit            `json:"exit_code"`
	Sentence       string               `json:"sentence"`
	GivesUp        bool                 `json:"gives_up"`
	Base           repo.ID              `json:"base"`
	MergeBase      repo.ID              `json:"merge_base"`
	Head           repo.ID              `json:"head"`
	Suites         []branchSuiteJSON    `json:"suites"`
	Store          []storeChangeJSON    `json:"store"`
	PrivateFiles   []string             `json:"private_files"`
	Elections      []branchElectionJSON `json:"elections"`
	Breaches       []capture.Breach     `json:"election_breaches"`
	Unconsolidated []evidence.Change    `json:"unconsolidated"`
	Unwatched      []string             `json:"unwatched_files"`
	Notices        []string             `json:"notices"`
	Decisions      *decision.Check      `json:"decisions"`
}

type branchSuiteJSON struct {
	Suite      string          `json:"suite"`
	Tenant     string          `json:"tenant"`
	Root       string          `json:"root"`
	Path       string          `json:"path"`
	State      enforce.State   `json:"state"`
	ExitCode   gate.Exit       `json:"exit_code"`
	Sentence   string          `json:"sentence"`
	Details    []string        `json:"details"`
	Advice     []string        `json:"advice"`
	Comparison *ComparisonJSON `json:"comparison"`
	// Promotion compares the branch's baseline with the base's. Its exit code gates nothing.
	Promotion   *ComparisonJSON `json:"promotion"`
	Predecessor string          `json:"predecessor,omitzero"`
	GivesUp     bool            `json:"gives_up"`
	Unchecked   bool            `json:"unchecked"`
	WorseRuns   []string        `json:"worse_runs"`
	Gains       []gainJSON      `json:"gains"`
}

type gainJSON struct {
	// CaseID is empty for an aggregate.
	CaseID string `json:"case_id"`
	Check  string `json:"check"`
}

type branchElectionJSON struct {
	Suite     string `json:"suite"`
	CaseID    string `json:"case_id"`
	ElectedOn string `json:"elected_on"`
}

type storeChangeJSON struct {
	Kind     verify.Kind `json:"kind"`
	Path     string      `json:"path"`
	Fault    bool        `json:"fault"`
	Sentence string      `json:"sentence"`
	Remedy   string      `json:"remedy"`
	SignedBy []string    `json:"signed_by"`
}

// JSON gives each suite's headline figures and, if full, every row.
func (p *PullRequest) JSON(full bool) *PullRequestJSON {
	out := &PullRequestJSON{
		OutputVersion: OutputVersion, ExitCode: p.Exit(), Sentence: p.Sentence(), GivesUp: p.GivesUp(),
		Base: p.Base, MergeBase: p.MergeBase, Head: p.Head,
		PrivateFiles: p.Private, Breaches: p.Breaches, Unconsolidated: p.Unconsolidated, Unwatched: p.Unwatched,
		Notices: p.notices(), Decisions: p.Decisions,
	}
	for _, s := range p.Suites {
		out.Suites = append(out.Suites, p.suiteJSON(s, full))
	}
	for _, change := range p.Store {
		out.Store = append(out.Store, storeChangeJSON{
			Kind: change.Kind, Path: change.Path, Fault: change.Kind.Fault(),
			Sentence: change.Sentence, Remedy: change.Remedy, SignedBy: signers(&change),
		})
	}
	for _, e := range p.Elections {
		out.Elections = append(out.Elections, branchElectionJSON{e.Suite, e.CaseID, e.ElectedOn})
	}
	return out
}

func (p *PullRequest) suiteJSON(s *enforce.Suite, full bool) branchSuiteJSON {
	out := branchSuiteJSON{
		Suite: s.Suite, Tenant: s.Tenant, Root: s.Root, Path: s.Path, State: s.State, ExitCode: s.Exit(),
		Sentence: suiteHeadline(s), Details: s.Details, Advice: s.Advice,
		Predecessor: s.Predecessor, GivesUp: s.GivesUp, Unchecked: s.Unchecked, WorseRuns: s.WorseRuns,
	}
	if s.Comparison != nil {
		out.Comparison = comparisonOf(s, p.Reasons).JSON(full)
	}
	if s.Promotion != nil {
		out.Promotion = Findings(s.Promotion).JSON(full)
		out.Promotion.Note = ""
	}
	for _, row := range s.Gains {
		out.Gains = append(out.Gains, gainJSON{row.CaseID, row.After.Assertion})
	}
	return out
}
