//go:build unix

package repo_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

const reportVariable = "REPO_TEST_REPORT"

// TestMain lets git run this binary as a hook, which writes down what it sees.
func TestMain(m *testing.M) {
	report := os.Getenv(reportVariable)
	if report == "" {
		os.Exit(m.Run())
	}
	r := must(repo.Open("."))
	seen := fmt.Sprintln(r.Top(), must(r.MergeHeads()), must(r.Staged()), show(must(r.Index().Files(everything))))
	check(os.WriteFile(report, []byte(seen), 0o666))
}

func TestAHookSeesWhatGitThenCommits(t *testing.T) {
	for _, linked := range []bool{false, true} {
		s := &scene{seeded(t), t}
		report := s.Path(".git/report")
		// The hook changes folder, as a monorepo's would.
		for _, name := range []string{"pre-commit", "pre-merge-commit"} {
			s.Hook(name, fmt.Sprintf("cd dir && %s='%s' '%s'", reportVariable, report, must(os.Executable())))
		}
		s.Git("checkout", "-qb", "side")
		s.Write("side", "x")
		side := s.Commit("side")
		s.Git("checkout", "-q", "main")
		if linked {
			s.linkWorktree()
		}
		for _, command := range []string{"commit", "commit -a", "commit b.txt", "commit --include b.txt", "commit --amend", "merge side"} {
			merged := "[" + side + "]"
			if command == "merge side" {
				s.Git("reset", "-q", "--hard")
			} else {
				merged = "[]"
				s.Write("a.txt", "staged for "+command)
				s.Git("add", "a.txt")
				s.Write("a.txt", "working for "+command)
				s.Write("dir/b.txt", command)
			}
			before := s.Git("rev-parse", "HEAD")
			gittest.At(t, s.Path("dir")).Git(append(strings.Fields(command), "-qm", "m")...)
			want := fmt.Sprintln(s.Dir, merged, gitChanges(s.Repo, before, "HEAD"), gitListing(s.Repo, "HEAD"))
			equal(t, fmt.Sprint(command, ", linked: ", linked), string(must(os.ReadFile(report))), want)
		}
	}
}
