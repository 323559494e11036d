//go:build unix

package repo_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

// randomHistory has several roots, criss-cross and octopus merges, equal dates
// and clock skew. The branch cN names its Nth commit, and main its last.
func randomHistory(t *testing.T, random *rand.Rand, commits int) *gittest.Repo {
	var stream strings.Builder
	for i := range commits {
		date := 1_700_000_000 + pick(random, i, i, i/8*8, random.IntN(commits))
		fmt.Fprintf(&stream, "commit refs/heads/c%d\nmark :%d\ncommitter maintainer <m@example.com> %d +0130\ndata <<END\nnumber %[1]d\nEND\n", i, i+1, date)
		for n, back := range random.Perm(min(i, 5))[:min(i, pick(random, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, min(i/4, 1)))] {
			fmt.Fprintf(&stream, "%s :%d\n", []string{"from", "merge"}[min(n, 1)], i-back)
		}
		for range random.IntN(3) {
			path := pick(random, "a", "a.b", "d", "d/x", "d/y", "d/e/z", "d.x", "f/g")
			fmt.Fprintf(&stream, pick(random, "D %s\n#%d\n", "M 644 inline %s\ndata 1\n%d\n", "M 644 inline %s\ndata 1\n%d\n", "M 755 inline %s\ndata 1\n%d\n"), path, random.IntN(2))
		}
	}
	fmt.Fprintf(&stream, "reset refs/heads/main\nfrom :%d\n", commits)
	g := gittest.New(t)
	g.Pipe(stream.String(), "fast-import", "--quiet")
	return g
}

func TestWalksAgreeWithGitOnRandomHistories(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			g := randomHistory(t, random, 60)
			if seed%4 == 3 {
				g = g.Clone("--depth=6")
			}
			r := open(t, g.Dir)
			equal(t, "shallow", r.Shallow(), seed%4 == 3)
			var log []string
			for c, err := range r.Log(must(r.Head())) {
				check(err)
				log = append(log, strings.TrimSpace(fmt.Sprint(c.ID, " ", strings.Trim(fmt.Sprint(c.Parents), "[]"))))
			}
			equal(t, "log", strings.Join(log, "\n"), g.Git("rev-list", "--parents", "HEAD"))
			all := strings.Fields(g.Git("rev-list", "--all"))
			for i := range 30 {
				a, b := pick(random, all...), pick(random, all...)
				checkMergeBase(t, g, r, a, b)
				if i < 4 {
					checkFoldersSince(t, g, r, a, b, i%2 == 0)
				}
				if i < 8 {
					equal(t, "diff", fmt.Sprint(must(r.Diff(repo.ID(a), repo.ID(b)))), fmt.Sprint(gitChanges(g, a, b)))
				}
			}
			for _, paths := range []string{"a", "d", "d/x", "d/e/z f a.b", "d/e d", "missing", "."} {
				checkHistory(t, g, r, log, strings.Fields(paths))
			}
			checkFolderHistory(t, r)
		})
	}
}

func checkMergeBase(t *testing.T, g *gittest.Repo, r *repo.Repo, a, b string) {
	got, err := r.MergeBase(repo.ID(a), repo.ID(b))
	want, none := g.Try("merge-base", a, b)
	equal(t, "merge base of "+a+" "+b, string(got), want)
	equal(t, "none", errors.Is(err, repo.ErrNoMergeBase), none != nil)
}

// checkFoldersSince allows for more than git lists, since the dates are skewed, but for no less.
func checkFoldersSince(t *testing.T, g *gittest.Repo, r *repo.Repo, tip, except string, hideGit bool) {
	held := func(commit string) string {
		return fmt.Sprint(must(r.At(repo.ID(commit)).Files(repo.Selection{Roots: []string{"d"}, Keep: func(file string) bool { return file != "d" }})))
	}
	found := map[string]bool{"[]": true}
	var folders []repo.FolderAt
	hidingGit(hideGit, func() { folders = must(r.FoldersSince(repo.ID(tip), []repo.ID{repo.ID(except)}, "d")) })
	for _, folder := range folders {
		found[held(string(folder.Commit))] = true
	}
	published := strings.Fields(g.Git("rev-list", except))
	for commit := range strings.FieldsSeq(g.Git("rev-list", tip)) {
		equal(t, "the folder of "+commit, found[held(commit)] || slices.Contains(published, commit), true)
	}
}

