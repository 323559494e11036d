package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/digline/digline-go/internal/testkit/gittest"
)

const nobody = 65534

// unprivileged runs digline as someone whom permissions bind, which root is not.
func unprivileged(t *testing.T, dir string, args ...string) (code int, printed string) {
	t.Helper()
	// The test program lies in a folder that only its builder may enter.
	command := &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{"digline"}, args...), Dir: dir}
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	if os.Getuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Skipf("no unprivileged process can be started here: %v", err)
	}
	return command.ProcessState.ExitCode(), string(output)
}

// handOver gives a temporary folder to the user that unprivileged runs as.
func handOver(w workshop) {
	if os.Getuid() != 0 {
		return
	}
	for above := filepath.Dir(filepath.Dir(w.dir)); above != "/"; above = filepath.Dir(above) {
		if info, err := os.Stat(above); err != nil || info.Mode()&0o001 == 0 {
			w.t.Skipf("only root may enter %s", above)
		}
	}
	w.must(filepath.WalkDir(filepath.Dir(w.dir), func(file string, _ fs.DirEntry, _ error) error { return os.Lchown(file, nobody, nobody) }))
}

func TestWhatCannotBeReadIsAnErrorNeverEmpty(t *testing.T) {
	r := gittest.New(t)
	r.Write("suite.toml", `suite = {name = "support", cases = "cases.jsonl", watch = ["app"], record_responses = true}
target = {type = "command", command = ["echo", "hello"]}
assertions = [{type = "contains", needle = "hello"}]
`)
	r.Write("cases.jsonl", `{"id": "a"}`)
	r.Write("app/inner/rules.txt", "Greet.")
	r.Write("docs/adr/0001-greet.md", "# 1. Greet\n\n## Status\n\nAccepted\n")
	w := workshop{t, r.Dir}
	w.digline("evidence", "new", "refunds")
	w.digline("evidence", "consolidate")
	r.Commit("Add a suite")
	w.digline("run")
	w.digline("promote")
	w.digline("delete", "--run", w.digline("run"))
	r.Commit("Approve a baseline")
	key := w.digline("run")
	handOver(w)

	const store = ".digline/default/"
	judging := "compare, explain, promote, register --disposition unsure, "
	listing := judging + "list, log, check, rejudge, migrate, delete --older-than 1h"
	for _, test := range []struct {
		file, refusing string
		inDoctor       bool
	}{
		{".digline", listing + ", validate", true},
		{store + "runs", listing + ", run", true},
		{store + "runs/support", listing + ", run", true},
		{store + "runs/support/.pending", "run, delete --run " + key, true},
		{workshopLayout.Run(key), judging + "migrate", true},
		{store + "baselines", judging + "list, check, run, migrate, delete --run " + key, true},
		{store + "register", "promote, register --disposition unsure", true},
		{store + "ledger", "list, delete --run " + key, true},
		{"evidence", "evidence list, evidence search refund, evidence consolidate, evidence status, evidence status --json", true},
		{"evidence/manifest.json", "evidence list, evidence consolidate, evidence status", false},
		{"evidence/refunds.md", "evidence consolidate, evidence status", false},
		{"docs/adr", "decisions lint, decisions queue", true},
		{"app", judging + "validate, run, check", true},
		{"app/inner", judging + "validate, run, check", true},
		{"app/inner/rules.txt", judging + "validate, run, check", false},
	} {
		t.Run(test.file, func(t *testing.T) {
			file := filepath.Join(w.dir, test.file)
			before, err := os.Stat(file)
			w.must(err)
			if code, printed := unprivileged(t, w.dir, "compare"); code != 0 {
				t.Fatalf("with all readable, compare exits %d:\n%s", code, printed)
			}
			w.must(os.Chmod(file, 0))
			defer func() { w.must(os.Chmod(file, before.Mode())) }()
			expect := func(want int, command, more string) {
				code, printed := unprivileged(t, w.dir, strings.Fields(command)...)
				if code != want || !strings.Contains(printed, "permission denied") || !strings.Contains(printed, more) {
					t.Errorf("%s exits %d, want %d:\n%s", command, code, want, printed)
				}
			}
			for command := range strings.SplitSeq(test.refusing, ", ") {
				expect(exitRefused, command, "")
			}
			if test.inDoctor {
				expect(2, "doctor", "chmod")
			}
		})
	}
	if _, printed := unprivileged(t, w.dir, "list"); !strings.Contains(printed, key) {
		t.Errorf("a refused command removed the run:\n%s", printed)
	}
}
