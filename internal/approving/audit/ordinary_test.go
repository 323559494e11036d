package audit_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/register"
)

// Each history starts from one promotion on main, and is told with and without approvers.
var ordinary = map[string]func(s *scene) (want string){
	"a squash of two promotions": func(s *scene) string {
		s.branch("b")
		s.promote()
		s.promote()
		s.wantPull("promotion")
		s.on("main")
		s.work("other")
		s.squash("b")
		return "promotion"
	},
	"a rebase over a review": func(s *scene) string {
		s.branch("b")
		s.promote()
		s.on("main")
		s.review(register.Unsure)
		s.on("b")
		s.wantPull("promotion")
		s.Git("rebase", "main")
		return "promotion"
	},
	"main merged into a branch and back": func(s *scene) string {
		s.branch("b")
		s.review(register.Rejected)
		s.on("main")
		s.promote()
		s.on("b")
		s.wantPull("")
		s.merge("main")
		s.promote()
		s.wantPull("promotion")
		s.on("main")
		s.merge("b")
		return "promotion promotion"
	},
	"two branches that append": func(s *scene) string {
		s.branch("b")
		s.review(register.Rejected)
		s.on("main")
		s.review(register.Unsure)
		s.merge("b")
		if book, err := register.Parse("", []byte(s.Read(registerFile))); err != nil || len(book.Entries) != 3 {
			s.t.Fatalf("the merged register: %v\n%s", err, s.Read(registerFile))
		}
		return ""
	},
	"two branches that promote": func(s *scene) string {
		s.branch("b")
		s.promote()
		s.on("main")
		s.promote()
		s.on("b")
		s.wantPull("diverged")
		s.conflict("merge", "main")
		if !jsontext.Value(s.Read(baselineFile)).IsValid() {
			s.t.Fatal("the conflict left invalid JSON")
		}
		s.Git("checkout", "--theirs", baselineFile, detailsFile)
		s.Git("add", baselineFile, detailsFile)
		s.promoteAs(gitcommit.Options{})
		s.Commit("merge")
		s.wantPull("promotion")
		s.on("main")
		s.merge("b")
		return "promotion promotion promotion"
	},
	"a rebase that takes the base's baseline": func(s *scene) string {
		s.branch("b")
		s.promote()
		s.on("main")
		s.promote()
		s.on("b")
		s.conflict("rebase", "main")
		s.Git("checkout", "main", "--", baselineFile, detailsFile)
		s.Git("-c", "core.editor=true", "rebase", "--continue")
		s.promote()
		s.wantPull("promotion")
		return "promotion promotion"
	},
	"an amend with a further promotion": func(s *scene) string {
		s.promote()
		s.promoteAs(gitcommit.Options{})
		s.Git("commit", "-qa", "--amend", "--no-edit")
		return "promotion"
	},
	"an amend that replaces the promotion": func(s *scene) string {
		s.promote()
		s.Git("checkout", "HEAD~", "--", ".digline")
		s.promoteAs(gitcommit.Options{})
		s.Git("commit", "-qa", "--amend", "--no-edit")
		return "promotion"
	},
	"a revert, merged into an older branch": func(s *scene) string {
		s.promote()
		s.branch("b")
		s.work("feature")
		s.on("main")
		s.Git("revert", "--no-edit", "HEAD")
		s.must(s.writer().Rollback(s.t.Context(), commit))
		s.on("b")
		s.merge("main")
		s.on("main")
		s.merge("b")
		return "promotion rollback"
	},
	"a revert past a later line": func(s *scene) string {
		s.promote()
		s.review(register.Rejected)
		s.branch("b")
		s.Git("revert", "--no-edit", "HEAD~")
		s.must(s.writer().Rollback(s.t.Context(), commit))
		s.wantPull("rollback")
		return "promotion rollback"
	},
	"a squash of a revert and a promotion": func(s *scene) string {
		s.promote()
		s.branch("b")
		s.Git("revert", "--no-edit", "HEAD")
		s.promote()
		s.wantPull("promotion")
		s.on("main")
		s.squash("b")
		return "promotion promotion"
	},
	"a squash of a revert past a later line and a promotion": func(s *scene) string {
		s.promote()
		s.review(register.Rejected)
		s.branch("b")
		s.Git("revert", "--no-edit", "HEAD~")
		s.promote()
		s.on("main")
		s.squash("b")
		return "promotion promotion"
	},
	"a baseline committed before its line": func(s *scene) string {
		s.promoteAs(gitcommit.Options{})
		s.Git("commit", "-qm", "baseline", baselineFile, detailsFile)
		s.Commit("line")
		return "promotion"
	},
	"a line committed before its baseline": func(s *scene) string {
		s.promoteAs(gitcommit.Options{})
		s.Git("commit", "-qm", "line", registerFile)
		s.Commit("baseline")
		return "promotion"
	},
	"a retirement and a new start": func(s *scene) string {
		s.must(s.writer().Retire(s.t.Context(), commit))
		s.promote()
		return "retirement promotion"
	},
	"a removal retired afterwards": func(s *scene) string {
		s.branch("b")
		s.Remove(baselineFile)
		s.Commit("remove")
		s.wantPull("removed")
		s.must(s.writer().Retire(s.t.Context(), commit))
		s.wantPull("retirement")
		return "retirement"
	},
	"other line endings and spacing": func(s *scene) string {
		for _, file := range []string{baselineFile, registerFile} {
			s.Write(file, strings.ReplaceAll(s.Read(file), "\n", " \r\n"))
		}
		s.Commit("convert")
		s.promote()
		return "migration promotion"
	},
}

