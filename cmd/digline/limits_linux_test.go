package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// cappedSuite is a folder in which digline runs under RLIMIT_DATA.
type cappedSuite struct {
	workshop
	// capMiB is the memory that it may take, the runtime's own included. Linux
	// refuses the first mapping after the one that passed it.
	capMiB int64
}

const (
	capMiB = 160
	// unheldCases is more cases than the cap can hold.
	unheldCases = 62_501

	catTarget = `{type = "command", command = ["cat"]}`
	caseRow   = `{"id":"%d","vars":{"q":{"a":{"a":0}}},"metadata":{"m":{"a":0}}}`
	anyAnswer = `{type = "not_contains", needle = "absent"}`
)

func newCappedSuite(t *testing.T, target, checks string) cappedSuite {
	t.Parallel()
	s := cappedSuite{workshop{t, t.TempDir()}, capMiB}
	s.write("cases.jsonl", `{"id": "a"}`)
	s.write("prompt.txt", "Say something.")
	s.configure(`cases = "cases.jsonl"`, target, checks)
	return s
}

func (s cappedSuite) configure(settings, target, checks string) {
	s.write("suite.toml", fmt.Sprintf("suite = {name = \"support\", watch = [], %s}\ntarget = %s\nassertions = [%s]\n", settings, target, checks))
}

func (s cappedSuite) write(file, text string) {
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, file)), 0o777))
	s.must(os.WriteFile(filepath.Join(s.dir, file), []byte(text), 0o666))
}

func (s cappedSuite) read(file string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, file))
	s.must(err)
	return string(data)
}