// checkHistory asks git to compare each commit of log with each of its parents.
func checkHistory(t *testing.T, g *gittest.Repo, r *repo.Repo, log, paths []string) {
	var want, got []string
	for line := range strings.Lines(g.Pipe(strings.Join(log, "\n")+"\n", append([]string{"diff-tree", "--stdin", "-m", "-r", "--root", "--"}, paths...)...)) {
		if line[0] != ':' {
			want = append(want, strings.TrimSpace(line))
		}
	}
	ancestry := map[string][]string{}
	for _, line := range log {
		ids := strings.Fields(line)
		ancestry[ids[0]] = ids[1:]
	}
	below := map[string]bool{}
	var mark func(id string)
	mark = func(id string) {
		if !below[id] {
			below[id] = true
			for _, parent := range ancestry[id] {
				mark(parent)
			}
		}
	}
	for _, c := range must(r.History(must(r.Head()), paths)) {
		equal(t, "listed after a descendant", below[string(c.ID)], false)
		mark(string(c.ID))
		got = append(got, string(c.ID))
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(t, fmt.Sprint("history of ", paths), fmt.Sprint(got), fmt.Sprint(slices.Compact(want)))
}

// checkFolderHistory compares the answer that git gives with the one made without it.
func checkFolderHistory(t *testing.T, r *repo.Repo) {
	for _, name := range []string{"d", "e", "a"} {
		answers := map[bool]string{}
		for _, hide := range []bool{false, true} {
			hidingGit(hide, func() {
				commits, folders, err := r.FolderHistory(must(r.Head()), name)
				answers[hide] = fmt.Sprint(folders, err)
				for _, c := range commits {
					answers[hide] += fmt.Sprint(*c)
				}
			})
		}
		equal(t, "history of the folders named "+name, answers[true], answers[false])
	}
}

func TestALongHistory(t *testing.T) {
	g := randomHistory(t, rand.New(rand.NewPCG(0, 3)), 700)
	checkHistory(t, g, open(t, g.Dir), strings.Split(g.Git("rev-list", "--parents", "HEAD"), "\n"), []string{"d/e", "a"})
}

func TestResolveAgreesWithGit(t *testing.T) {
	origin := seeded(t)
	conflict(origin)
	origin.Commit("merge")
	origin.Git("tag", "-am", "inner", "v1", "HEAD~1")
	origin.Git("tag", "-am", "outer", "side", "v1")
	g := origin.Clone()
	g.Git("fetch", "-q")
	head := g.Commit("loose")
	g.Git("branch", "config", "HEAD~2")
	r := open(t, g.Dir)
	for rev := range strings.FieldsSeq("HEAD @ main heads/main config origin origin/side refs/remotes/origin/main v1 side v1^{} v1^{commit}~ FETCH_HEAD " +
		"HEAD~ HEAD~^2 HEAD^^ HEAD~2^0 @~1^2~1 HEAD@{1} main@{u} :/first " + head + " " + strings.ToUpper(head[:7]) + " " + origin.Git("rev-parse", "--short", "HEAD") + " " + g.Git("describe")) {
		want := g.Git("rev-parse", g.Git("rev-parse", rev)+"^{commit}")
		hidingGit(!strings.Contains(rev, "@{") && rev[0] != ':', func() { equal(t, rev, string(must(r.Resolve(rev))), want) })
	}
	for _, rev := range []string{"", "nope", "HEAD~9", "HEAD^2", "HEAD~x", "--all", "../HEAD", "main..side", "main/x", "ffff", "nope@{0}", strings.Repeat("1", 40)} {
		refused(t, errorOf(r.Resolve(rev)), "unknown revision")
	}
	refused(t, errorOf(r.Resolve("HEAD:a.txt")), "not a commit")
	c := must(r.ReadCommit(repo.ID(head)))
	equal(t, "commit", fmt.Sprint(c.Author.Name, "|", c.Committer.Email, "|", c.Author.When.Unix(), "|", c.Message), g.Git("log", "-1", "--format=%an|%ce|%at|%B"))
}
