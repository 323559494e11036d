//go:build unix

package repo_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func snapshots(r *repo.Repo) map[string]repo.Snapshot {
	return map[string]repo.Snapshot{"working tree": r.Worktree(), "index": r.Index(), "commit": r.At(must(r.Head()))}
}

func TestEverySnapshotSelectsAndResolvesAlike(t *testing.T) {
	g := seeded(t)
	addSubmodule(t, g)
	for name, target := range map[string]string{
		"links/file": "../a.txt", "links/folder": "../dir/deep", "links/absolute": g.Path("a.txt"),
		"links/out": "../../x", "links/root": "/etc/passwd", "links/loop": "loop", "links/dangling": "nowhere", "links/git": "../.git/config",
	} {
		g.Symlink(target, name)
	}
	g.Commit("links")
	g.Git("gc", "-q")
	all := snapshots(open(t, g.Dir))
	for kind, s := range all {
		for roots, want := range map[string]string{
			"":                             "",
			"missing a.txt/below":          "",
			"dir":                          "dir/b.txt dir/deep/c.txt",
			"dir/deep/ ./dir a.txt a.txt":  "a.txt dir/b.txt dir/deep/c.txt",
			"dir/deep/c.txt dir.txt other": "dir.txt dir/deep/c.txt",
			"sub/dir links/folder":         "links/folder sub",
			"links/folder/c.txt":           "",
		} {
			keep := func(path string) bool { return path != "other/d.txt" }
			equal(t, kind+" under "+roots, paths(must(s.Files(repo.Selection{Roots: strings.Fields(roots), Keep: keep}))), want)
		}
		refused(t, errorOf(s.Files(repo.Selection{Roots: []string{"../x"}})), "outside")
		for path, want := range map[string]string{
			"links/file": "a.txt", "links/absolute": "a.txt", "links/folder/c.txt": "dir/deep/c.txt",
			"links/folder/../b.txt": "dir/b.txt", "sub/dir/b.txt": "sub/dir/b.txt",
		} {
			equal(t, kind+" "+path, must(s.Lookup(path)), repo.File{Path: want, Blob: repo.ID(g.Git("hash-object", want)), Mode: repo.ModeRegular})
			equal(t, kind+" "+path, string(must(repo.ReadFile(s, path, 15))), g.Read(want))
		}
		for path, cause := range map[string]string{
			"links/out": "outside", "links/root": "outside", "links/git": "outside", "../x": "outside",
			"links/loop": "loop", "dir": "folder", "links/folder": "folder", "sub": "folder",
		} {
			refused(t, errorOf(s.Lookup(path)), cause)
			refused(t, errorOf(s.Open(path)), cause)
		}
		for _, path := range []string{"missing", "links/dangling", "a.txt/below", "di"} {
			equal(t, kind+" lacks "+path, errors.Is(errorOf(s.Lookup(path)), fs.ErrNotExist), true)
		}
		for path, want := range map[string]bool{".": true, "dir/deep": true, "links/folder": true, "sub/dir": true, "a.txt": false, "di": false} {
			equal(t, kind+" folder "+path, must(s.IsDir(path)), want)
		}
		refused(t, errorOf(repo.ReadFile(s, "a.txt", 5)), "larger than the limit")
	}
}

func TestWorktreeSeesWhatGitIsToldToOverlook(t *testing.T) {
	g := seeded(t)
	w := open(t, g.Dir).Worktree()
	g.Git("update-index", "--assume-unchanged", "a.txt")
	g.Git("update-index", "--skip-worktree", "other/d.txt")
	g.Write("a.txt", "edited")
	g.Remove("other")
	g.Write(".git/info/exclude", "ignored")
	g.Write("ignored", "secret")
	files := must(w.Files(repo.Selection{Roots: []string{"a.txt", "ignored", "other"}}))
	equal(t, "paths", paths(files), "a.txt other/d.txt")
	equal(t, "edited", string(files[0].Blob), g.Git("hash-object", "a.txt"))
	equal(t, "skipped", string(must(repo.ReadFile(w, "other/d.txt", 99))), "other/d.txt\n")
	equal(t, "ignored", string(must(w.Lookup("ignored")).Blob), g.Git("hash-object", "ignored"))
}

func TestADirtySubmoduleHasAnIDOfItsContent(t *testing.T) {
	g := seeded(t)
	sub, w := addSubmodule(t, g), open(t, g.Dir).Worktree()
	idWith := func(content string) repo.ID {
		sub.Write("a.txt", content)
		return must(w.Files(repo.Selection{Roots: []string{"sub"}}))[0].Blob
	}
	one, two, original := idWith("one"), idWith("two"), idWith("a.txt\n")
	equal(t, "clean", string(original), sub.Git("rev-parse", "HEAD"))
	equal(t, "distinct", len(map[repo.ID]bool{one: true, two: true, original: true}), 3)
	equal(t, "repeatable", idWith("one"), one)
}

