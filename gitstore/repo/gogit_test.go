//go:build unix

package repo_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/digline/digline-go/internal/testkit/gittest"
)

func goGit(g *gittest.Repo) *filesystem.Storage {
	options := filesystem.Options{AlternatesFS: osfs.New("/")}
	return filesystem.NewStorageWithOptions(osfs.New(g.Path(".git")), cache.NewObjectLRUDefault(), options)
}

func goGitHead(g *gittest.Repo) (*object.Commit, error) {
	return object.GetCommit(goGit(g), plumbing.NewHash(g.Git("rev-parse", "HEAD^{commit}")))
}

// Each case is a reason for code of our own. When one fails, that code may be able to go.
func TestGoGitStillDiffersFromGit(t *testing.T) {
	for fault, differs := range map[string]func(g *gittest.Repo) bool{
		"misreads patterns": func(g *gittest.Repo) bool {
			g.Write(".gitignore", "dir/**\n!dir/deep/\n")
			g.Git("check-ignore", "dir/deep/new")
			rules := []gitignore.Pattern{gitignore.ParsePattern("dir/**", nil), gitignore.ParsePattern("!dir/deep/", nil)}
			return !gitignore.NewMatcher(rules).Match([]string{"dir", "deep", "new"}, false)
		},
		"loses assume-unchanged": func(g *gittest.Repo) bool {
			g.Git("update-index", "--assume-unchanged", "a.txt")
			before := g.Git("ls-files", "-v")
			check(goGit(g).SetIndex(must(goGit(g).Index())))
			return g.Git("ls-files", "-v") != before
		},
		"refuses index.skipHash": func(g *gittest.Repo) bool {
			index := g.Read(".git/index")
			g.Write(".git/index", index[:len(index)-20]+strings.Repeat("\x00", 20))
			g.Git("ls-files")
			return errorOf(goGit(g).Index()) != nil
		},
		"ignores a ref's lock": func(g *gittest.Repo) bool {
			g.Write(".git/refs/heads/new.lock", "")
			head := must(goGitHead(g)).Hash
			_, locked := g.Try("update-ref", "refs/heads/new", head.String())
			return locked != nil && goGit(g).SetReference(plumbing.NewHashReference("refs/heads/new", head)) == nil
		},
		"fails in a shallow clone": func(g *gittest.Repo) bool {
			g.Commit("second")
			log := object.NewCommitIterCTime(must(goGitHead(g.Clone("--depth=1"))), nil, nil)
			return log.ForEach(func(*object.Commit) error { return nil }) != nil
		},
		"misses loose-*.pack": func(g *gittest.Repo) bool {
			g.Git("maintenance", "run", "--task=loose-objects")
			g.Git("prune-packed")
			return errorOf(goGitHead(g)) != nil
		},
		"misses relative alternates": func(g *gittest.Repo) bool {
			check(os.Rename(g.Path(".git/objects"), g.Path(".git/borrowed")))
			g.Write(".git/objects/info/alternates", "../borrowed\n")
			return errorOf(goGitHead(g)) != nil
		},
		"takes a damaged ref for a missing one": func(g *gittest.Repo) bool {
			g.Write(".git/refs/heads/main", "")
			refused(t, errorOf(g.Try("log")), "broken")
			return errors.Is(errorOf(goGit(g).Reference("refs/heads/main")), plumbing.ErrReferenceNotFound)
		},
		"reads a bare key as empty": func(g *gittest.Repo) bool {
			const text = "[commit]\n\tgpgSign\n"
			g.Write(".git/config", text)
			c := config.New()
			check(config.NewDecoder(strings.NewReader(text)).Decode(c))
			return g.Git("config", "--bool", "commit.gpgSign") == "true" && c.Section("commit").Option("gpgSign") == ""
		},
	} {
		t.Run(fault, func(t *testing.T) { equal(t, "differs", differs(seeded(t)), true) })
	}
}
