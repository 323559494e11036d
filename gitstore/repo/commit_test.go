//go:build unix

package repo_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func commit(t *testing.T, r *repo.Repo, paths ...string) (repo.ID, error) {
	return r.Commit(t.Context(), repo.CommitRequest{Paths: paths, Message: "\nApprove  \n\n\nDigline-Suite: support\n#1"})
}

func TestCommitMakesTheCommitThatGitMakes(t *testing.T) {
	for _, c := range []statusCase{
		{"plain", clean, func(*scene) {}},
		{"packed, index v4", clean, func(s *scene) { s.Git("gc", "-q"); s.Git("update-index", "--index-version=4") }},
		{"detached", clean, func(s *scene) { s.Git("checkout", "-q", "--detach") }},
		{"linked worktree", clean, (*scene).linkWorktree},
		{"sparse checkout", clean, func(s *scene) { s.Git("sparse-checkout", "set", "--no-cone", "/*", "!/a.txt") }},
		{"assume unchanged", needsGit, func(s *scene) { s.Git("update-index", "--assume-unchanged", "other/d.txt") }},
		{"hook", needsGit, func(s *scene) { s.Hook("commit-msg", `echo Seen: yes >>"$1"`) }},
		{"autocrlf", needsGit, func(s *scene) { s.set("core.autocrlf", "input") }},
		{"split index", needsGit, func(s *scene) { s.Git("update-index", "--split-index") }},
		{"sha256", needsGit, func(s *scene) { s.Repo = seeded(s.t, "--object-format=sha256") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			gittest.Isolate(t)
			t.Setenv("GIT_AUTHOR_DATE", "@1700000000 +0100")
			t.Setenv("GIT_COMMITTER_DATE", "@1700000001 -0230")
			changed := []string{"dir/deep/c.txt", "dir.txt", "dir/b.txt", "new/[x]*", "new/link", "new/run"}
			arrange := func() *gittest.Repo {
				s := &scene{seeded(t), t}
				c.arrange(s)
				for _, name := range []string{"staged", "new/x", "intended"} {
					s.Write(name, "the user's")
				}
				s.Git("add", "staged", "new/x")
				s.Git("add", "-N", "intended")
				s.Remove("dir/deep")
				s.Remove("dir.txt")
				for _, name := range []string{"dir/b.txt", "new/[x]*", "new/run"} {
					s.Write(name, "ours\r\n")
				}
				s.Symlink("run", "new/link")
				check(os.Chmod(s.Path("new/run"), 0o755))
				return s.Repo
			}
			ours, theirs := arrange(), arrange()
			var id repo.ID
			hidingGit(c.traits&needsGit == 0, func() { id = must(commit(t, open(t, ours.Dir), changed...)) })
			theirs.Git(append([]string{"--literal-pathspecs", "add", "--"}, changed...)...)
			theirs.Git(append([]string{"--literal-pathspecs", "commit", "-qm", "Approve\n\nDigline-Suite: support\n#1", "--only", "--"}, changed...)...)
			equal(t, "id", string(id), theirs.Git("rev-parse", "HEAD"))
			for _, command := range []string{"ls-files --stage -v", "status --porcelain --branch", "reflog --all --format=%H%gD%gn%gs", "write-tree"} {
				equal(t, command, ours.Git(strings.Fields(command)...), theirs.Git(strings.Fields(command)...))
			}
			ours.Git("fsck", "--strict")
			equal(t, "leftovers", leftovers(ours), "")
		})
	}
}

func leftovers(g *gittest.Repo) string {
	return string(must(exec.Command("find", g.Git("rev-parse", "--path-format=absolute", "--git-common-dir"), "-name", "*.lock").Output()))
}