func TestAFolderListsAsGitWould(t *testing.T) {
	gittest.Isolate(t)
	g := gittest.At(t, t.TempDir())
	for name, content := range map[string]string{".gitignore": "*.log", "a": "a\r\n", "x.log": "", "dir/.gitignore": "!x.log", "dir/x.log": "x"} {
		g.Write(name, content)
	}
	files := must(repo.Folder(g.Dir).Files(everything))
	equal(t, "ignored file", must(repo.Folder(g.Dir).Lookup("x.log")).Path, "x.log")
	g.Git("init", "-q")
	equal(t, "listing", show(files), gitListing(g, g.Commit("all")))
}

func TestAPartialCloneFetchesAMissingBlob(t *testing.T) {
	g := seeded(t)
	first := repo.ID(g.Git("rev-parse", "HEAD"))
	g.Write("a.txt", "newer")
	g.Commit("second")
	g.Git("config", "uploadpack.allowFilter", "true")
	old := open(t, g.Clone("--filter=blob:none").Dir).At(first)
	hidingGit(true, func() { refused(t, errorOf(repo.ReadFile(old, "a.txt", 99)), "partial clone") })
	equal(t, "content", string(must(repo.ReadFile(old, "a.txt", 99))), "a.txt\n")
}

func TestDeltasAreReadAcrossARepack(t *testing.T) {
	for _, offsets := range []string{"true", "false"} {
		g := seeded(t)
		r := open(t, g.Dir)
		versions, text := map[string]string{}, strings.Repeat("a line that every version shares\n", 3000)
		for range 5 {
			text += "one more line\n"
			g.Write("long", text)
			versions[g.Commit("longer")] = text
			g.Git("-c", "repack.useDeltaBaseOffset="+offsets, "repack", "-qadf")
			for commit, want := range versions {
				equal(t, "content", string(must(repo.ReadFile(r.At(repo.ID(commit)), "long", int64(len(want))))) == want, true)
				refused(t, errorOf(repo.ReadFile(r.At(repo.ID(commit)), "long", int64(len(want)-1))), "larger")
			}
		}
		equal(t, "blob", string(must(r.Blob(repo.ID(g.Git("rev-parse", "HEAD:long"))))) == text, true)
	}
}

func TestOnlyAnAbsentFileReadsAsNil(t *testing.T) {
	g := seeded(t)
	g.Write("empty", "")
	g.Commit("empty")
	for kind, s := range snapshots(open(t, g.Dir)) {
		equal(t, kind+" absent", must(repo.ReadIfPresent(s, "missing", 9)) == nil, true)
		equal(t, kind+" empty", must(repo.ReadIfPresent(s, "empty", 9)) == nil, false)
		refused(t, errorOf(repo.ReadIfPresent(s, "dir", 9)), "folder")
	}
}

func TestLargeBlobsStreamInAndOut(t *testing.T) {
	const size = 32 << 20
	g := seeded(t)
	g.Write("large", strings.Repeat("sixteen letters\n", size/16))
	r := open(t, g.Dir)
	streams := func(what string, work func()) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		equal(t, what+" in little memory", after.TotalAlloc-before.TotalAlloc < size/4, true)
	}
	read := func() {
		file := must(r.At(must(r.Head())).Open("large"))
		defer file.Close()
		equal(t, "length", must(io.Copy(io.Discard, file)), size)
	}
	streams("committed", func() { must(commit(t, r, "large")) })
	streams("read loose", read)
	g.Git("gc", "-q")
	streams("read packed", read)
}

func TestADamagedObjectIsAnError(t *testing.T) {
	loose := func(g *gittest.Repo, rev string) string {
		id := g.Git("rev-parse", rev)
		return ".git/objects/" + id[:2] + "/" + id[2:]
	}
	halve := func(suffix string) func(*gittest.Repo) {
		return func(g *gittest.Repo) {
			g.Git("gc", "-q")
			path := must(filepath.Glob(g.Path(".git/objects/pack/*" + suffix)))[0]
			check(errors.Join(os.Chmod(path, 0o600), os.Truncate(path, must(os.Stat(path)).Size()/2)))
		}
	}
	swap := func(rev, other string) func(*gittest.Repo) {
		return func(g *gittest.Repo) { check(os.Rename(g.Path(loose(g, other)), g.Path(loose(g, rev)))) }
	}
	for _, damage := range []func(*gittest.Repo){
		halve(".pack"), halve(".idx"), swap("HEAD:dir/b.txt", "HEAD:a.txt"), swap("HEAD:dir", "HEAD:other"),
	} {
		g := seeded(t)
		head := repo.ID(g.Git("rev-parse", "HEAD"))
		damage(g)
		refused(t, errorOf(repo.ReadIfPresent(open(t, g.Dir).At(head), "dir/b.txt", 99)), "git object")
	}
}
