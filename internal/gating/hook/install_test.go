//go:build unix

package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

// site is a repository, and a stand-in for digline that logs its calls.
type site struct {
	*gittest.Repo
	t   *testing.T
	bin *gittest.Repo
}

const standIn = "it's here/digline"

func newSite(t *testing.T) site {
	// The scripts fall back on PATH, where the developer may have a digline.
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, "digline"))
		return err == nil
	})
	t.Setenv("PATH", strings.Join(folders, ":"))
	s := site{gittest.New(t), t, gittest.At(t, t.TempDir())}
	s.Commit("first")
	s.logger(s.bin.Path(standIn), "digline")
	s.bin.Write("log", "")
	return s
}

// logger writes a script that logs its arguments and input, and fails once the file fail-LABEL exists.
func (s site) logger(path, label string) {
	s.must(os.MkdirAll(filepath.Dir(path), 0o777))
	s.must(os.WriteFile(path, []byte("#!/bin/sh\ncd '"+s.bin.Dir+"'\necho "+label+" \"$@\" >>log; cat >>log\n! [ -e fail-"+label+" ]\n"), 0o777))
}

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) open() *repo.Repo {
	r, err := repo.Open(s.Dir)
	s.must(err)
	s.t.Cleanup(func() { r.Close() })
	return r
}

func (s site) install() Installation {
	s.t.Helper()
	done, err := Install(s.open(), s.bin.Path(standIn))
	s.must(err)
	return done
}

func (s site) uninstall(evenShared bool) Removal {
	s.t.Helper()
	done, err := Uninstall(s.open(), evenShared)
	s.must(err)
	return done
}

