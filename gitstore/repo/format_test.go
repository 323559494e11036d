package repo

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/testkit/gittest"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestAnIndexSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		idx := &index{version: rapid.Uint32Range(extendedVersion, 4).Draw(t, "version"), entries: []indexEntry{}}
		paths := rapid.SliceOfDistinct(rapid.StringMatching(`[ab/]{1,20}`), rapid.ID).Draw(t, "paths")
		slices.Sort(paths)
		for _, path := range append(paths, strings.Repeat("c", 4096), "d") {
			stat := fileStat{mode: ModeRegular, size: rapid.Uint32().Draw(t, "size")}
			flags := rapid.Uint32().Draw(t, "flags") & (intentToAdd | skipWorktree)
			idx.entries = append(idx.entries, indexEntry{path, idOf(plumbing.ComputeHash(plumbing.BlobObject, []byte(path))), stat, flags})
		}
		if got, err := rewritten(idx); err != nil || !reflect.DeepEqual(got, idx) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func rewritten(idx *index) (*index, error) {
	var file bytes.Buffer
	if err := idx.encode(&file); err != nil {
		return nil, err
	}
	return decodeIndex(file.Bytes())
}

func sampleRepository(t testing.TB, options ...string) *gittest.Repo {
	g := gittest.New(t, options...)
	for _, name := range []string{"a", "dir/b", "dir/c"} {
		g.Write(name, strings.Repeat("shared text\n", 50)+name)
	}
	g.Commit("first")
	return g
}

func TestGitReadsALargePackWhereItIsInstalled(t *testing.T) {
	defer func(limit int64) { largePackIndex = limit }(largePackIndex)
	largePackIndex = 0
	g := sampleRepository(t)
	g.Git("gc", "-q")
	head, want := g.Git("rev-parse", "HEAD"), g.Read("dir/b")
	for _, installed := range []bool{true, false} {
		if !installed {
			t.Setenv("PATH", "")
		}
		r, err := Open(g.Dir)
		if err != nil {
			t.Fatal(err)
		}
		id, errResolve := r.Resolve(head[:7])
		got, errRead := ReadFile(r.At(id), "dir/b", 1000)
		byGit := r.objects.git != nil
		err = errors.Join(errResolve, errRead, r.Close())
		if err != nil || string(got) != want || byGit != installed {
			t.Errorf("git installed: %t; read by git: %t; got %q, %v", installed, byGit, got, err)
		}
	}
}

func TestALargeIndexGivesTheSameStampWithGitAndWithout(t *testing.T) {
	defer func(limit uint32) { largeIndex = limit }(largeIndex)
	largeIndex = 0
	g := sampleRepository(t)
	head, original := g.Git("rev-parse", "HEAD"), g.Read("a")
	r, err := Open(g.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for _, path := range []string{os.Getenv("PATH"), ""} {
		t.Setenv("PATH", path)
		for content, want := range map[string]string{original: head, "edited": head + "-dirty"} {
			g.Write("a", content)
			if got, err := r.Stamp(); got != want || err != nil {
				t.Errorf("PATH %q: got %s, %v, want %s", path, got, err, want)
			}
		}
	}
}

func FuzzIndex(f *testing.F) {
	g := sampleRepository(f)
	f.Add([]byte(g.Read(".git/index")))
	g.Git("update-index", "--index-version=4", "--skip-worktree", "a")
	f.Add([]byte(g.Read(".git/index")))
	f.Fuzz(func(t *testing.T, data []byte) {
		idx, err := decodeIndex(data)
		if err != nil || idx.foreign || idx.hasFlag(stageBits|assumeUnchanged) { // those are git's to write
			return
		}
		again, err := rewritten(idx)
		if err != nil || !slices.Equal(again.entries, idx.entries) {
			t.Fatalf("rewritten as %v, %v", again, err)
		}
	})
}

func FuzzPack(f *testing.F) {
	g := sampleRepository(f)
	g.Git("repack", "-qd")
	indexes, _ := filepath.Glob(g.Path(".git/objects/pack/*.idx"))
	data, _ := os.ReadFile(strings.TrimSuffix(indexes[0], "idx") + "pack")
	index, _ := os.ReadFile(indexes[0])
	ids := strings.Fields(g.Git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
	f.Add(data)
	f.Add(data[:len(data)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := gittest.At(t, t.TempDir())
		name := "pack/" + strings.TrimSuffix(filepath.Base(indexes[0]), "idx")
		dir.Write(name+"idx", string(index))
		dir.Write(name+"pack", string(data))
		folder := openObjectFolder(dir.Dir)
		defer folder.whole.Close()
		for _, id := range ids {
			found, err := folder.find(ID(id), plumbing.AnyObject)
			if err == nil && found.Size() != int64(len(textOf(found))) {
				t.Fatalf("size %d for %d bytes", found.Size(), len(textOf(found)))
			}
		}
	})
}

func FuzzSHA256Objects(f *testing.F) {
	g := sampleRepository(f, "--object-format=sha256")
	f.Add(g.Git("cat-file", "commit", "HEAD"))
	f.Add(g.Git("cat-file", "tree", "HEAD^{tree}"))
	f.Fuzz(func(t *testing.T, text string) {
		found := &plumbing.MemoryObject{}
		fmt.Fprint(found, text)
		c, err := decodeCommit(found, sha256Kind)
		if err == nil && !strings.HasSuffix(text, c.Message) {
			t.Fatalf("message %q", c.Message)
		}
		entries, _ := decodeSHA256Tree(text)
		for _, e := range entries {
			if id, _ := hex.DecodeString(string(e.id)); !strings.Contains(text, "\x00"+string(id)) ||
				!strings.Contains(text, e.bareName()) {
				t.Fatalf("entry %v", e)
			}
		}
	})
}

func FuzzPatterns(f *testing.F) {
	f.Add("**/a*[[:alpha:]!-]\\ \n!b/", "x/ab-")
	f.Add(strings.Repeat("*a", 40)+"b", strings.Repeat("a", 200))
	f.Add(strings.Repeat("**/", 40)+"b", strings.Repeat("a/", 100))
	f.Fuzz(func(t *testing.T, text, path string) {
		rules := ignoreRules{}.with(text, "")
		if rules.ignores(path, false, true) && rules.with("!*", "").ignores(path, false, true) {
			t.Fatal("the last rule did not win")
		}
		a := attributes{macros: map[string][]string{}}
		for _, rule := range a.parse(text, "") {
			a.fill(map[string]string{}, rule.settings)
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("[a]\n\tb = 1\n[c \"d\"]\n\te = f\n", " \"x\" ")
	f.Add("[a]\n\tb = 1 # note\n[c \"d\"]\ne\n", "value")
	f.Fuzz(func(t *testing.T, text, value string) {
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		done, _ := editConfigFile(path, func(c *gitconfig.Config) { c.SetOption("a", "", "b", value) })
		edited, _ := os.ReadFile(path)
		if !done && string(edited) != text {
			t.Fatalf("declined, but changed to %q", edited)
		}
		c := config{}
		if done && c.parse(string(edited)) && !strings.Contains(value, "\r") && c.text("a.b") != value {
			t.Fatalf("%q reads as %q", edited, c.text("a.b"))
		}
	})
}
