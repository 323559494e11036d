package verify

import (
	"fmt"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// Kind is what a change did to a committed file of a store.
type Kind string

// The kinds that pass.
const (
	Unchanged Kind = "unchanged"
	// Migrated is a baseline whose file changed and whose content did not.
	Migrated   Kind = "migration"
	Promoted   Kind = "promotion"
	RolledBack Kind = "rollback"
	Retired    Kind = "retirement"
	// Merged is a merge that keeps one parent's baseline.
	Merged Kind = "merge"
	// Unverified is a change from before the suite's first baseline with provenance.
	Unverified       Kind = "unverified"
	ApproversChanged Kind = "approvers"
	// Elected is a book of elections that gained lines.
	Elected Kind = "elected"
)

// The kinds that are faults.
const (
	Unapproved Kind = "unapproved"
	// Removed is a baseline that was deleted without a retirement.
	Removed Kind = "removed"
	// Diverged is a branch that changed a baseline which its base has changed too.
	Diverged            Kind = "diverged"
	MissingSignature    Kind = "missing_signature"
	ForeignSignature    Kind = "foreign_signature"
	RegisterRewritten   Kind = "register_rewritten"
	LedgerRewritten     Kind = "ledger_rewritten"
	ApproversUnapproved Kind = "approvers_unapproved"
	// Damaged is a new line or list that cannot be read.
	Damaged Kind = "damaged"
)

// Fault reports whether the change must not pass.
func (k Kind) Fault() bool {
	switch k {
	case Unchanged, Migrated, Promoted, RolledBack, Retired, Merged, Unverified, ApproversChanged, Elected:
		return false
	}
	return true
}

// Approval is a register line, with the state of its signature.
type Approval struct {
	Line      *register.Entry
	Signature register.Standing
}

// Change is what became of one file.
type Change struct {
	Kind Kind
	Path string
	// Layout has only its Root for a ledger and for the approvers.
	Layout gitstore.Layout
	// Transition holds the content digests of a baseline or of the approvers.
	Transition register.Transition
	// Parent is the index of the trusted snapshot that it was verified against.
	Parent int
	// TrustedFiles is the files that hold the baseline in that snapshot.
	TrustedFiles []string
	// Approvals is the lines that lead from the old content to the new, in order.
	Approvals []Approval
	// Undoes is set when the change goes back to an earlier baseline, which may be none.
	Undoes bool
	// Sentence names the act. Remedy, set for a fault, says what to do.
	Sentence, Remedy string
}

// Explain is the sentence with its remedy.
func (c *Change) Explain() string {
	if c.Remedy == "" {
		return c.Sentence
	}
	return c.Sentence + "; " + c.Remedy
}

// Changes holds a Change for each file that was verified, and none for what is unchanged.
type Changes []Change

// Faults keeps the changes that must not pass.
func (cs Changes) Faults() Changes {
	return slices.DeleteFunc(slices.Clone(cs), func(c Change) bool { return !c.Kind.Fault() })
}

// Baseline says what became of one suite's baseline. Its register may still be
// at fault: see Faults.
func (cs Changes) Baseline(layout gitstore.Layout) Change {
	for _, change := range cs {
		if change.Path == layout.Baseline() {
			return change
		}
	}
	return Change{Kind: Unchanged, Path: layout.Baseline(), Layout: layout}
}

func (c Change) as(kind Kind, sentence, advice string) Change {
	c.Kind, c.Sentence, c.Remedy = kind, words.Line(sentence), words.Line(advice)
	return c
}

// restore tells how to get the trusted side's file back.
func restore(files ...string) string {
	return fmt.Sprintf("restore it with `git checkout REV -- %s`, where REV is a commit from before the change",
		words.ShellPaths(files...))
}

// registerCommand is the command that records an act for a suite, with or without its file.
func registerCommand(flag string, layout gitstore.Layout) remedy.Command {
	return remedy.Register.With(flag, "--tenant", layout.Tenant, "--name", layout.Suite).In(storeScope(layout))
}

func storeScope(layout gitstore.Layout) (scope remedy.Scope) {
	if layout.Root != "." {
		scope.Root = layout.Root
	}
	return scope
}

// RetireCommand is the command that retires a suite.
func RetireCommand(layout gitstore.Layout) string {
	return registerCommand("--retire", layout).String()
}

// signatureFault describes the first approval that does not count, if there is one.
func signatureFault(approvals []Approval) (kind Kind, phrase string) {
	for _, approval := range approvals {
		switch standing := approval.Signature; standing.State {
		case register.Missing:
			return MissingSignature, "carries no approver's signature"
		case register.Broken:
			return ForeignSignature, "carries a signature that does not fit its register line"
		case register.Foreign:
			return ForeignSignature, fmt.Sprintf("was signed by someone who is not an approver (key %s: %s)",
				standing.Key, standing.Cause)
		}
	}
	return "", ""
}
