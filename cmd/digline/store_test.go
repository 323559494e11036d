package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/register"
)

func init() {
	scriptPrograms["faulty-digline"] = faultyDigline
	scriptCommands["serve-file"] = serveFile
}

// serve-file FILE answers every request at $URL with the file.
func serveFile(ts *testscript.TestScript, _ bool, args []string) {
	answer := ts.ReadFile(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
}

const faultMark = "fault injected"

// faulty-digline fail|crash N ARGS… is digline whose Nth write, sync, rename or removal fails or ends the process.
func faultyDigline() {
	crash := os.Args[1] == "crash"
	faulty, _ := strconv.ParseInt(os.Args[2], 10, 64)
	os.Args = slices.Delete(os.Args, 1, 3)
	var steps atomic.Int64
	disk.BeforeStep = func(string) error {
		if steps.Add(1) != faulty {
			return nil
		}
		fmt.Fprintln(os.Stderr, faultMark)
		if crash {
			os.Exit(137)
		}
		return syscall.EIO
	}
	main()
}

// workshop is a folder with a suite, outside git.
type workshop struct {
	t   *testing.T
	dir string
}

var workshopLayout = gitstore.Layout{Root: ".", Tenant: "default", Suite: "support"}

func newWorkshop(t *testing.T) workshop {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"answer": "hello"}`) }))
	t.Cleanup(server.Close)
	w := workshop{t, t.TempDir()}
	w.must(os.WriteFile(filepath.Join(w.dir, "cases.jsonl"), []byte(`{"id": "greeting"}`), 0o666))
	w.must(os.WriteFile(filepath.Join(w.dir, "suite.toml"), fmt.Appendf(nil, `
suite = {name = "support", cases = "cases.jsonl"}
target = {type = "http", url = %q, output_path = "answer", body = {id = "case.id"}}
assertions = [{type = "contains", needle = "hello"}]`, server.URL), 0o666))
	return w
}

func (w workshop) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w workshop) digline(args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(startDigline(w.t, w.dir, args...).ends(w.t, 0).stdout.String())
}

// copyTo gives a copy of the workshop in an empty folder.
func (w workshop) copyTo(t *testing.T, dir string) workshop {
	copied := workshop{t, dir}
	copied.must(os.CopyFS(dir, os.DirFS(w.dir)))
	return copied
}

// holdings is what a store holds once it is opened.
type holdings struct {
	Baseline                                        string
	Runs, OldSchema, Promotions, Reviews, Deletions int
}

func (w workshop) holdings() (held holdings) {
	w.t.Helper()
	store, err := gitstore.Open(w.dir, workshopLayout)
	w.must(err)
	listing, err := store.List()
	w.must(err)
	baseline, err := store.ReadBaseline()
	w.must(err)
	book, err := register.Read(store, store.Register())
	w.must(err)
	deletions, err := ledger.Deletions(store.Layout).Read(store)
	w.must(err)
	tally, err := store.Migrate(true, func(gitstore.Migration) error { return nil })
	w.must(err)
	if len(listing.Strays) > 0 || book.Torn != nil {
		w.t.Fatalf("damage: %+v, %v", listing.Strays, book.Torn)
	}
	held = holdings{Runs: len(listing.Runs), OldSchema: tally.Migrated, Deletions: len(deletions)}
	if baseline != nil {
		held.Baseline = baseline.Key()
	}
	for _, line := range book.Entries {
		if line.Transition != nil {
			held.Promotions++
		} else {
			held.Reviews++
		}
	}
	return held
}

// eachWriter gives every command that writes, with a store for it to work on.
func eachWriter(t *testing.T, test func(t *testing.T, trial trial)) {
	w := newWorkshop(t)
	w.digline("run")
	w.digline("promote")
	key := w.digline("run")
	file := filepath.Join(w.dir, workshopLayout.Run(key))
	data, err := os.ReadFile(file)
	w.must(err)
	original := bytes.Replace(data, []byte(`"schema_version": 25`), []byte(`"schema_version": 24`), 1)
	w.must(os.WriteFile(file, original, 0o666))
	for _, args := range [][]string{{"run"}, {"promote"}, {"register", "--disposition", "unsure"}, {"migrate"}, {"delete", "--run", key}} {
		t.Run(args[0], func(t *testing.T) {
			done := w.copyTo(t, t.TempDir())
			before := done.holdings()
			done.digline(args...)
			if done.holdings() == before {
				t.Fatal("the command changes nothing")
			}
			test(t, trial{template: w, args: args, before: before, after: done.holdings(), original: original})
		})
	}
}

// trial is one command with the two states that it may leave.
type trial struct {
	template      workshop
	args          []string
	before, after holdings
	original      []byte
}

// attempt runs the command through a wrapper, calls mend, and requires the old state or the new.
func (c trial) attempt(w workshop, mend func(), wrapper ...string) (succeeded bool, output string) {
	w.t.Helper()
	command := exec.Command(wrapper[0], slices.Concat(wrapper[1:], c.args)...)
	command.Dir = w.dir
	printed, err := command.CombinedOutput()
	mend()
	held := w.holdings()
	if code := command.ProcessState.ExitCode(); !slices.Contains([]int{0, exitFault, 137}, code) || held != c.after && (held != c.before || err == nil) {
		w.t.Fatalf("%v: %v leaves %+v, between %+v and %+v\n%s", wrapper, err, held, c.before, c.after, printed)
	}
	if c.args[0] == "migrate" && held == c.after {
		kept, _ := filepath.Glob(filepath.Join(w.dir, workshopLayout.Originals(), "*.json"))
		if data, _ := os.ReadFile(strings.Join(kept, "")); !bytes.Equal(data, c.original) {
			w.t.Fatalf("%v: the original is lost", wrapper)
		}
	}
	return err == nil, string(printed)
}

func TestAFaultAtAnyStepLeavesTheOldStateOrTheNew(t *testing.T) {
	eachWriter(t, func(t *testing.T, c trial) {
		t.Parallel()
		for _, fault := range []string{"fail", "crash"} {
			step := 1
			for ; ; step++ {
				_, output := c.attempt(c.template.copyTo(t, t.TempDir()), func() {}, "faulty-digline", fault, strconv.Itoa(step))
				if !strings.Contains(output, faultMark) {
					break
				}
			}
			if step <= 4 {
				t.Errorf("%s: only %d steps were reached", fault, step-1)
			}
		}
	})
}

func TestAWriteCutShortLeavesTheOldStateOrTheNew(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	eachWriter(t, func(t *testing.T, c trial) {
		t.Parallel()
		for blocks := range 16 {
			limit := fmt.Sprintf(`ulimit -f %d; exec digline "$@"`, blocks)
			if succeeded, output := c.attempt(c.template.copyTo(t, t.TempDir()), func() {}, "sh", "-c", limit, "sh"); succeeded && blocks > 0 {
				return
			} else if !strings.Contains(output, "too large") {
				t.Fatalf("with %d blocks: %s", blocks, output)
			}
		}
		t.Error("it never succeeded")
	})
}

func TestAFullDiskLeavesTheOldStateOrTheNew(t *testing.T) {
	small := t.TempDir()
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", small).CombinedOutput(); err != nil {
		t.Skipf("no tmpfs can be mounted here: %s", output)
	}
	t.Cleanup(func() { _ = exec.Command("umount", small).Run() })
	eachWriter(t, func(t *testing.T, c trial) {
		filler, dir := filepath.Join(small, "filler"), filepath.Join(small, "work")
		for pages := range 16 {
			c.template.must(os.RemoveAll(dir))
			w := c.template.copyTo(t, dir)
			_ = os.WriteFile(filler, make([]byte, 2<<20), 0o666) // as much as fits
			full, err := os.Stat(filler)
			w.must(err)
			w.must(os.Truncate(filler, full.Size()-int64(pages*os.Getpagesize())))
			if succeeded, output := c.attempt(w, func() { w.must(os.Remove(filler)) }, "digline"); succeeded && pages > 0 {
				return
			} else if !strings.Contains(output, "no space left") {
				t.Fatalf("with %d pages free: %s", pages, output)
			}
		}
		t.Error("it never succeeded")
	})
}

func TestTwentyProcessesLoseNoLineAndNoRun(t *testing.T) {
	w := newWorkshop(t)
	first := w.digline("run")
	w.digline("promote")
	reviewed := w.digline("run")
	var commands [][]string
	for range 5 {
		commands = append(commands, []string{"run"}, []string{"promote", "--run", w.digline("run"), "--replacing", first},
			[]string{"register", "--run", reviewed, "--disposition", "unsure"}, []string{"delete", "--run", w.digline("run")})
	}
	var processes []*diglineProcess
	for _, args := range commands {
		processes = append(processes, startDigline(t, w.dir, args...))
	}
	var promoted []string
	for _, p := range processes {
		switch {
		case p.Args[1] != "promote":
			p.ends(t, 0)
		case p.Wait() == nil:
			promoted = append(promoted, p.Args[3])
		case !strings.Contains(p.stderr.String(), "the baseline in force is"):
			t.Errorf("%v: %s", p.Args, &p.stderr)
		}
	}
	// All five promotions replace one baseline, so exactly one may win.
	want := holdings{Baseline: strings.Join(promoted, " and "), Runs: 2 + 5 + 5, Promotions: 2, Reviews: 5, Deletions: 5}
	if got := w.holdings(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