// says runs digline, which must end with the code and print the text.
func (s cappedSuite) says(code int, text string, args ...string) {
	s.t.Helper()
	// Only against a hang: each takes a few seconds at most.
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Minute)
	defer cancel()
	// With cgo each thread has a stack of the size that -s gives, which counts as data.
	command := exec.CommandContext(ctx, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -s 512 && ulimit -d %d && exec digline "$@"`, s.capMiB<<10), "sh"}, args...)...)
	command.Dir = s.dir
	// The runtime's own memory grows with the number of processors. A fixed pace, and
	// collections that stop the program, keep the heap from depending on the machine's load.
	// Pages that are not given back at once save time.
	command.Env = []string{
		"GOMAXPROCS=2", "GOGC=100", "GODEBUG=gcstoptheworld=2,madvdontneed=0",
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "AWS_EC2_METADATA_DISABLED=true",
		"OPENAI_API_KEY=dummy-key", "ANTHROPIC_API_KEY=dummy-key", "AWS_ACCESS_KEY_ID=dummy-key", "AWS_SECRET_ACCESS_KEY=dummy-key", "AWS_REGION=us-east-1",
	}
	printed, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code || !strings.Contains(string(printed), text) {
		s.t.Errorf("%v exits %d, want %d and %q:\n%.600s", args, got, code, text, printed)
	}
}

// errors runs the suite, whose one case must be left unjudged for the cause.
func (s cappedSuite) errors(cause string) {
	s.t.Helper()
	s.says(2, cause, "check")
}

func (s cappedSuite) grow(file string, size int64) {
	if _, err := os.Stat(filepath.Join(s.dir, file)); err != nil {
		s.write(file, "")
	}
	s.must(os.Truncate(filepath.Join(s.dir, file), size))
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLimitsAreTestedUnderACapThatHolds(t *testing.T) {
	s := newCappedSuite(t, catTarget, anyAnswer)
	s.says(0, "1 case", "validate")
	s.write("cases.jsonl", numbered(caseRow+"\n", unheldCases))
	s.says(2, "goroutine", "validate") // the runtime's own end
}

func TestLimitOfVerdicts(t *testing.T) {
	const cases, enough = unheldCases, suite.MaxVerdicts / (unheldCases - 1)
	const contains = `{type = "contains", name = "c%d", needle = "%[1]d"},`
	allButOne, all := numbered(contains, enough-1), numbered(contains, enough)
	for _, test := range []struct{ name, file, head, row, end, settings, checks string }{
		{name: "jsonl", file: "c.jsonl", row: caseRow + "\n", checks: all},
		{name: "json", file: "c.json", head: "[", row: caseRow + ",", end: `{"id":"z"}]`, checks: all},
		{name: "csv", file: "c.csv", head: "id,q\n", row: "%d,a\n", checks: all},
		{name: "yaml", file: "c.yaml", row: "- id: c%d\n  vars: {q: a}\n", checks: all},
		{name: "own checks", file: "c.jsonl", row: strings.TrimSuffix(caseRow, "}") + `,"assertions":[{"type":"is_json"}]}` + "\n", checks: allButOne},
		{name: "samples", file: "c.jsonl", row: caseRow + "\n", settings: fmt.Sprintf(`, samples = %d, min_agreement = 1`, enough), checks: anyAnswer},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newCappedSuite(t, catTarget, anyAnswer)
			s.write(test.file, test.head+numbered(test.row, cases)+test.end)
			s.configure(fmt.Sprintf("cases = %q%s", test.file, test.settings), catTarget, test.checks)
			s.says(exitRefused, "more than 2000000", "run")
		})
	}
	t.Run("several files", func(t *testing.T) {
		s := newCappedSuite(t, catTarget, anyAnswer)
		s.write("c.jsonl", numbered(caseRow+"\n", cases-1))
		s.configure(`cases = ["c.jsonl", "cases.jsonl"]`, catTarget, all)
		s.says(exitRefused, "more than 2000000 verdicts", "run")
	})
}

func TestLimitOfADocument(t *testing.T) {
	const stored, read = "1 GiB", "larger than the limit of 1073741824 bytes"
	for _, test := range []struct{ file, cause, command string }{
		{"suite.toml", read, "validate"},
		{"cases.jsonl", read, "validate"},
		{"prompt.txt", read, "validate"},
		{"shard.json", stored, "merge shard.json"},
		{"export.jsonl", stored, "import export.jsonl"},
		{workshopLayout.Baseline(), stored, "compare"},
		{workshopLayout.Run("a"), stored, "explain --run a"},
		{workshopLayout.Ledger("deletions"), stored, "promote"},
		{workshopLayout.Register(), stored, "promote"},
	} {
		t.Run(test.file, func(t *testing.T) {
			s := newCappedSuite(t, catTarget, anyAnswer)
			s.configure(`cases = "cases.jsonl", artifacts = ["prompt.txt"]`, catTarget, anyAnswer)
			s.must(exec.Command("git", "init", "-q", s.dir).Run())
			s.digline("run")
			s.grow(test.file, record.MaxDocumentBytes+1)
			s.says(exitRefused, test.cause, strings.Fields(test.command)...)
		})
	}
}

func TestLimitOfAJournalWithoutALineEnd(t *testing.T) {
	s := newCappedSuite(t, catTarget, anyAnswer)
	s.grow(workshopLayout.Runs()+"/.pending/a.1.jsonl", capMiB<<20)
	s.says(0, "1 passed", "run")
}

func TestLimitOfTheSuiteFile(t *testing.T) {
	s := newCappedSuite(t, catTarget, anyAnswer)
	s.write("suite.toml", strings.Repeat("a.", 2_000_000)+"a = 1")
	s.says(exitRefused, "suite.toml: the file is larger than 1 MiB", "validate")
}

const captureTable = `capture = {log = %q, cases_file = "cases.jsonl", repository = "private", explicit = {spam = "spam"}}` + "\n"

func TestLimitOfARow(t *testing.T) {
	for log, start := range map[string]string{"log.jsonl": `{"a":"`, "log.json": `[{"a":"`, "log.csv": "label,vars\n\""} {
		t.Run(log, func(t *testing.T) {
			s := newCappedSuite(t, catTarget, anyAnswer)
			s.write("suite.toml", s.read("suite.toml")+fmt.Sprintf(captureTable, log))
			s.capMiB *= 6 // a parser and its buffers hold the row several times
			s.write(log, start+strings.Repeat("a", 65<<20))
			s.says(exitRefused, "longer than 64 MiB", "capture")
		})
	}
}