func TestAFirstCommitNeedsNoGitAndNoIdentity(t *testing.T) {
	gittest.Isolate(t)
	g := gittest.At(t, t.TempDir())
	g.Write("dir/a", "a")
	t.Setenv("HOME", t.TempDir())
	hidingGit(true, func() {
		r := must(repo.Init(g.Dir, "trunk"))
		defer r.Close()
		equal(t, "unborn", must(r.Stamp()), "")
		equal(t, "branch", must(r.Branch()), "trunk")
		id := must(r.Commit(t.Context(), repo.CommitRequest{Paths: []string{"."}, Message: "first", Author: &repo.Person{Name: "demo", Email: "demo@example.com"}}))
		equal(t, "stamp", must(r.Stamp()), string(id))
		refused(t, errorOf(repo.Init(g.Dir, "trunk")), "already")
	})
	equal(t, "log", g.Git("log", "-g", "--format=%an %ce %gs", "trunk"), "demo demo@example.com commit (initial): first")
	equal(t, "status", g.Git("status", "--porcelain"), "")
	g.Git("fsck", "--strict")
}

func TestARefusedCommitChangesNothing(t *testing.T) {
	for cause, arrange := range map[string]func(g *gittest.Repo){
		"nothing to commit":    func(g *gittest.Repo) { g.Write("new", "x"); g.Commit("new") },
		"file does not exist":  func(*gittest.Repo) {},
		"is ignored":           func(g *gittest.Repo) { g.Write("new", "x"); g.Write(".git/info/exclude", "new") },
		"git merge --continue": func(g *gittest.Repo) { conflict(g); g.Git("add", "."); g.Write("new", "x") },
		"git cherry-pick --continue": func(g *gittest.Repo) {
			side := conflict(g)
			g.Git("merge", "--abort")
			_, _ = g.Try("cherry-pick", side)
		},
		"has a merge conflict": func(g *gittest.Repo) { conflict(g); g.Git("merge", "--quit"); g.Write("new", "x") },
		"--no-skip-worktree": func(g *gittest.Repo) {
			g.Write("new", "x")
			g.Commit("new")
			g.Git("update-index", "--skip-worktree", "new")
			g.Write("new", "y")
		},
		"the hook says no": func(g *gittest.Repo) {
			g.Write("new", "x")
			g.Hook("pre-commit", "git rm -q --cached a.txt; echo the hook says no; exit 1")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			g := seeded(t)
			arrange(g)
			state := func() string { return g.Git("rev-parse", "HEAD") + g.Read(".git/index") + leftovers(g) }
			before := state()
			refused(t, errorOf(commit(t, open(t, g.Dir), "new")), cause)
			equal(t, "unchanged", state() == before, true)
		})
	}
}

func TestCanCommitKnowsWhatGitIgnores(t *testing.T) {
	g := seeded(t)
	g.Write("store/tracked", "x")
	g.Commit("Track a file")
	g.Write(".gitignore", "store/\n*.json\n!store/wanted\nplain/\n")
	g.Write("open/.gitignore", "!kept.json\n")
	r := open(t, g.Dir)
	for file, ignored := range map[string]bool{
		"store/new/file": true, "store/wanted": true, "open/other.json": true,
		"store/tracked": false, "open/kept.json": false, "plain": false,
	} {
		_, notIgnored := g.Try("check-ignore", file)
		equal(t, "git ignores "+file, notIgnored == nil, ignored)
		equal(t, file+" is refused", r.CanCommit(nil, file) != nil, ignored)
	}
}

func TestMergeHeads(t *testing.T) {
	g := seeded(t)
	r := open(t, g.Dir)
	equal(t, "before", len(must(r.MergeHeads())), 0)
	side := conflict(g)
	equal(t, "during", fmt.Sprint(must(r.MergeHeads())), "["+side+"]")
	refused(t, r.CanCommit(nil), "a merge is under way")
}

func TestHooksSeeOnlyTheCommitAndSigningWorks(t *testing.T) {
	g := seeded(t)
	if exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", g.Path(".git/key")).Run() != nil {
		t.Skip("no ssh-keygen")
	}
	g.Write(".git/signers", gittest.Email+" "+g.Read(".git/key.pub"))
	for key, value := range map[string]string{"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": g.Path(".git/key"), "gpg.ssh.allowedSignersFile": g.Path(".git/signers")} {
		g.Git("config", key, value)
	}
	r := open(t, g.Dir)
	g.Write("new", "x")
	signed := must(commit(t, r, "new"))
	g.Git("verify-commit", string(signed))
	equal(t, "message", must(r.ReadCommit(signed)).Message, "Approve\n\nDigline-Suite: support\n#1\n")

	g.Hook("pre-commit", "git diff --cached --name-only")
	g.Git("rm", "-q", "a.txt")
	g.Git("rm", "-q", "dir.txt")
	var output strings.Builder
	must(r.Commit(t.Context(), repo.CommitRequest{Paths: []string{"dir.txt"}, Message: "m", Stderr: &output}))
	equal(t, "hook's output", output.String(), "dir.txt\n")
}

