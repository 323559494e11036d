package audit_test

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/register"
)

const ledgerFile = ".digline/default/ledger/deletions.jsonl"

// Each act is made on a branch of a main that holds two promotions and a ledger.
var faults = []struct {
	name, want string
	guarded    bool
	act        func(s *scene)
}{
	{"a score edited", "unapproved", false, func(s *scene) { s.edit(baselineFile, "0.98", "0.5") }},
	{"provenance stripped", "unapproved", false, func(s *scene) { s.edit(baselineFile, `"provenance"`, `"other"`) }},
	{"a baseline that is no JSON", "unapproved", false, func(s *scene) { s.Write(baselineFile, "{") }},
	{"its details edited", "unapproved", false, func(s *scene) { s.edit(detailsFile, "false", "true") }},
	{"its details removed", "unapproved", false, func(s *scene) { s.Remove(detailsFile) }},
	{"older details", "unapproved", false, func(s *scene) { s.Git("checkout", "HEAD~2", "--", detailsFile) }},
	{"a baseline that is a link", "unapproved", false, func(s *scene) {
		s.Write("copy.json", s.Read(baselineFile))
		s.Remove(baselineFile)
		s.Symlink("../../../copy.json", baselineFile)
	}},
	{"an edit after a promotion", "unapproved", false, func(s *scene) {
		s.promoteAs(gitcommit.Options{})
		s.edit(baselineFile, "0.97", "0.5")
	}},
	{"a line made for another suite", "unapproved", false, func(s *scene) {
		old := s.Read(registerFile)
		s.promoteAs(gitcommit.Options{})
		s.Write(registerFile, old+strings.Replace(s.Read(registerFile)[len(old):], `"support"`, `"other"`, 1))
	}},
	{"the baseline removed", "removed", false, func(s *scene) { s.Remove(baselineFile) }},
	{"baseline and register removed", "removed", false, func(s *scene) { s.Remove(baselineFile); s.Remove(registerFile) }},
	{"the register removed", "register_rewritten", false, func(s *scene) { s.Remove(registerFile) }},
	{"a line edited", "register_rewritten", false, func(s *scene) { s.edit(registerFile, `"regressed":1`, `"regressed":0`) }},
	{"a line edited under a promotion", "promotion register_rewritten", false, func(s *scene) {
		s.promoteAs(gitcommit.Options{})
		s.edit(registerFile, `"regressed":1`, `"regressed":0`)
	}},
	{"an earlier line edited under a rollback", "rollback register_rewritten", false, func(s *scene) {
		s.Git("checkout", "HEAD~2", "--", baselineFile, detailsFile, registerFile)
		s.edit(registerFile, `"dev"`, `"prod"`)
	}},
	{"history erased and begun again", "promotion register_rewritten", false, func(s *scene) {
		s.Remove(".digline/default/baselines")
		s.Remove(registerFile)
		if _, err := s.writer().Install(s.t.Context(), s.request(commit)); err == nil {
			s.t.Fatal("promote began again over an uncommitted removal")
		}
		s.Commit("erase")
		s.promote()
	}},
	{"garbage appended", "damaged", false, func(s *scene) { s.Write(registerFile, s.Read(registerFile)+"oops\n") }},
	{"a ledger line edited", "ledger_rewritten", false, func(s *scene) { s.edit(ledgerFile, "2", "3") }},
	{"the ledger removed", "ledger_rewritten", false, func(s *scene) { s.Remove(ledgerFile) }},

	{"a rollback", "missing_signature", true, func(s *scene) { s.Git("checkout", "HEAD~2", "--", baselineFile, detailsFile, registerFile) }},
	{"an old baseline put back", "missing_signature", true, func(s *scene) { s.Git("checkout", "HEAD~2", "--", baselineFile, detailsFile) }},
	{"a promotion without its signature", "missing_signature", true, func(s *scene) { s.promoteThen(`"signature"`, `"note"`) }},
	{"a signed line altered", "foreign_signature", true, func(s *scene) { s.promoteThen(`"regressed":1`, `"regressed":0`) }},
	{"the approvers removed", "approvers_unapproved", true, func(s *scene) { s.Remove(approversFile) }},
	{"a contributor who lists and approves themselves", "approvers_unapproved foreign_signature", true, func(s *scene) {
		s.as("contributor")
		s.list("maintainer", "contributor")
		s.Commit("join")
		s.promote()
	}},
}

func (s *scene) promoteThen(old, replacement string) {
	before := s.Read(registerFile)
	s.promoteAs(gitcommit.Options{})
	s.Write(registerFile, before+strings.Replace(s.Read(registerFile)[len(before):], old, replacement, 1))
}

