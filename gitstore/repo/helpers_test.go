package repo_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

var everything = repo.Selection{Roots: []string{"."}}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t testing.TB, dir string) *repo.Repo {
	t.Helper()
	r := must(repo.Open(dir))
	t.Cleanup(func() { check(r.Close()) })
	return r
}

// hidingGit runs f with no git on PATH, if hide is set.
func hidingGit(hide bool, f func()) {
	if hide {
		defer os.Setenv("PATH", os.Getenv("PATH"))
		check(os.Setenv("PATH", ""))
	}
	f()
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func refused(t testing.TB, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want one about %q", err, cause)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// seeded makes a repository of one commit, whose files are older than its index.
func seeded(t testing.TB, options ...string) *gittest.Repo {
	g := gittest.New(t, options...)
	for _, name := range []string{"a.txt", "dir/b.txt", "dir/deep/c.txt", "dir.txt", "other/d.txt"} {
		g.Write(name, name+"\n")
		backdate(g, name)
	}
	g.Commit("first")
	return g
}

func backdate(g *gittest.Repo, name string) {
	past := time.Unix(1e9, 0)
	check(os.Chtimes(g.Path(name), past, past))
}

func show(files []repo.File) string {
	var lines []string
	for _, f := range files {
		lines = append(lines, fmt.Sprintf("%o %s %s", f.Mode, f.Blob, f.Path))
	}
	return strings.Join(lines, "\n")
}

func paths(files []repo.File) string {
	var names []string
	for _, f := range files {
		names = append(names, f.Path)
	}
	return strings.Join(names, " ")
}

func split(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// gitListing is git's listing of a tree, in the form of show.
func gitListing(g *gittest.Repo, tree string) string {
	var lines []string
	for _, entry := range split(g.Git("ls-tree", "-r", "-z", tree)) {
		head, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(head)
		lines = append(lines, fields[0]+" "+fields[2]+" "+path)
	}
	return strings.Join(lines, "\n")
}

func gitStamp(g *gittest.Repo) string {
	head, err := g.Try("rev-parse", "-q", "--verify", "HEAD")
	if err == nil && g.Git("--no-optional-locks", "status", "--porcelain") != "" {
		return head + "-dirty"
	}
	return head
}

// gitChanges is what a `git diff` command reports.
func gitChanges(g *gittest.Repo, args ...string) (changes []repo.Change) {
	id := func(text string) repo.ID {
		if strings.Trim(text, "0") == "" {
			return ""
		}
		return repo.ID(text)
	}
	out := g.Git(append([]string{"diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}, args...)...)
	for pair := range slices.Chunk(split(out), 2) {
		fields := strings.Fields(pair[0])
		changes = append(changes, repo.Change{Path: pair[1], Before: id(fields[2]), After: id(fields[3])})
	}
	return changes
}

// conflict leaves g in a merge with a conflict in a.txt, and returns the other commit.
func conflict(g *gittest.Repo) string {
	g.Git("checkout", "-qb", "side")
	g.Write("a.txt", "side\n")
	side := g.Commit("side")
	g.Git("checkout", "-q", "main")
	g.Write("a.txt", "main\n")
	g.Commit("main")
	if _, err := g.Try("merge", "side"); err == nil {
		panic("the merge had no conflict")
	}
	return side
}

func addSubmodule(t testing.TB, g *gittest.Repo) *gittest.Repo {
	g.Git("submodule", "add", "-q", seeded(t).Dir, "sub")
	g.Commit("submodule")
	return gittest.At(t, g.Path("sub"))
}