func TestCommitWaitsForLocksAndLeavesThemAlone(t *testing.T) {
	for _, name := range []string{".git/index.lock", ".git/HEAD.lock", ".git/refs/heads/main.lock"} {
		g := seeded(t)
		g.Write("new", "x")
		g.Write(name, "held")
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := open(t, g.Dir).Commit(ctx, repo.CommitRequest{Paths: []string{"new"}, Message: "m"})
		cancel()
		equal(t, name, errors.Is(err, context.DeadlineExceeded), true)
		equal(t, "locks", leftovers(g), g.Path(name)+"\n")
		equal(t, "status", g.Git("status", "--porcelain"), "?? new")
	}
}

func TestCommitDoesNotHideARacyEdit(t *testing.T) {
	g := seeded(t)
	g.Git("config", "core.trustCtime", "false")
	g.Write("a.txt", "A.TXT\n")
	backdate(g, "a.txt")
	backdate(g, ".git/index")
	g.Write("new", "x")
	must(commit(t, open(t, g.Dir), "new"))
	equal(t, "status", g.Git("status", "--porcelain"), " M a.txt")
}

func TestRacingGitLosesNothing(t *testing.T) {
	const each = 50
	for _, race := range []struct{ hook, only bool }{{false, true}, {true, true}, {false, false}, {true, false}} {
		t.Run(fmt.Sprintf("%+v", race), func(t *testing.T) {
			g := seeded(t)
			if race.hook {
				g.Hook("pre-commit", "true")
			}
			staged := ""
			if race.only { // a plain `git commit` would take it along
				g.Write("staged", "x")
				g.Git("add", "staged")
				staged = "A  staged"
			}
			for i := range each {
				g.Write(fmt.Sprint("ours/", i), "x")
				g.Write(fmt.Sprint("theirs/", i), "x")
			}
			insist := func(args ...string) (err error) {
				for range 5000 {
					_, err = g.Try(args...)
					// Two git commits share COMMIT_EDITMSG, and one gives up if the other has just emptied it.
					if err == nil || !regexp.MustCompile("lock|empty commit message").MatchString(err.Error()) {
						break
					}
				}
				return err
			}
			r := open(t, g.Dir)
			check(parallel.All(func() error {
				return parallel.Each(t.Context(), each, 2, func(_ context.Context, i int) error {
					time.Sleep(time.Duration(i%7) * 10 * time.Millisecond) // leaves git its turns
					return errorOf(commit(t, r, fmt.Sprint("ours/", i)))
				})
			}, func() error {
				return parallel.Each(t.Context(), each, 1, func(_ context.Context, i int) error {
					name, args := fmt.Sprint("theirs/", i), []string{"commit", "-qm", "theirs"}
					if race.only {
						args = append(args, "--only", name)
					}
					return errors.Join(insist("add", name), insist(args...))
				})
			}))
			equal(t, "commits", g.Git("rev-list", "--count", "HEAD"), fmt.Sprint(2*each+1))
			equal(t, "deletions", g.Git("log", "--no-renames", "--diff-filter=D", "--oneline"), "")
			equal(t, "status", g.Git("status", "--porcelain"), staged)
			g.Git("fsck", "--strict")
		})
	}
}

func TestCommitSwapsFilesAndFolders(t *testing.T) {
	g := seeded(t)
	g.Remove("a.txt")
	g.Remove("dir")
	g.Write("a.txt/inner", "x")
	g.Write("dir", "x")
	must(commit(t, open(t, g.Dir), "a.txt/inner", "dir"))
	equal(t, "files", g.Git("ls-tree", "-r", "--name-only", "HEAD"), "a.txt/inner\ndir\ndir.txt\nother/d.txt")
	equal(t, "status", g.Git("status", "--porcelain"), "")
	g.Git("fsck", "--strict")
}