func TestFaults(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			s, history := newScene(t), "promotion promotion "
			if fault.guarded {
				s.guard()
				history = "approvers " + history
			}
			s.promote()
			s.promote()
			s.Write(ledgerFile, "{\"n\":1}\n{\"n\":2}\n")
			s.Commit("ledger")
			s.branch("b")
			fault.act(s)
			s.Commit(fault.name)
			s.wantPull(fault.want)
			s.on("main")
			s.squash("b")
			if s.wantAudit(history + fault.want); s.audit().Exit() != gate.Worse {
				t.Fatal("the audit passed")
			}
		})
	}
}

func TestAReviewIsNeverRolledBack(t *testing.T) {
	s := newScene(t)
	s.promote()
	s.promote()
	s.review(register.Rejected)
	s.Git("checkout", "HEAD~2", "--", ".digline")
	s.Commit("forget")
	s.wantAudit("promotion promotion rollback register_rewritten")
}

func TestAWithdrawnLineCannotBeReplayed(t *testing.T) {
	s := newScene(t)
	s.guard()
	s.promote()
	s.promote()
	details := s.Read(detailsFile)
	baseline, lines := s.Read(baselineFile), strings.SplitAfter(s.Read(registerFile), "\n")
	s.Git("revert", "--no-edit", "HEAD")
	s.wantAudit("approvers promotion promotion missing_signature")
	s.must(s.writer().Rollback(t.Context(), commit))
	s.wantAudit("approvers promotion promotion rollback")

	s.branch("respelled")
	s.Write(baselineFile, baseline)
	s.Write(detailsFile, details)
	s.Write(registerFile, s.Read(registerFile)+strings.Replace(lines[1], `{"`, `{ "`, 1))
	s.Commit("replay")
	s.wantPull("unapproved")

	s.branch("in-two-steps", "main")
	s.Write(registerFile, s.Read(registerFile)+lines[1])
	s.Commit("line")
	s.Write(baselineFile, baseline)
	s.Write(detailsFile, details)
	s.Commit("baseline")
	s.wantAudit("approvers promotion promotion rollback missing_signature")

	s.branch("unwithdrawn", "main")
	s.Git("checkout", "HEAD~2", "--", ".digline")
	s.Commit("replay")
	s.wantPull("unapproved register_rewritten")
}

func TestALineThatOutlivedItsRollbackIsSpent(t *testing.T) {
	s := newScene(t)
	s.guard()
	s.promote()
	s.promote()
	s.Git("checkout", "HEAD~", "--", baselineFile, detailsFile)
	s.must(s.writer().Rollback(t.Context(), commit))
	s.Git("checkout", "HEAD~", "--", baselineFile, detailsFile)
	s.Commit("replay")
	s.wantAudit("approvers promotion promotion rollback missing_signature")
}

func TestTheLoserOfTwoPromotionsCannotOverwriteTheWinner(t *testing.T) {
	s := newScene(t)
	s.promote()
	s.branch("b")
	s.promote()
	s.on("main")
	s.promote()
	s.on("b")
	s.conflict("merge", "main")
	s.Commit("keep ours")
	s.wantPull("unapproved")
}

func TestAMergeCannotBypassTheApprovers(t *testing.T) {
	s := newScene(t)
	s.promote()
	s.branch("old")
	s.promote()
	s.on("main")
	s.guard()
	s.on("old")
	s.wantPull("missing_signature")
	s.on("main")
	s.merge("old")
	if found := s.audit().Faults(); len(found) != 1 || found[0].Kind != verify.MissingSignature {
		t.Fatalf("faults: %+v", found)
	}
}

func TestApproversChangeByTheirOwnSignature(t *testing.T) {
	s := newScene(t)
	s.guard()
	s.branch("stale")
	s.work("feature")
	s.branch("b", "main")
	s.list("reviewer")
	s.as("reviewer")
	if _, err := s.writer().ChangeApprovers(t.Context(), commit); err == nil || !strings.Contains(err.Error(), "not an approver") {
		t.Fatalf("the newcomer signed: %v", err)
	}
	s.as("maintainer")
	s.must(s.writer().ChangeApprovers(t.Context(), commit))
	s.as("reviewer")
	s.list("reviewer", "owner")
	s.Commit("add the owner")
	s.wantPull("approvers_unapproved")
	s.must(s.writer().ChangeApprovers(t.Context(), commit))
	s.wantPull("approvers")
	s.wantAudit("approvers approvers approvers")
	s.on("main")
	s.squash("b")
	s.as("owner")
	s.promote()
	s.on("stale")
	s.merge("main")
	s.wantAudit("approvers approvers promotion")

	s.Git("checkout", "HEAD~", "--", approversFile)
	s.Git("commit", "-q", "--amend", "--no-edit")
	if found := s.audit().Faults(); len(found) == 0 || found[0].Kind != verify.ApproversUnapproved {
		t.Fatalf("a merge that kept the old list: %+v", found)
	}
}

func TestANestedStoreThatWasDeletedIsFound(t *testing.T) {
	s := newScene(t)
	s.layout.Root = "services/bot"
	s.promote()
	s.promote()
	s.Remove("services")
	s.Commit("remove the service")
	s.work("later")
	s.wantAudit("promotion promotion removed")
}
