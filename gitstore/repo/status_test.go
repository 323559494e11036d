//go:build unix

package repo_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

// scene is a seeded repository for a case to change, or to replace.
type scene struct {
	*gittest.Repo
	t *testing.T
}

func (s *scene) set(key, value string) { s.Git("config", key, value) }

func (s *scene) attributes(text string) {
	s.Write(".gitattributes", text)
	s.Commit("attributes")
}

// commitThenTouch leaves a committed file whose stat data proves nothing.
func (s *scene) commitThenTouch(name, content string) {
	s.Write(name, content)
	s.Commit(name)
	backdate(s.Repo, name)
}

func (s *scene) linkWorktree() {
	dir := s.t.TempDir()
	s.Git("worktree", "add", "-q", "-b", "linked", dir)
	s.Repo = gittest.At(s.t, dir)
}

type traits int

const (
	clean    traits = 0
	dirty    traits = 1 << iota
	needsGit        // any other case runs with no git on PATH
	unlisted        // `git add --all` is no oracle for the working tree here
	unmerged
)

type statusCase struct {
	name    string
	traits  traits
	arrange func(s *scene)
}

var openingCases = []statusCase{
	{"plain", clean, func(*scene) {}},
	{"packed", clean, func(s *scene) { s.Git("gc", "-q") }},
	{"detached", clean, func(s *scene) { s.Git("checkout", "-q", "--detach") }},
	{"linked worktree", clean, func(s *scene) { s.Git("pack-refs", "--all"); s.linkWorktree(); s.Commit("more") }},
	{"relative worktree", clean, func(s *scene) {
		s.Git("worktree", "add", "-q", "-b", "linked", "inner")
		s.Write("inner/.git", "gitdir: ../.git/worktrees/inner\n")
		s.Repo = gittest.At(s.t, s.Path("inner"))
	}},
	{"index v4", clean, func(s *scene) { s.Git("update-index", "--index-version=4") }},
	{"untracked cache", clean, func(s *scene) { s.set("core.untrackedCache", "true"); s.Git("status") }},
	{"no cache tree", clean, func(s *scene) { s.Remove(".git/index"); s.Git("add", ".") }},
	{"no stat data", clean, func(s *scene) { s.Remove(".git/index"); s.Git("read-tree", "HEAD") }},
	{"skipHash", clean, func(s *scene) {
		index := s.Read(".git/index")
		s.Write(".git/index", index[:len(index)-20]+strings.Repeat("\x00", 20))
	}},
	{"multi-pack-index", clean, func(s *scene) {
		s.Git("repack", "-qd")
		s.Commit("more")
		s.Git("repack", "-qd", "--write-midx")
	}},
	{"loose packs", clean, func(s *scene) {
		s.Git("maintenance", "run", "--task=loose-objects")
		s.Git("prune-packed")
	}},
	{"worktree config", clean, func(s *scene) {
		s.set("extensions.worktreeConfig", "true")
		s.linkWorktree()
		s.Git("config", "--worktree", "core.fileMode", "false")
		check(os.Chmod(s.Path("dir.txt"), 0o755))
	}},
	{"sparse checkout", clean, func(s *scene) { s.Git("sparse-checkout", "set", "dir") }},
	{"sparse checkout, skipped file edited", dirty | unlisted, func(s *scene) {
		s.Git("sparse-checkout", "set", "dir")
		s.Write("other/d.txt", "x")
	}},
	{"sparse index", needsGit, func(s *scene) { s.Git("sparse-checkout", "set", "--sparse-index", "dir") }},
	{"split index", needsGit, func(s *scene) {
		s.Git("update-index", "--split-index")
		s.commitThenTouch("dir.txt", "x")
	}},
	{"sha256", needsGit, func(s *scene) { s.Repo = seeded(s.t, "--object-format=sha256"); backdate(s.Repo, "a.txt") }},
	{"reftable", needsGit, func(s *scene) {
		if _, err := s.Try("init", "--ref-format=reftable", s.t.TempDir()); err != nil {
			s.t.Skip("this git has no reftable")
		}
		s.Repo = seeded(s.t, "--ref-format=reftable")
	}},
	{"unusual remotes", clean, func(s *scene) {
		s.set("remote.origin.fetch", "^refs/heads/wip")
		s.set("branch.main.rebase", "merges")
		s.set("branch.main.merge", "refs/pull/1/head")
	}},
	{"relative alternates", clean, func(s *scene) {
		check(os.Rename(s.Path(".git/objects"), s.Path(".git/borrowed")))
		s.Write(".git/objects/info/alternates", "../borrowed\n")
	}},
	{"shallow", clean, func(s *scene) { s.Commit("more"); s.Repo = s.Clone("--depth=1") }},
	{"partial", clean, func(s *scene) {
		s.set("uploadpack.allowFilter", "true")
		s.Repo = s.Clone("--filter=blob:none")
	}},
	{"include", needsGit, func(s *scene) {
		s.Write(".git/more", "[core]\nfileMode = false\n")
		s.set("include.path", "more")
		check(os.Chmod(s.Path("dir.txt"), 0o755))
	}},
	{"conflict", dirty | unmerged, func(s *scene) { conflict(s.Repo) }},
}

