//go:build unix

package repo_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func TestOpenSearchesUpwardAsFarAsGit(t *testing.T) {
	g := seeded(t)
	outside := gittest.At(t, t.TempDir())
	outside.Symlink(g.Path("dir/deep"), "link")
	equal(t, "top", open(t, outside.Path("link")).Top(), g.Dir)
	equal(t, "outside", errors.Is(errorOf(repo.Open(outside.Dir)), repo.ErrNotRepository), true)
	outside.Write("moved/.git", "gitdir: nowhere\n")
	refused(t, errorOf(repo.Open(outside.Path("moved"))), "git worktree repair")
	t.Setenv("GIT_CEILING_DIRECTORIES", g.Dir)
	equal(t, "below a ceiling", errors.Is(errorOf(repo.Open(g.Path("dir"))), repo.ErrNotRepository), true)
	equal(t, "at the ceiling", open(t, g.Dir).Top(), g.Dir)
}

func TestOpenHonoursHookVariables(t *testing.T) {
	g := seeded(t)
	t.Setenv("GIT_INDEX_FILE", ".git/other-index")
	g.Git("read-tree", "HEAD")
	g.Git("rm", "-q", "--cached", "a.txt")
	want := fmt.Sprint(gitChanges(g, "--cached"))
	staged := func(dir string) string { return fmt.Sprint(must(open(t, dir).Staged())) }
	t.Chdir(g.Path("dir"))
	equal(t, "index relative to the top", staged("."), want)
	t.Setenv("GIT_INDEX_FILE", "../.git/other-index")
	t.Setenv("GIT_DIR", "../.git")
	equal(t, "relative to the process", staged("deep"), want)
	equal(t, "top", open(t, ".").Top(), g.Dir)
	t.Setenv("GIT_WORK_TREE", "../other")
	equal(t, "named top", open(t, ".").Top(), g.Path("other"))
}

func TestWithoutHookVariablesDropsWhatGitLists(t *testing.T) {
	env := []string{"GIT_AUTHOR_NAME=x", "GITHEAD_1234=side"}
	for name := range strings.FieldsSeq(gittest.New(t).Git("rev-parse", "--local-env-vars")) {
		env = append(env, name+"=x")
	}
	equal(t, "kept", fmt.Sprint(repo.WithoutHookVariables(env)), "[GIT_AUTHOR_NAME=x]")
}

