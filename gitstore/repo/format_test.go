package repo

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/testkit/gittest"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestAnIndexSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		idx := &index{version: rapid.Uint32Range(extendedVersion, prefixedVersion).Draw(t, "version"), entries: []indexEntry{}}
		paths := rapid.SliceOfDistinct(rapid.StringMatching(`[ab/]{1,20}`), rapid.ID).Draw(t, "paths")
		slices.Sort(paths)
		for _, path := range append(paths, strings.Repeat("c", nameLengthBits+1), "d") {
			stat := fileStat{mode: ModeRegular, size: rapid.Uint32().Draw(t, "size")}
			idx.entries = append(idx.entries, indexEntry{path, sha1Kind.sum(1, []byte(path)), stat, rapid.Uint32().Draw(t, "flags") & keptFlags})
		}
		if got, err := decodeIndex(idx.encode(sha1Kind), sha1Kind); err != nil || !reflect.DeepEqual(got, idx) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func sampleRepository(f *testing.F) *gittest.Repo {
	g := gittest.New(f)
	for _, name := range []string{"a", "dir/b", "dir/c"} {
		g.Write(name, strings.Repeat("shared text\n", 50)+name)
	}
	g.Commit("first")
	return g
}

func FuzzIndex(f *testing.F) {
	g := sampleRepository(f)
	f.Add([]byte(g.Read(".git/index")))
	g.Git("update-index", "--index-version=4", "--skip-worktree", "a")
	f.Add([]byte(g.Read(".git/index")))
	f.Fuzz(func(t *testing.T, data []byte) {
		idx, err := decodeIndex(data, sha1Kind)
		if err != nil || idx.foreign {
			return
		}
		again, err := decodeIndex(idx.encode(sha1Kind), sha1Kind)
		if err != nil || !slices.Equal(again.entries, idx.entries) {
			t.Fatalf("rewritten as %v, %v", again, err)
		}
	})
}

func FuzzPack(f *testing.F) {
	g := sampleRepository(f)
	g.Git("repack", "-qd")
	packs, _ := filepath.Glob(g.Path(".git/objects/pack/*.pack"))
	data, _ := os.ReadFile(packs[0])
	index, _ := os.ReadFile(strings.TrimSuffix(packs[0], "pack") + "idx")
	f.Add(index, data)
	f.Add(index, data[:len(data)/2])
	f.Fuzz(func(t *testing.T, index, data []byte) {
		p := &pack{index: index, data: data}
		if !p.readCount() {
			return
		}
		for i := range p.count {
			offset, _ := p.find(oid(p.name(i)))
			found, err := p.read(offset, whole, newCache[packPosition, object]())
			if sized, _ := p.sizeAt(offset, newCache[packPosition, object]()); err == nil && sized.size != int64(len(found.data)) {
				t.Fatalf("size %d for %d bytes", sized.size, len(found.data))
			}
		}
	})
}

func FuzzObjects(f *testing.F) {
	g := sampleRepository(f)
	f.Add(g.Git("cat-file", "commit", "HEAD"))
	f.Add(g.Git("cat-file", "tree", "HEAD^{tree}"))
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseCommit("", text, sha1Kind); err == nil && !strings.HasSuffix(text, c.export().Message) {
			t.Fatalf("message %q", c.message)
		}
		if e, rest, err := cutTreeEntry(text, sha1Kind); err == nil && !strings.HasSuffix(text, " "+e.name+"\x00"+string(e.id)+rest) {
			t.Fatalf("entry %v", e)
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
	f.Add("[a]\n\tb = 1 # note\n[c \"d\"]\ne\n", "value")
	f.Add("'a.b'='c'\\''d' 'e.f'=", " \"x\" ")
	f.Fuzz(func(t *testing.T, text, value string) {
		config{}.parseParameters(text)
		edited, ok := withSetting(text, "a.b", "\tb = "+quoteConfig(value)+"\n")
		if c := (config{}); ok && c.parse(edited) && !strings.Contains(value, "\r") && c.text("a.b") != value {
			t.Fatalf("%q reads as %q", edited, c.text("a.b"))
		}
	})
}