var fileCases = []statusCase{
	{"touched", clean, func(s *scene) { s.Write("a.txt", "a.txt\n") }},
	{"same size and mtime", dirty, func(s *scene) {
		s.Write("new", "A.TXT\n")
		backdate(s.Repo, "new")
		check(os.Rename(s.Path("new"), s.Path("a.txt")))
	}},
	{"racy", dirty, func(s *scene) {
		s.set("core.trustCtime", "false")
		s.Write("a.txt", "A.TXT\n")
		backdate(s.Repo, "a.txt")
		backdate(s.Repo, ".git/index")
	}},
	{"deleted", dirty, func(s *scene) { s.Remove("dir/deep") }},
	{"staged", dirty, func(s *scene) { s.Write("dir/deep/c.txt", "x"); s.Git("add", ".") }},
	{"staged with a valid cache tree", dirty, func(s *scene) {
		s.Git("mv", "dir/deep", "dir/moved")
		s.Git("write-tree")
	}},
	{"all unstaged", dirty, func(s *scene) { s.Git("rm", "-qrf", ".") }},
	{"executable", dirty, func(s *scene) { check(os.Chmod(s.Path("a.txt"), 0o755)) }},
	{"executable staged", dirty, func(s *scene) { check(os.Chmod(s.Path("a.txt"), 0o755)); s.Git("add", ".") }},
	{"fileMode off", clean, func(s *scene) {
		s.set("core.fileMode", "false")
		check(os.Chmod(s.Path("a.txt"), 0o755))
	}},
	{"symlink", clean, func(s *scene) {
		s.Symlink("dir", "link")
		s.Commit("link")
		s.Remove("link")
		s.Symlink("dir", "link")
	}},
	{"symlinks off", clean, func(s *scene) {
		s.Symlink("dir", "link")
		s.Commit("link")
		s.Repo = s.Clone("-c", "core.symlinks=false")
	}},
	{"file to symlink", dirty, func(s *scene) { s.Remove("a.txt"); s.Symlink("a.txt\n", "a.txt") }},
	{"file to folder", dirty, func(s *scene) {
		s.Remove("a.txt")
		s.Write("a.txt/inner", "x")
		s.Git("add", ".")
		s.Write("a.txt/more", "x")
	}},
	{"folder to file", dirty, func(s *scene) { s.Remove("dir"); s.Write("dir", "x") }},
	{"folder to ignored symlink", dirty, func(s *scene) {
		check(os.Rename(s.Path("other"), s.Path(".git/other")))
		s.Symlink(".git/other", "other")
		s.Write(".git/info/exclude", "other\n")
	}},
	{"intent to add", dirty, func(s *scene) { s.Write("new", ""); s.Git("add", "-N", "new") }},
	{"assume unchanged", unlisted, func(s *scene) {
		s.Git("update-index", "--assume-unchanged", "dir.txt")
		s.Write("dir.txt", "x")
	}},
	{"skip worktree", unlisted, func(s *scene) {
		s.Git("update-index", "--skip-worktree", "dir.txt")
		s.Write("dir.txt", "x")
	}},
	{"untracked", dirty, func(s *scene) { s.Write("new/deep/é \"q\"\n.txt", "x") }},
	{"untracked not shown", clean, func(s *scene) { s.set("status.showUntrackedFiles", "no"); s.Write("new", "x") }},
	{"empty folders", clean, func(s *scene) { check(os.MkdirAll(s.Path("new/deep"), 0o777)) }},
	{"pipe", clean, func(s *scene) { check(syscall.Mkfifo(s.Path("pipe"), 0o666)) }},
	{"folder that ignores itself", clean, func(s *scene) {
		s.Write("new/.gitignore", "\ufeff*\r\n")
		s.Write("new/x", "x")
	}},
	{"tracked though ignored", dirty, func(s *scene) {
		s.Write(".git/info/exclude", "dir\n")
		s.Write("dir/b.txt", "x")
		s.Write("dir/new", "x")
	}},
	{"excludesFile", clean, func(s *scene) {
		gittest.At(s.t, os.Getenv("HOME")).Write("excluded", "*.log\n")
		s.set("core.excludesFile", "~/excluded")
		s.Write("dir/x.log", "x")
	}},
	{"user's ignore file", clean, func(s *scene) {
		gittest.At(s.t, os.Getenv("HOME")).Write(".config/git/ignore", "*.log")
		s.Write("x.log", "x")
	}},
	{"gitignore outranks exclude", dirty, func(s *scene) {
		s.Write(".git/info/exclude", "*.log")
		s.commitThenTouch(".gitignore", "!x.log")
		s.Write("x.log", "x")
	}},
	{"allow list", dirty, func(s *scene) {
		s.commitThenTouch(".gitignore", "*\n!*/\n!*.go\n!.gitignore")
		s.Write("new/x.go", "x")
		s.Write("new/y", "y")
	}},
	{"symlinked gitignore", dirty, func(s *scene) {
		s.Write("rules", "x\n")
		s.Symlink("rules", ".gitignore")
		s.Commit("link")
		s.Write("x", "x")
	}},
	{"ignoreCase", unlisted, func(s *scene) {
		s.set("core.ignoreCase", "true")
		s.Write(".git/info/exclude", "*.LOG\n")
		s.Write("x.log", "x")
		s.Write("DIR/B.txt", "dir/b.txt\n")
	}},
	{"ignoreCase with a new file", dirty | unlisted, func(s *scene) {
		s.set("core.ignoreCase", "true")
		s.Write("DIR/new", "x")
	}},
}