func (s site) expect(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// runs checks a git command's outcome and the calls that it caused.
func (s site) runs(command string, passes bool, calls string) {
	s.t.Helper()
	s.bin.Write("log", "")
	if _, err := s.Try(strings.Fields(command)...); (err == nil) != passes {
		s.t.Errorf("git %s: error %v", command, err)
	}
	s.expect(command, s.bin.Read("log"), calls)
}

func (s site) stands(want string) {
	s.t.Helper()
	states, err := Status(s.open())
	s.must(err)
	var got []string
	for _, state := range states {
		got = append(got, strings.TrimSpace(string(state.Condition)+" "+state.Manager))
	}
	s.expect("status", strings.Join(got, ", "), want)
}

// contents describes every file in a folder.
func (s site) contents(dir string) (text string) {
	entries, err := os.ReadDir(dir)
	s.must(err)
	for _, entry := range entries {
		info, err := entry.Info()
		s.must(err)
		text += entry.Name() + info.Mode().String() + readScript(filepath.Join(dir, entry.Name()))
	}
	return text
}

const (
	emptyCommit  = "commit -q --allow-empty -m m"
	judged       = "digline hook pre-commit\n"
	allInstalled = "installed, installed, installed"
	allMissing   = "missing, missing, missing"
)

func TestInstallChainsEarlierHooksAndUninstallRestoresThem(t *testing.T) {
	s := newSite(t)
	s.logger(s.Path("scripts/lint"), "lint")
	s.Symlink("../../scripts/lint", ".git/hooks/pre-commit")
	s.logger(s.Path(".git/hooks/pre-push"), "lfs")
	s.Write(".git/hooks/pre-merge-commit", "#!/bin/sh\nexit 1 # not executable, so never run\n")
	remote := gittest.New(t, "--bare").Dir
	s.Git("remote", "add", "origin", remote)
	before := s.contents(s.Path(".git/hooks")) + s.Read(".git/config")
	s.stands(allMissing)
	s.install()
	s.expect("kept", s.install().Hooks[2].Kept, s.Path(".git/hooks/pre-push.before-digline"))
	s.stands(allInstalled)

	s.runs(emptyCommit, true, "lint\n"+judged)
	s.Git("branch", "side", s.Git("commit-tree", "-m", "side", "-p", "HEAD~", "HEAD^{tree}"))
	s.runs("merge -m m side", true, judged)
	refs := s.Git("for-each-ref", "--format=%(refname) %(objectname) %(refname) "+strings.Repeat("0", 40), "refs/heads") + "\n"
	sent := " origin " + remote + "\n"
	s.bin.Write("fail-digline", "")
	s.runs(emptyCommit, false, "lint\n"+judged)
	s.runs("push origin main side", false, "lfs"+sent+refs+"digline hook pre-push"+sent+refs)
	s.bin.Remove("fail-digline")
	s.runs("push origin main side", true, "lfs"+sent+refs+"digline hook pre-push"+sent+refs)
	s.runs("push origin main", true, "lfs"+sent+"digline hook pre-push"+sent)
	s.bin.Write("fail-lint", "")
	s.bin.Write("fail-lfs", "")
	s.runs(emptyCommit, false, "lint\n")
	s.runs("push origin main", false, "lfs"+sent)

	s.uninstall(false)
	s.uninstall(false)
	s.expect("afterwards", s.contents(s.Path(".git/hooks"))+s.Read(".git/config"), before)
}

func TestInstallNeverOverwritesABackup(t *testing.T) {
	s := newSite(t)
	s.Hook("pre-push", "echo first")
	s.install()
	s.Hook("pre-push", "echo first")
	s.install()
	s.stands(allInstalled)
	s.Hook("pre-push", "echo second")
	s.Remove(".git/hooks/pre-commit")
	before := s.contents(s.Path(".git/hooks"))
	if _, err := Install(s.open(), "digline"); err == nil || !strings.Contains(err.Error(), "pre-push.before-digline, which exists") {
		t.Errorf("got error %v", err)
	}
	s.expect("hooks", s.contents(s.Path(".git/hooks")), before)
	s.uninstall(false)
	s.expect("both kept", s.Read(".git/hooks/pre-push")+s.Read(".git/hooks/pre-push.before-digline"), "#!/bin/sh\necho second\n#!/bin/sh\necho first\n")
}

func TestAHookFallsBackOnPathAndThenBlocks(t *testing.T) {
	s := newSite(t)
	s.install()
	s.expect("textconv off PATH", s.Git("config", textconvKey), "'"+s.bin.Dir+`/it'\''s here/digline' textconv`)
	s.bin.Remove(standIn)
	if _, err := s.Try(strings.Fields(emptyCommit)...); err == nil || !strings.Contains(err.Error(), "cannot find digline") {
		t.Errorf("got error %v", err)
	}
	s.logger(s.bin.Path("digline"), "on-path")
	t.Setenv("PATH", s.bin.Dir+":"+os.Getenv("PATH"))
	s.runs(emptyCommit, true, "on-path hook pre-commit\n")
	s.install()
	s.expect("textconv on PATH", s.Git("config", textconvKey), "digline textconv")
	s.Git("config", textconvKey, "jq .")
	s.install()
	s.uninstall(false)
	s.expect("the user's textconv", s.Git("config", textconvKey), "jq .")
}

func TestLinkedWorktreesShareTheHooks(t *testing.T) {
	s := newSite(t)
	linked := site{gittest.At(t, t.TempDir()), t, s.bin}
	s.Git("worktree", "add", "-q", linked.Dir)
	linked.install()
	s.runs(emptyCommit, true, judged)
	linked.runs(emptyCommit, true, judged)
}

func TestATrackedFolderHoldsNoPathOfThisMachine(t *testing.T) {
	s := newSite(t)
	s.Git("config", "core.hooksPath", ".githooks")
	if done := s.install(); !done.InTree || done.Shared || strings.Contains(s.contents(done.Folder), s.bin.Dir) {
		t.Errorf("got %+v", done)
	}
	s.Git("add", ".")
	s.runs(emptyCommit, true, judged)
	clone := site{s.Clone("-c", "core.hooksPath=.githooks"), t, s.bin}
	clone.runs(emptyCommit, false, "")
	clone.install()
	clone.runs(emptyCommit, true, judged)
	s.expect("status", clone.Git("status", "--porcelain"), "")
}

func TestASharedFolderActsOnlyWhereInstalled(t *testing.T) {
	for _, how := range []string{"setting", "symlink"} {
		t.Run(how, func(t *testing.T) {
			one := newSite(t)
			two, dir := site{gittest.New(t), t, one.bin}, filepath.Join(os.Getenv("HOME"), "hooks")
			one.logger(filepath.Join(dir, "pre-commit"), "lint")
			before := one.contents(dir)
			if how == "setting" {
				one.Git("config", "--global", "core.hooksPath", "~/hooks")
			} else {
				one.Symlink(dir, ".git/hooks")
				two.Symlink(dir, ".git/hooks")
			}
			one.install()
			two.stands(allMissing)
			two.runs(emptyCommit, true, "lint\n")
			two.install()
			one.runs(emptyCommit, true, "lint\n"+judged)
			one.uninstall(false)
			one.runs(emptyCommit, true, "lint\n")
			two.runs(emptyCommit, true, "lint\n"+judged)
			two.uninstall(true)
			two.expect("folder", two.contents(dir), before)
		})
	}
}

func TestAnEditedOrNameBoundHookIsLeftAlone(t *testing.T) {
	s := newSite(t)
	s.install()
	edited := s.Read(".git/hooks/pre-push") + "git lfs pre-push \"$@\"\n"
	s.Write(".git/hooks/pre-push", edited)
	s.Hook("pre-commit", `run-parts "$(dirname "$0")/$(basename "$0").d"`)
	s.install()
	s.stands("managed-without-digline your own script, installed, managed your own script")
	s.expect("remaining", s.uninstall(false).Remaining[0].Name, "pre-push")
	s.expect("edited", s.Read(".git/hooks/pre-push"), edited)
}
