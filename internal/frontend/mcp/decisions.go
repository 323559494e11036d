package mcp

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

func (s *server) addDecisionTools() {
	addForDecisions(s, tool{
		name: "decisions_check", title: "Decisions that govern a change", command: remedy.Decisions.With("check"),
		description: "The decision records that a change touches, and which pattern or marker ties each to " +
			"which file. Give at most one of files, base and staged; with none, the change is all that is not yet " +
			"committed. It calls no model.",
	}, s.checkDecisions)
	addForDecisions(s, tool{
		name: "decisions_lint", title: "Faults in the decision records", command: remedy.Decisions.With("lint"),
		description: "What is wrong with the decision records.",
	}, lintDecisions)
	addForDecisions(s, tool{
		name: "decisions_queue", title: "Open proposals", command: remedy.Decisions.With("queue"),
		description: "Every proposed decision record, most urgent first: corpus-wide, listed and not judged.",
	}, queueDecisions)
}

func addForDecisions[In, Out any](s *server, t tool, handle func(context.Context, *decision.Log, In) (*Out, error)) {
	add(s, t, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*Out, error) {
		records, err := decision.Open(s.root, "")
		if err != nil {
			return nil, err
		}
		defer records.Close()
		out, err := handle(ctx, records, in)
		if errors.Is(err, decision.ErrNoRecords) {
			err = refusal(decision.ErrNoRecords.Error())
		}
		return out, err
	})
}

type changeInput struct {
	Files  []string `json:"files,omitempty" jsonschema:"files or folders from the root; they need not exist"`
	Base   string   `json:"base,omitempty" jsonschema:"a git revision: the change is what HEAD has added since"`
	Staged bool     `json:"staged,omitempty" jsonschema:"the change is what is staged"`
	pageInput
}

type decisionReply struct {
	RecordID      string                  `json:"recordId"`
	Title         string                  `json:"title"`
	Status        decision.Status         `json:"status"`
	Bucket        string                  `json:"bucket" jsonschema:"governing, activeProposals or history"`
	SupersededBy  string                  `json:"supersededBy,omitempty"`
	SourcePath    string                  `json:"sourcePath"`
	ChangedHere   string                  `json:"changedHere,omitempty"`
	FiredMatchers []decision.FiredMatcher `json:"firedMatchers"`
	DeclaredBy    []decision.Marker       `json:"declaredBy"`
}

type changeReply struct {
	OK           bool               `json:"ok" jsonschema:"false when a changed record has an error"`
	ChangedFiles int                `json:"changedFileCount"`
	JudgeCalls   int                `json:"judgeCalls" jsonschema:"how many calls a review would make"`
	GovernedBy   []decisionReply    `json:"governedBy"`
	Findings     []decision.Finding `json:"findings"`
	page
}

func (s *server) checkDecisions(ctx context.Context, records *decision.Log, in changeInput) (*changeReply, error) {
	for _, file := range in.Files {
		if !filepath.IsLocal(file) && !s.holds(file) {
			return nil, refusef("%q is not a path under the server's root", file)
		}
	}
	check, err := records.Check(ctx, decision.Scope{Files: in.Files, Base: in.Base, Staged: in.Staged})
	if err != nil {
		return nil, s.whyUnchecked(in, err)
	}
	out := &changeReply{OK: check.OK, ChangedFiles: len(check.ChangedFiles), JudgeCalls: check.JudgeCalls}
	out.Findings = check.Findings
	var decisions []*decision.Decision
	decisions, out.page, err = paged(check.GovernedBy, in.pageInput, asIs)
	for _, d := range decisions {
		out.GovernedBy = append(out.GovernedBy, decisionReply{
			d.RecordID, d.Title, d.Status, d.Bucket, d.SupersededBy, d.SourcePath, d.ChangedHere,
			d.FiredMatchers, d.DeclaredBy,
		})
	}
	return out, err
}

// whyUnchecked tells the agent of a mistake in its own arguments, and else names the command that fails alike.
func (s *server) whyUnchecked(in changeInput, err error) error {
	command := remedy.Decisions.With("check")
	if in.Staged {
		command = command.With("--staged")
	}
	if in.Base != "" {
		command = command.With("--base", in.Base)
		if s.lacksRevision(in.Base) {
			return refusef("base %q is not a revision of this clone", in.Base)
		}
	}
	return errors.Join(err, unexplained(command.With(in.Files...)))
}

func (s *server) lacksRevision(revision string) bool {
	repository, err := repo.Open(s.root)
	if err == nil {
		defer repository.Close()
		_, err = repository.Resolve(revision)
	}
	return err != nil
}

type lintReply struct {
	Checked  int                `json:"checked"`
	Findings []decision.Finding `json:"findings"`
	page
}

func lintDecisions(ctx context.Context, records *decision.Log, in pageInput) (*lintReply, error) {
	lint, err := records.Lint(ctx)
	if err != nil {
		return nil, err
	}
	out := &lintReply{Checked: lint.Checked}
	out.Findings, out.page, err = paged(lint.Findings, in, asIs)
	return out, err
}

type queueInput struct {
	AsOf string `json:"as_of,omitempty" jsonschema:"the day on which deadlines are measured; by default today in UTC"`
}

func queueDecisions(ctx context.Context, records *decision.Log, in queueInput) (_ *decision.Proposals, err error) {
	asOf := time.Now()
	if in.AsOf != "" {
		asOf, err = decision.ParseDate(in.AsOf)
		if err != nil {
			return nil, refusef("as_of %v", err)
		}
	}
	return new(records.Proposals(ctx, asOf)), nil
}