var conversionCases = []statusCase{
	{"harmless attributes", clean, func(s *scene) {
		s.Git("config", "--global", "filter.lfs.clean", "git-lfs clean -- %f")
		s.attributes("*.txt merge=union diff=x linguist-generated\n*.bin filter=lfs\n")
		s.commitThenTouch("crlf.txt", "x\r\n")
	}},
	{"text=auto without CR", clean, func(s *scene) {
		s.attributes("* text=auto\n")
		s.commitThenTouch("image", "\x00\r\n")
	}},
	{"binary macro", clean, func(s *scene) {
		s.attributes("* text\n*.dat binary\n")
		s.commitThenTouch("x.dat", "x\r\n")
	}},
	{"text=auto", needsGit, func(s *scene) { s.attributes("* text=auto\n"); s.commitThenTouch("x", "x\r\n") }},
	{"text=auto after CRLF was committed", needsGit, func(s *scene) {
		s.Write("x", "x\r\n")
		backdate(s.Repo, "x")
		s.Commit("x")
		s.attributes("* text=auto\n")
		s.Write("x", "x\r\n")
	}},
	{"autocrlf", needsGit, func(s *scene) { s.set("core.autocrlf", "true"); s.commitThenTouch("x", "x\r\n") }},
	{"autocrlf, other line ends", dirty | needsGit, func(s *scene) {
		s.set("core.autocrlf", "input")
		s.Write("dir.txt", "dir.txt\r\n")
		s.Write("new", "x\r\n")
	}},
	{"eol in a subfolder", needsGit, func(s *scene) {
		s.Write("dir/.gitattributes", "\"deep/x y\" eol=crlf\n")
		s.commitThenTouch("dir/deep/x y", "x\r\n")
	}},
	{"ident", needsGit, func(s *scene) {
		s.Write(".git/info/attributes", "x ident\n")
		s.commitThenTouch("x", "$Id: old $\n")
	}},
	{"clean filter", needsGit, func(s *scene) { s.upperCaseFilter(); s.Write("x.up", "Abc") }},
	{"clean filter, edited", dirty | needsGit, func(s *scene) { s.upperCaseFilter(); s.Write("x.up", "abd") }},
}

