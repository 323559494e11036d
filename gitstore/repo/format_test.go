package repo

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/testkit/gittest"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestAnIndexSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		idx := &index{version: rapid.Uint32Range(extendedVersion, prefixedVersion).Draw(t, "version"), entries: []indexEntry{}}
		paths := rapid.SliceOfDistinct(rapid.StringMatching(`[ab/]{1,20}`), rapid.ID).Draw(t, "paths")
		slices.Sort(paths)
		for _, path := range append(paths, strings.Repeat("c", 4096), "d") {
			stat := fileStat{mode: ModeRegular, size: rapid.Uint32().Draw(t, "size")}
			flags := rapid.Uint32().Draw(t, "flags") & (intentToAdd | skipWorktree)
			idx.entries = append(idx.entries, indexEntry{path, sha1Kind.sum(1, []byte(path)), stat, flags})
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
	return decodeIndex(file.Bytes(), sha1Kind)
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
		byGit := len(r.objects.packs) == 0
		err = errors.Join(errResolve, errRead, r.Close())
		if err != nil || string(got) != want || byGit != installed {
			t.Errorf("git installed: %t; read by git: %t; got %q, %v", installed, byGit, got, err)
		}
	}
}

func FuzzIndex(f *testing.F) {
	g := sampleRepository(f)
	f.Add([]byte(g.Read(".git/index")))
	g.Git("update-index", "--index-version=4", "--skip-worktree", "a")
	f.Add([]byte(g.Read(".git/index")))
	f.Fuzz(func(t *testing.T, data []byte) {
		idx, err := decodeIndex(data, sha1Kind)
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
	f.Add(data)
	f.Add(data[:len(data)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		name := filepath.Join(t.TempDir(), "pack.")
		if err := errors.Join(os.WriteFile(name+"idx", index, 0o600), os.WriteFile(name+"pack", data, 0o600)); err != nil {
			t.Fatal(err)
		}
		p, err := openPack(name + "idx")
		if err != nil {
			t.Fatal(err)
		}
		defer p.file.Close()
		ids, _ := p.withPrefix("")
		for _, id := range ids {
			offset := p.find(id)
			found, err := p.read(offset, 0)
			if opened, _ := p.open(offset); err == nil && opened.size != int64(len(found.data)) {
				t.Fatalf("size %d for %d bytes", opened.size, len(found.data))
			}
		}
	})
}

func FuzzSHA256Objects(f *testing.F) {
	g := sampleRepository(f, "--object-format=sha256")
	f.Add(g.Git("cat-file", "commit", "HEAD"))
	f.Add(g.Git("cat-file", "tree", "HEAD^{tree}"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := decodeCommit([]byte(text), sha256Kind)
		if err == nil && !strings.HasSuffix(text, c.Message) {
			t.Fatalf("message %q", c.Message)
		}
		entries, _ := scanTree(nil, []byte(text), sha256Kind)
		for _, e := range entries {
			if !strings.Contains(text, e.name+"\x00"+string(e.id)) {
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