func TestBranchAndHooksDir(t *testing.T) {
	s := &scene{seeded(t), t}
	common := s.Path(".git")
	s.linkWorktree()
	r := open(t, s.Dir)
	equal(t, "branch", must(r.Branch()), "linked")
	equal(t, "common", r.CommonDir(), common)
	for _, path := range []string{"", ".husky/_", "~/hooks"} {
		if path != "" {
			s.set("core.hooksPath", path)
		}
		equal(t, "hooks", must(r.HooksDir()), s.Git("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
	}
	s.Git("checkout", "-q", "--detach")
	equal(t, "detached", must(r.Branch()), "")
}

func TestDamageIsAnErrorNotAnEmptyRepository(t *testing.T) {
	for file, content := range map[string]string{".git/refs/heads/main": "", ".git/HEAD": "garbage", ".git/index": "DIRC"} {
		g := seeded(t)
		g.Write(file, content)
		refused(t, errorOf(open(t, g.Dir).Stamp()), "damaged")
	}
}

func TestConfigAgreesWithGit(t *testing.T) {
	for name, text := range map[string]string{
		"ordinary": "\ufeff[X]\r\n\tbare\r\n\tempty =\n\tQuoted = \" a;b \" c # note\n\tescaped = a\\tb\\\\\\\"\n\ttwice = 1\n\ttwice = 2\n[x \"Sub.Dot\"]\nkey = é\n",
		"git -c":   "",
		"unusual":  "[x] twice = 3\n[x.old]\nkey = a \\\n b\n",
		"included": "[includeIf \"onbranch:main\"]\npath = more\n",
	} {
		t.Run(name, func(t *testing.T) {
			g := seeded(t)
			g.Write(".git/config", text+g.Read(".git/config"))
			g.Write(".git/more", "[x]\ntwice = 4\n")
			g.Write(".git/global", "[x]\ntwice = 0\nglobal = yes\n")
			t.Setenv("GIT_CONFIG_GLOBAL", g.Path(".git/global"))
			t.Setenv("GIT_CONFIG_COUNT", "1")
			t.Setenv("GIT_CONFIG_KEY_0", "x.Counted")
			t.Setenv("GIT_CONFIG_VALUE_0", "1")
			if name == "git -c" {
				t.Setenv("GIT_CONFIG_PARAMETERS", `'x.new'='it'\''s' 'x.older=a=b' 'x.flag'=`)
			}
			r := open(t, g.Dir)
			for key := range strings.FieldsSeq("x.bare x.empty X.quoted x.escaped x.twice x.Sub.Dot.KEY x.sub.dot.key x.old.key x.global x.counted x.new x.older x.flag user.name") {
				want, missing := g.Try("config", "--get", key)
				hidingGit(name == "ordinary", func() {
					got, found, err := r.Config(key)
					equal(t, key, fmt.Sprintf("%q %t %v", got, found, err), fmt.Sprintf("%q %t <nil>", want, missing == nil))
				})
			}
		})
	}
}

func TestEditingConfigLeavesTheRestAlone(t *testing.T) {
	const plain = "[core]\n\tbare = false\n[diff \"other\"]\n\ttextconv = x\n"
	const commented = "# mine\n[core]\n    bare = false ; why\n\n# about diff\n[diff \"other\"]\n\ttextconv = x\n"
	g := seeded(t)
	r := open(t, g.Dir)
	for _, original := range []string{plain, commented} {
		g.Write(".git/config", original)
		for _, key := range []string{"diff.digline.textconv", "core.added", "new.key", `x.a"b\c.key`} {
			for _, value := range []string{"plain words", ` "C:\a b" #; `, "", "two\nlines\t"} {
				hidingGit(original == plain, func() { check(r.SetConfig(key, value)) })
				equal(t, key, g.Git("config", "--get-all", key), value)
				got, _, _ := r.Config(key)
				equal(t, key, got, value)
			}
			hidingGit(original == plain, func() { check(errors.Join(r.UnsetConfig(key), r.UnsetConfig(key))) })
			equal(t, "file", g.Read(".git/config"), original)
		}
	}
	hidingGit(true, func() { refused(t, r.SetConfig("x.key", "c"), "comments") })
	refused(t, r.SetConfig("nodot", "x"), "not a git config key")
	g.Write(".git/config", commented+"[x]\nkey = a \\\nb\n")
	check(r.SetConfig("x.key", "c"))
	equal(t, "continued line", g.Read(".git/config"), commented+"[x]\n\tkey = c\n")
}

func TestIdentityAgreesWithGit(t *testing.T) {
	g := seeded(t)
	r := open(t, g.Dir)
	g.Git("config", "author.email", " <reviewer@example.com> ")
	t.Setenv("GIT_AUTHOR_NAME", "reviewer")
	for _, date := range []string{"@1700000000 -0330", "2024-02-03T04:05:06+01:00", "Sat, 3 Feb 2024 04:05:06 +0100"} {
		t.Setenv("GIT_AUTHOR_DATE", date)
		p := must(r.Identity())
		equal(t, date, fmt.Sprintf("%s <%s> %d %s", p.Name, p.Email, p.When.Unix(), p.When.Format("-0700")), g.Git("var", "GIT_AUTHOR_IDENT"))
	}
	check(os.Remove(os.Getenv("HOME") + "/.gitconfig"))
	refused(t, r.CanCommit(nil), "git config --global user.name")
}

// The answers differ by version: an older git takes :(optional) for part of the name.
func TestPathPrefixesMeanWhatTheInstalledGitSays(t *testing.T) {
	for _, value := range []string{
		":(optional)absent", ":(optional)present", ":(optional)~/present", "%(prefix)/absent", "~root/absent",
	} {
		t.Run(value, func(t *testing.T) {
			g := seeded(t)
			home := gittest.At(t, os.Getenv("HOME"))
			home.Write(".config/git/ignore", "by-default")
			home.Write("global", "by-global")
			home.Write("present", "by-home")
			g.Write("present", "by-tree")
			for _, name := range []string{"by-default", "by-global", "by-home", "by-tree"} {
				g.Write(name, "")
			}
			for _, key := range []string{"core.hooksPath", "core.excludesFile"} {
				g.Git("config", "--global", key, "~/global")
				g.Git("config", key, value)
			}
			r := open(t, g.Dir)
			equal(t, "hooks", must(r.HooksDir()), g.Git("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
			listed := show(must(r.Worktree().Files(everything)))
			g.Git("add", "--all")
			equal(t, "files", listed, gitListing(g, g.Git("write-tree")))
			hidingGit(true, func() { refused(t, errorOf(r.HooksDir()), "needs git") })
		})
	}
}

func TestNothingIsWrittenWhereGitDistrustsTheOwner(t *testing.T) {
	for _, global := range []string{"", "include.path"} {
		t.Run(global, func(t *testing.T) {
			g := seeded(t)
			g.Git("config", "commit.gpgSign", "true")
			g.Git("config", "gpg.program", "false")
			if global != "" { // makes git list the settings, which it does without the repository's own
				g.Git("config", "--global", global, "absent")
			}
			g.Write("new", "x")
			head := g.Git("rev-parse", "HEAD")
			t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
			r := open(t, g.Dir)
			for _, err := range []error{
				errorOf(commit(t, r, "new")), r.CanCommit(nil, "new"), r.SetConfig("x.y", "z"), errorOf(r.HooksDir()),
			} {
				refused(t, err, "safe.directory")
			}
			if signs, _, err := r.Config("commit.gpgSign"); global == "" {
				equal(t, "setting", must(signs, err), "true")
				equal(t, "stamp", must(r.Stamp()), head+"-dirty")
			} else {
				refused(t, err, "safe.directory")
			}
			g.Git("config", "--global", "safe.directory", g.Dir)
			refused(t, errorOf(commit(t, r, "new")), "sign")
			equal(t, "head", g.Git("rev-parse", "HEAD"), head)
		})
	}
}
