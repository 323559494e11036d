//go:build unix

package main

import (
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

var scaleSizes = flag.String("sizes", "10,10000,100000", "the `numbers` of cases at which scale measures")

// mostProcesses is the largest suite that is run with a process for each call.
const mostProcesses = 10_000

func init() {
	benchmarks = append(benchmarks, benchmark{name: "scale", measure: measureScale, slow: true})
}

// story is a suite's life at one size. Each step is timed once.
type story struct {
	bench
	cases []supportCase
	// cell takes the cost of a step.
	cell func(work string, took cost)
}

func measureScale(b *bench) {
	var works []string
	rows := map[string][]string{}
	sizes := strings.Split(*scaleSizes, ",")
	for column, size := range sizes {
		s := &story{bench: *b, cases: supportCases(must(strconv.Atoi(size)))}
		s.dir = filepath.Join(b.dir, size)
		s.cell = func(work string, took cost) {
			log.Printf("%s cases, %s: %v, %.2f s of CPU", size, work, took, took.cpu.Seconds())
			if rows[work] == nil {
				works, rows[work] = append(works, work), make([]string, len(sizes))
			}
			rows[work][column] = took.String()
		}
		s.approveAndBreak()
		s.read()
		s.serve()
		s.enforceAndKeep()
		s.otherSuites()
	}
	fmt.Printf("\n| Cases | %s |\n|---|%s\n", strings.Join(sizes, " | "), strings.Repeat("--:|", len(sizes)))
	for _, work := range works {
		fmt.Printf("| %s | %s |\n", work, strings.Join(rows[work], " | "))
	}
}

// step times a digline command, which must exit with the given code.
func (s *story) step(exit int, line string) { s.stepAs("`"+line+"`", exit, line) }

func (s *story) stepAs(work string, exit int, line string) {
	s.cell(work, s.once(s.diglineIn(strings.Fields(line)...).exiting(exit)))
}

// suite writes NAME.toml; rest follows the keys of [suite].
func (s *story) suite(name, format, rest string) {
	const table = "[suite]\nname = %q\ncases = 'cases.%s'\nartifacts = ['prompt.txt']\nwatch = []\n"
	s.write(name+".toml", fmt.Sprintf(table, name, format)+rest+supportChecks)
}

func (s *story) version(n int) {
	s.write("prompt.txt", fmt.Sprintf("Version %d of the prompt: {q}", n))
}

func (s *story) approveAndBreak() {
	s.writeSupportCases(s.cases)
	for _, format := range []string{"json", "yaml", "csv", "jsonl"} {
		s.suite("suite", format, s.workerTarget("support-worker"))
		s.version(1)
		s.stepAs("`validate`, "+format, 0, "validate")
	}
	s.git("init", "-q", "-b", "main")
	s.git("config", "gc.auto", "0")
	s.git("add", "suite.toml", "cases.jsonl", "prompt.txt")
	s.git("commit", "-qm", "Add the suite")
	s.stepAs("`run`, jsonl workers", 0, "run")
	s.step(0, "promote --commit")
	s.git("switch", "-qc", "change")
	s.version(5)
	s.step(1, "check")
}

func (s *story) read() {
	s.step(1, "compare")
	for _, format := range []string{"--json full", "--format markdown", "--format junit", "--format github"} {
		s.step(1, "compare "+format)
	}
	s.step(1, "explain --all")
	s.stepAs("`explain --case`", 1, "explain --case "+s.cases[0].ID)
	s.step(0, "diff baseline latest")
	s.step(1, "report")
	s.step(0, "list")
	s.step(0, "log")
}

func (s *story) serve() {
	for _, page := range [][2]string{
		{"overview", "/"}, {"comparison", "/suites/suite.toml"}, {"runs", "/suites/suite.toml/runs"},
		{"case", "/suites/suite.toml/runs/" + s.newestRun() + "/case?id=" + url.QueryEscape(s.cases[0].ID)},
		{"trends", "/suites/suite.toml/trends"}, {"approvals", "/suites/suite.toml/approvals"},
	} {
		took, _ := s.firstVisit(page[1])
		s.cell("`view`, "+page[0], took)
	}
	for _, tool := range []string{"compare", "explain", "get_run", "list_runs"} {
		s.cell("`mcp`, "+tool, s.firstCall(tool))
	}
}

func (s *story) newestRun() string {
	store := must(gitstore.Open(s.dir, gitstore.Layout{Root: ".", Tenant: "default", Suite: "suite"}))
	return must(store.List()).Runs[0].Key
}

func (s *story) enforceAndKeep() {
	s.git("add", "prompt.txt")
	s.step(1, "hook pre-commit")
	s.git("commit", "-qm", "Change the prompt")
	push := s.diglineIn("hook", "pre-push").exiting(1)
	push.stdin = fmt.Sprintf("refs/heads/change %s refs/heads/change %040d\n", s.head(), 0)
	s.cell("`hook pre-push`", s.once(push))
	s.step(1, "pr --base main")
	s.step(0, "register --disposition rejected")
	s.step(0, "audit")
	s.step(0, "doctor")
	s.step(0, "migrate")
	s.stepAs("`delete`", 0, "delete --run "+s.newestRun())
	s.once(s.diglineIn("run", "--shard", "1/2", "--out", "../first.json"))
	s.stepAs("`run --shard`, a half", 0, "run --shard 2/2 --out ../second.json")
	s.stepAs("`merge`", 0, "merge ../first.json ../second.json")
}

func (s *story) otherSuites() {
	run := func(work, name, rest string) {
		s.suite(name, "jsonl", rest)
		s.stepAs("`run`, "+work, 0, "run --suite "+name+".toml")
	}
	application := serveApplication(func(question string) string { return supportAnswer(question, 2) })
	defer application.Close()
	run("HTTP, answers recorded", "http", "record_responses = true\n"+httpTarget(application))
	s.stepAs("`rejudge`", 0, "rejudge --suite http.toml")

	models := httptest.NewServer(&mockmodel.Server{Answer: func(request mockmodel.Request) mockmodel.Reply {
		_, question, _ := strings.Cut(request.User, ": ")
		return mockmodel.Reply{Text: supportAnswer(question, 2)}
	}})
	defer models.Close()
	for _, provider := range []string{"openai", "anthropic", "bedrock"} {
		run(provider, provider, providerTarget(provider, models))
	}
	if len(s.cases) <= mostProcesses {
		run("a process for each call", "process", "[target]\ntype = \"command\"\ncommand = [\"cat\"]\n")
	}

	s.version(1)
	run("3 samples", "noisy", "samples = 3\n[gate]\nfalse_alarm_rate = 0.05\n"+s.workerTarget("support-worker"))
	s.once(s.diglineIn("promote", "--suite", "noisy.toml"))
	s.version(5)
	s.stepAs("`check`, 3 samples and `false_alarm_rate`", 1, "check --suite noisy.toml")
}
