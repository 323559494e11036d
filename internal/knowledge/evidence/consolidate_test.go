package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func archiveIn(dir string) *Archive {
	return &Archive{top: must(disk.RealPath(dir)), folder: "evidence"}
}

func unitText(id, statement string) string {
	return fmt.Sprintf("---\nformat: 1\nid: %s\nkind: rule\ntitle: A rule\ntags: [a, b]\n---\n\n%s\n", id, statement)
}

func (a *Archive) put(t testing.TB, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(a.onDisk(name)), 0o777), os.WriteFile(a.onDisk(name), []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// seen is what readers get, by listing and by search.
func (a *Archive) seen() string {
	corpus, err := a.Corpus()
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, unit := range must(corpus.List(Filter{})) {
		lines = append(lines, fmt.Sprintf("%s=%s/%t", unit.ID, unit.Statement, unit.Support != nil))
	}
	for _, hit := range must(corpus.Search("new", Filter{}, 10)) {
		lines = append(lines, "hit "+hit.ID)
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

const (
	oldCorpus = "drafted=old/true, edited=old/false, removed=old/false"
	newCorpus = "added=new/false, drafted=new/false, edited=new/false, hit added, hit drafted, hit edited"
)

func withEveryKindOfEdit(t *testing.T) *Archive {
	a := archiveIn(t.TempDir())
	a.put(t, "../drafted.md", "old")
	a.put(t, "edited.md", unitText("edited", "old"))
	a.put(t, "removed.md", unitText("removed", "old"))
	must(a.Import([]string{a.onDisk("../drafted.md")}))
	must(a.Consolidate())
	a.put(t, "drafted.md", strings.Replace(string(must(os.ReadFile(a.onDisk("drafted.md")))), "\nold", "\nnew", 1))
	a.put(t, "edited.md", unitText("edited", "new"))
	a.put(t, "added.md", unitText("added", "new"))
	if err := os.Remove(a.onDisk("removed.md")); err != nil {
		t.Fatal(err)
	}
	return a
}

func atEachStep(hook func() error, task func()) {
	before := disk.BeforeStep
	defer func() { disk.BeforeStep = before }()
	disk.BeforeStep = func(string) error { return hook() }
	task()
}

func copyOf(t *testing.T, a *Archive) *Archive {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(a.top)); err != nil {
		t.Fatal(err)
	}
	return archiveIn(dir)
}

// A copy of the folder taken before a step is what a kill at that step leaves.
func TestAKillAtAnyStepLeavesTheOldCorpusOrTheNew(t *testing.T) {
	a := withEveryKindOfEdit(t)
	var killed []*Archive
	atEachStep(func() error { killed = append(killed, copyOf(t, a)); return nil }, func() { must(a.Consolidate()) })
	states := map[string]int{}
	for step, left := range killed {
		states[left.seen()]++
		must(left.Consolidate())
		if _, leftovers, _ := left.list(); left.seen() != newCorpus || leftovers != nil {
			t.Errorf("a rerun after step %d gives %s, and leaves %v", step, left.seen(), leftovers)
		}
	}
	if len(states) != 2 || states[oldCorpus] == 0 || states[newCorpus] == 0 {
		t.Errorf("readers saw %v", states)
	}
}

func TestAFailedStepSaysWhichCorpusIsActive(t *testing.T) {
	original := withEveryKindOfEdit(t)
	for failing := 1; ; failing++ {
		a, step := copyOf(t, original), 0
		var err error
		atEachStep(func() error {
			if step++; step == failing {
				return errors.New("disk full")
			}
			return nil
		}, func() { _, err = a.Consolidate() })
		if step < failing {
			return
		}
		says := map[string]string{oldCorpus: "nothing was activated", newCorpus: "partly done: the new units are active"}[a.seen()]
		if err == nil || says == "" || !strings.Contains(err.Error(), says) {
			t.Errorf("step %d: %v, and readers see %s", failing, err, a.seen())
		}
	}
}

func TestADamagedSnapshotIsNeverRead(t *testing.T) {
	a := withEveryKindOfEdit(t)
	m := must(a.readManifest())
	part := m.partFiles()[partOf("edited")]
	whole := string(must(os.ReadFile(a.onDisk(part))))
	units, _ := a.readSnapshot(m)
	a.put(t, part, strings.Replace(whole, "old", "odd", 1))
	if seen := a.seen(); !strings.Contains(seen, "unavailable") {
		t.Errorf("with flipped bytes readers see %s", seen)
	}
	units[1].Unit.Statement, units[1].part = "other", ""
	if err := a.writeSnapshot(m, units); err != nil || !strings.Contains(a.seen(), "unavailable") {
		t.Errorf("with another text readers see %s (%v)", a.seen(), err)
	}
	if must(a.Consolidate()); a.seen() != newCorpus {
		t.Errorf("after consolidating readers see %s", a.seen())
	}
}

func TestUnconsolidated(t *testing.T) {
	git := gittest.New(t)
	repository := must(repo.Open(git.Path(".")))
	defer repository.Close()
	a := archiveIn(repository.Top())
	staged := func(want string, add ...string) {
		t.Helper()
		git.Git(append([]string{"add"}, add...)...)
		var got []string
		for _, change := range must(Unconsolidated(repository.Index(), strings.Fields(git.Git("diff", "--cached", "--name-only")))) {
			got = append(got, string(change.Kind)+" "+change.File)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	git.Write("audit/evidence/manifest.json", `{"files": []}`)
	git.Write("audit/evidence/Q1 notes.md", "not ours")
	staged("", "audit")
	a.put(t, "a.md", unitText("a", "one"))
	staged("added evidence/a.md", "evidence")
	must(a.Consolidate())
	staged("", "evidence")
	git.Commit("Add a rule")

	a.put(t, "a.md", unitText("a", "two"))
	must(a.Consolidate())
	staged("edited evidence/a.md", "evidence/manifest.json")
	staged("", "evidence")
	git.Remove("evidence/a.md")
	a.put(t, "B.md", unitText("b", "three"))
	staged("deleted evidence/a.md, added evidence/B.md", "evidence")

	if changes, err := Unconsolidated(nil, []string{"src/evidence.go", "my-evidence/a.md"}); changes != nil || err != nil {
		t.Errorf("other paths give %v, %v", changes, err)
	}
}