func TestOrdinaryGitRaisesNoAlarm(t *testing.T) {
	for name, history := range ordinary {
		for mode, prefix := range map[string]string{"open": "", "guarded": "approvers "} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				s := newScene(t)
				if prefix != "" {
					s.guard()
				}
				s.promote()
				s.wantAudit(strings.TrimSpace(prefix + "promotion " + history(s)))
			})
		}
	}
}

func TestRevertsNeedNoLineWithoutApprovers(t *testing.T) {
	s := newScene(t)
	s.promote()
	first := s.Git("rev-parse", "HEAD")
	s.promote()
	for range 3 {
		s.Git("revert", "--no-edit", "HEAD")
	}
	s.Git("revert", "--no-edit", first)
	s.wantAudit("promotion promotion rollback promotion rollback rollback")
}

func TestMonorepo(t *testing.T) {
	s := newScene(t)
	s.branch("b")
	s.promote()
	s.layout = gitstore.Layout{Root: "services/a", Tenant: "acme", Suite: "routing"}
	s.promote()
	s.promote()
	s.on("main")
	s.layout = gitstore.Layout{Root: ".", Tenant: "default", Suite: "replies"}
	s.promote()
	s.squash("b")
	s.wantAudit("promotion promotion promotion")
	for _, entry := range s.audit().Entries {
		if !entry.InForce {
			t.Errorf("%s is not in force", entry.Path)
		}
	}
	s.edit("services/a/.digline/acme/baselines/routing.json", "0.97", "0.5")
	s.Commit("edit")
	s.wantAudit("promotion promotion promotion unapproved")
}

func TestPythonHistory(t *testing.T) {
	s := newScene(t)
	s.layout = gitstore.Layout{Root: ".", Tenant: "helpdesk", Suite: "routing"}
	for _, name := range []string{"routing-s07.json", "routing-s24.json"} {
		data, err := os.ReadFile("../../../../shared/data/python-digline/" + name)
		if err != nil {
			t.Skip("the Python digline's files are absent")
		}
		s.Write(s.layout.Baseline(), string(data))
		s.Commit(name)
	}
	s.edit(s.layout.Baseline(), `"created_at": "2026`, `"created_at": "2025`)
	s.Commit("promote with the Python digline")
	s.promote()
	s.Git("revert", "--no-edit", "HEAD")
	s.wantAudit("unverified migration unverified promotion rollback")
}

func TestShallowCloneIsNotJudged(t *testing.T) {
	s := newScene(t)
	s.promote()
	s.promote()
	s.Repo = s.Clone("--depth=1")
	if s.wantAudit("unverified"); s.audit().Exit() != gate.Unjudged {
		t.Fatal("a shallow clone passed")
	}
}

func TestOneOfRacingPromotionsWins(t *testing.T) {
	s := newScene(t)
	s.promote()
	var wins atomic.Int32
	var racers []func() error
	for range 8 {
		writer, req := s.writer(), s.request(commit)
		racers = append(racers, func() error {
			if _, err := writer.Install(t.Context(), req); err == nil {
				wins.Add(1)
			} else if !strings.Contains(err.Error(), "the baseline in force is") {
				return err
			}
			return nil
		})
	}
	if err := parallel.All(racers...); err != nil || wins.Load() != 1 {
		t.Fatalf("%d won: %v", wins.Load(), err)
	}
	s.wantAudit("promotion promotion")
}