func (s *scene) upperCaseFilter() {
	s.set("filter.up.clean", "tr a-z A-Z")
	s.attributes("[attr]loud filter=up\n*.up loud\n")
	s.commitThenTouch("x.up", "abc")
}

var submoduleCases = []statusCase{
	{"submodule", needsGit, func(s *scene) { addSubmodule(s.t, s.Repo) }},
	{"submodule edited", dirty | unlisted | needsGit, func(s *scene) { addSubmodule(s.t, s.Repo).Write("a.txt", "x") }},
	{"submodule with a new file", dirty | unlisted | needsGit, func(s *scene) { addSubmodule(s.t, s.Repo).Write("new", "x") }},
	{"submodule with a new file not shown", unlisted | needsGit, func(s *scene) {
		addSubmodule(s.t, s.Repo).Write("new", "x")
		s.set("status.showUntrackedFiles", "no")
	}},
	{"submodule moved on", dirty | needsGit, func(s *scene) { addSubmodule(s.t, s.Repo).Commit("more") }},
	{"submodule removed", dirty | needsGit, func(s *scene) { addSubmodule(s.t, s.Repo); s.Remove("sub") }},
	{"submodule not cloned", clean, func(s *scene) {
		addSubmodule(s.t, s.Repo)
		s.Repo = s.Clone()
		s.Git("submodule", "init")
	}},
	{"submodule ignored", needsGit | unlisted, func(s *scene) {
		addSubmodule(s.t, s.Repo).Write("a.txt", "x")
		s.set("submodule.sub.ignore", "dirty")
	}},
	{"nested repository", dirty, func(s *scene) { s.Git("clone", "-q", ".", "new/nested") }},
	{"empty nested repository", dirty | unlisted, func(s *scene) { s.Git("init", "-q", "nested") }},
}

func TestStampAndListingsAgreeWithGit(t *testing.T) {
	for _, cases := range [][]statusCase{openingCases, fileCases, conversionCases, submoduleCases} {
		for _, c := range cases {
			t.Run(c.name, c.run)
		}
	}
}

func (c statusCase) run(t *testing.T) {
	s := &scene{seeded(t), t}
	c.arrange(s)
	r := open(t, s.Dir)
	var stamp, working, index, committed, staged string
	hidingGit(c.traits&needsGit == 0, func() {
		stamp = must(r.Stamp())
		working, committed = show(must(r.Worktree().Files(everything))), show(must(r.At(must(r.Head())).Files(everything)))
		if c.traits&unmerged == 0 {
			index, staged = show(must(r.Index().Files(everything))), fmt.Sprint(must(r.Staged()))
		}
	})
	equal(t, "stamp", stamp, gitStamp(s.Repo))
	equal(t, "dirty", strings.HasSuffix(stamp, "-dirty"), c.traits&dirty != 0)
	equal(t, "commit", committed, gitListing(s.Repo, "HEAD"))
	if c.traits&unmerged != 0 {
		refused(t, errorOf(r.Index().Files(everything)), "a.txt has a merge conflict")
		refused(t, errorOf(r.Staged()), "a.txt has a merge conflict")
		equal(t, "beside the conflict", paths(must(r.Index().Files(repo.Selection{Roots: []string{"other"}}))), "other/d.txt")
	} else {
		equal(t, "staged", staged, fmt.Sprint(gitChanges(s.Repo, "--cached")))
		equal(t, "index", index, gitListing(s.Repo, s.Git("write-tree")))
	}
	if c.traits&unlisted == 0 {
		s.Git("add", "--all")
		equal(t, "working tree", working, gitListing(s.Repo, s.Git("write-tree")))
	}
	s.Remove("a.txt")
	s.Write("a.txt", "one more edit\n")
	equal(t, "stamp after an edit", must(r.Stamp()), s.Git("rev-parse", "HEAD")+"-dirty")
}

func TestAFilterWithoutGitIsAnErrorAndNeverClean(t *testing.T) {
	s := &scene{seeded(t), t}
	s.upperCaseFilter()
	hidingGit(true, func() { refused(t, errorOf(open(t, s.Dir).Stamp()), "(on x.up), which needs git") })
}
