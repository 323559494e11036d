package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/audit"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// AuditJSON is what `audit --json` prints.
type AuditJSON struct {
	OutputVersion int           `json:"output_version"`
	ExitCode      gate.Exit     `json:"exit_code"`
	Sentence      string        `json:"sentence"`
	Head          repo.ID       `json:"head"`
	Shallow       bool          `json:"shallow"`
	Faults        int           `json:"faults"`
	Entries       []audit.Entry `json:"entries"`
}

// NewAuditJSON gives every entry, oldest first.
func NewAuditJSON(r *audit.Result) *AuditJSON {
	return &AuditJSON{
		OutputVersion: OutputVersion, ExitCode: r.Exit(), Sentence: AuditSentence(r),
		Head: r.Head, Shallow: r.Shallow, Faults: len(r.Faults()), Entries: r.Entries,
	}
}

// AuditSentence is the audit's answer in one line.
func AuditSentence(r *audit.Result) string {
	baselines, unverified, excused := 0, 0, 0
	for i := range r.Entries {
		entry := &r.Entries[i]
		if entry.RunKey != "" {
			baselines++
		}
		if entry.Kind == verify.Unverified {
			unverified++
		} else if entry.Kind.Fault() && !entry.Fault {
			excused++
		}
	}
	clauses := []string{words.Count(baselines, "baseline") + " in history", words.Count(len(r.Faults()), "fault")}
	if excused > 0 {
		clauses = append(clauses, fmt.Sprintf("%d more before --since", excused))
	}
	if unverified > 0 {
		clauses = append(clauses, words.Count(unverified, "unverified change"))
	}
	sentence := strings.Join(clauses, ", ")
	if r.Shallow {
		sentence += "; this clone is shallow, so older history was not checked: type `git fetch --unshallow`"
	}
	return sentence
}

// Audit prints history oldest first, so that the present and the verdict come last.
func (t Terminal) Audit(w io.Writer, r *audit.Result) error {
	var text strings.Builder
	for i := range r.Entries {
		t.auditEntry(&text, &r.Entries[i])
		text.WriteString("\n")
	}
	tone := (&Outline{Exit: r.Exit()}).Tone()
	fmt.Fprintf(&text, "%s %s\n", t.paint(toneColours[tone], toneMarks[tone]+" audit:"), AuditSentence(r))
	if faults := r.Faults(); len(faults) > 0 {
		last := ShortCommit(string(faults[len(faults)-1].Commit))
		fmt.Fprintf(&text, "→ history keeps its faults; once they are dealt with, %s checks only what follows\n",
			remedy.Audit.With("--since", last))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (t Terminal) auditEntry(text io.Writer, e *audit.Entry) {
	tone := Good
	switch {
	case e.Fault:
		tone = Worse
	case e.Approver == "":
		tone = Neutral
	}
	heading := fmt.Sprintf("%s %s %s", toneMarks[tone], ShortCommit(string(e.Commit)), e.Date.Format("2006-01-02"))
	fmt.Fprintf(text, "%s %s\n", t.paint(toneColours[tone], heading), words.Line(e.Sentence))
	facts := func(label string, values ...string) {
		const shown = 5
		if more := len(values) - shown; more > 1 && !t.All {
			values = append(values[:shown:shown], fmt.Sprintf("… and %d more; --all shows them", more))
		}
		for _, value := range values {
			fmt.Fprintf(text, "  │ %s %s\n", t.paint(dim, fmt.Sprintf("%-9s", label)), words.Line(value))
			label = ""
		}
	}
	if e.Kind == verify.Unverified {
		facts("state", "unverified")
	}
	facts("file", e.Path)
	facts("author", e.Author)
	if e.Imported {
		facts("approver", e.Approver)
	}
	facts("reason", strings.FieldsFunc(e.Reason, func(r rune) bool { return r == '\n' })...)
	facts("signature", signatures(e.Approvals)...)
	if e.RunKey != "" {
		run := fmt.Sprintf("%s (%s)", e.RunKey, tallied(*e.Cases))
		if e.InForce {
			run += ", in force"
		}
		facts("run", run)
		facts("inputs", heldInputs(e.HoldsInputs))
	}
	if e.GaveUp != nil {
		facts("gave up", losses(e.GaveUp)...)
	}
	if e.Fault {
		facts("remedy", e.Remedy)
	}
}

func heldInputs(holds *bool) string {
	switch {
	case holds == nil:
		return "not recorded"
	case *holds:
		return "this commit holds them"
	}
	return "this commit holds other inputs than the run's"
}

func signatures(approvals []audit.Approval) []string {
	phrases := phrasesOf(approvals, func(a audit.Approval) string {
		switch s := a.Signature; s.State {
		case register.Valid:
			return "valid, by " + s.Signer
		case register.Foreign:
			return "by " + s.Key + ", not an approver"
		case register.NotRequired:
			return "not required"
		default:
			return string(s.State)
		}
	})
	return slices.Compact(phrases)
}

func losses(loss *audit.Loss) []string {
	if loss.ExitCode == gate.Fine && len(loss.Regressions) == 0 {
		return []string{"nothing"}
	}
	fall := func(r audit.Regression) string {
		text := strings.TrimSpace(fmt.Sprintf("%s %s %s → %s", r.Case, r.Check, Score(&r.Before), Score(&r.After)))
		if r.Unproven {
			text += " (not proven)"
		}
		return text
	}
	lost := slices.Concat(
		phrasesOf(loss.Drifts, func(r audit.Regression) string { return fall(r) + " across cases" }),
		phrasesOf(loss.Regressions, fall),
		phrasesOf(loss.Weakenings, func(w gate.Weakening) string { return w.Text }),
		phrasesOf(loss.Pins, func(path string) string { return "the pinned " + path + " changed" }),
	)
	if len(lost) == 0 {
		return []string{loss.Sentence}
	}
	return lost
}

func phrasesOf[T any](found []T, phrase func(T) string) []string {
	var phrases []string
	for _, one := range found {
		phrases = append(phrases, phrase(one))
	}
	return phrases
}
