package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

const shopRuns = ".digline/default/runs/shop/"

func TestMCPHasOneToolThatWritesAndNoneThatApproves(t *testing.T) {
	a := newAgent(t)
	var names []string
	for tool, err := range a.session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		if names = append(names, tool.Name); tool.Annotations.ReadOnlyHint == (tool.Name == "run") || tool.OutputSchema == nil {
			t.Errorf("%s: %+v", tool.Name, tool.Annotations)
		}
	}
	want := strings.Fields("compare decisions_check decisions_lint decisions_queue diff evidence_search explain get_baseline get_run list_runs log run")
	if !slices.Equal(names, want) {
		t.Errorf("the tools are %v", names)
	}
}

func TestMCPTellsWhatGotWorseAndQuotesNothing(t *testing.T) {
	a := newAgent(t)
	a.gets("compare", `{}`, "exit_code", "2", "unjudged_causes", `["no_run"]`)
	a.gets("explain", `{}`, "exit_code", "2", "reading", "none")
	a.isRefused("get_run", `{}`, "has no run yet")
	a.isRefused("get_baseline", `{}`, "no baseline yet")
	first := a.digline(0, "run", "--meta", planted+"="+planted)
	a.gets("compare", `{}`, "exit_code", "2", "unjudged_causes", `["no_baseline"]`)
	a.digline(0, "promote")
	a.Commit("Approve")
	a.gets("compare", `{}`, "exit_code", "0", "total", "0")

	a.worse.Store(true)
	a.Write("prompt.txt", "zqplanted other prompt {q}")
	second := a.runs()
	if total := <-a.progress; total != 4 {
		t.Errorf("progress counts %v cases", total)
	}
	if shown := a.digline(1, "explain", "--case", "c"); !strings.Contains(shown, planted) || !strings.Contains(shown, a.host) {
		t.Errorf("the run does not hold what the replies must not:\n%s", shown)
	}
	a.gets("list_runs", `{}`, "runs.#.key", fmt.Sprintf(`[%q,%q]`, second, first), "runs.#.baseline", "[false,true]", "runs.0.signature.state", "unsigned")
	a.gets("get_baseline", `{}`, "key", first, "total", "7", "target_config.model", "gpt-5-mini")
	a.gets("get_run", `{"status": "error"}`, "verdicts.#.case_id", `["c","c"]`)
	a.gets("get_run", `{"run": "`+first+`", "case": "d"}`, "verdicts.#.status", `["suspended"]`)
	a.gets("compare", `{"limit": 4}`, "exit_code", "1", "counts.regressed", "4", "deltas.#.case_id", `["a","a","b","b"]`, "next_offset", "4")
	a.gets("compare", `{"offset": 4}`, "deltas.#.outcome", `["errored","errored"]`, "next_offset", "")
	a.gets("explain", `{}`, "exit_code", "1", `facts.#(kind=="files_under_test_that_changed").text`, "prompt.txt")
	a.gets("explain", `{"case": "c"}`, "facts.#.text", `["the target gave no answer"]`)
	a.gets("diff", `{"run1": "baseline", "run2": "latest"}`, "counts.favours_left", "4", "checks.0.favours", "left", "total", "6")
	a.gets("log", `{}`, "rolls.#.first_after.key", `["`+second+`"]`)
	a.isRefused("compare", `{"outcome": "worse"}`, "not one of")
	a.isRefused("compare", `{"case": "nobody"}`, "has no case")
	a.isRefused("compare", `{"offset": -1}`, "negative")
	a.isRefused("log", `{"since": "soon"}`, "not a time")
	if status := a.Git("status", "--porcelain"); strings.TrimSpace(status) != "M prompt.txt" {
		t.Errorf("the tools changed the repository:\n%s", status)
	}

	// Errors quote files and servers too.
	a.model.Script(mockmodel.Fault{Status: http.StatusUnauthorized, Message: planted})
	a.isRefused("run", `{"acknowledge_calls": 6, "max_cost": 100}`, "not stored: the target or a judge cannot be used")
	a.Write("cases.jsonl", `{"id": "a", "zqplanted": 1, "label": "zqplanted"}`)
	a.isRefused("compare", `{}`, "see cases.jsonl:1")
	a.isRefused("run", `{}`, "cases.jsonl:1")
	a.isRefused("list_runs", `{"suite": "prompt.txt"}`, "prompt.txt:1")
	a.Write(shopRuns+second+".json", strings.Replace(a.Read(shopRuns+second+".json"), `"status": "fail"`, `"status": "zqplanted"`, 1))
	a.isRefused("get_run", `{"run": "`+second+`"}`, "unreadable run")
	a.gets("list_runs", `{}`, "left_out.#.kind", `["unreadable"]`)
	a.gets("log", `{}`, "left_out.#.kind", `["unreadable"]`)
	a.Write(".digline/default/baselines/shop.json", `{"schema_version": "zqplanted"}`)
	a.isRefused("get_baseline", `{}`, "`digline doctor`")
}

func TestMCPWithholdsAModelsNameBehindAnAddressFromTheEnvironment(t *testing.T) {
	for _, setting := range []string{"", `base_url = "${OPENAI_BASE_URL}"`} {
		a := newAgent(t)
		t.Setenv("OPENAI_BASE_URL", "http://"+a.host+"/v1")
		a.Write("suite.toml", strings.Replace(a.Read("suite.toml"), `base_url = "http://`+a.host+`/zqplanted/v1"`, setting, 1))
		a.connect()
		a.runs()
		a.digline(0, "promote")
		a.worse.Store(true)
		a.gets("run", `{"acknowledge_calls": 6}`, "note", "this does not say whether anything got worse: call compare")
		a.gets("log", `{}`, "rolls.0.to", "(withheld)", "spans.#(party==target).reported", "(withheld)")
		a.digline(0, "rejudge", "--run", a.gets("get_baseline", `{}`).Get("key").String())
		a.gets("get_run", `{}`, "target_config.model", "gpt-5-mini")
		a.gets("explain", `{}`, "exit_code", "1")
	}
}

func TestMCPCarriesTheNoiseAnalysis(t *testing.T) {
	a := newAgent(t)
	a.Write("suite.toml", strings.Replace(a.Read("suite.toml"), "[suite]", "[gate]\nfalse_alarm_rate = 0.05\n[suite]\nsamples = 3\nmin_agreement = \"2/3\"", 1))
	a.gets("run", `{"acknowledge_calls": 18}`, "target_calls", "9")
	a.digline(0, "promote")
	a.worse.Store(true)
	a.isRefused("run", `{}`, "extra samples")
	a.isRefused("run", `{"acknowledge_calls": 18}`, "to allow at most")
	a.gets("run", a.acknowledging())
	a.gets("compare", `{}`, "exit_code", "1", "noise.false_alarm_rate", "0.05")
	a.gets("explain", `{}`, "exit_code", "1", `facts.#(kind=="noise").effect`, "none")
	a.gets("diff", `{"run1": "baseline", "run2": "latest"}`, "checks.0.left_interval.samples", "3")
}

// acknowledging gives the arguments that the refusal of a run asks for.
func (a *agent) acknowledging() string {
	_, calls, _ := strings.Cut(a.isRefused("run", `{}`, "nothing was called"), "acknowledge_calls = ")
	return `{"acknowledge_calls": ` + calls + `}`
}

func TestMCPAcknowledgesTheSamplesThatARunMayGoOnToTake(t *testing.T) {
	a := newAgent(t)
	a.Write("suite.toml", strings.Replace(a.Read("suite.toml"), "[suite]", "[suite]\nsamples = \"auto\"", 1))
	a.runs() // with no baseline, nothing calls for a second sample
	a.digline(0, "promote")
	a.worse.Store(true)
	a.isRefused("run", `{"acknowledge_calls": 6}`, "to allow at most 120 calls")
	before := a.model.Requests()
	a.gets("run", a.acknowledging())
	if made := a.model.Requests() - before; made <= 6 || made > 120 {
		t.Errorf("%d calls were made", made)
	}
}

func TestMCPSpendsOnlyWhatWasAcknowledged(t *testing.T) {
	a := newAgent(t)
	for _, arguments := range []string{`{}`, `{"acknowledge_calls": 3}`, `{"acknowledge_calls": 7}`} {
		a.isRefused("run", arguments, "acknowledge_calls = 6")
	}
	a.isRefused("run", `{"acknowledge_calls": 6, "cases": ["a"]}`, "acknowledge_calls = 2")
	a.isRefused("run", `{"cases": ["nobody"]}`, `"nobody" matches no case`)
	a.isRefused("run", `{"acknowledge_calls": 6, "max_cost": 0}`, "above 0")
	if text := a.isRefused("run", `{"acknowledge_calls": 6, "max_cost": 0.000001}`, "the cap"); strings.Contains(text, "cannot be used") {
		t.Errorf("a spent cap reads as a fault: %s", text)
	}
	uncapped := a.Read("suite.toml")
	a.Write("suite.toml", strings.Replace(uncapped, "[suite]", "[suite]\nmax_cost = 0.000001", 1))
	a.isRefused("run", `{"acknowledge_calls": 6}`, "the cap")
	a.isRefused("run", `{"acknowledge_calls": 6, "max_cost": 100}`, "the cap")
	if made := a.model.Requests(); made != 0 {
		t.Fatalf("%d calls were made", made)
	}
	a.Write("suite.toml", uncapped)
	if a.runs(); a.model.Requests() != plantedCalls {
		t.Errorf("%d calls were made", a.model.Requests())
	}
}

func TestMCPGivesAMisfiledRunNoSecondName(t *testing.T) {
	a := newAgent(t)
	older, newer := a.runs(), a.runs()
	a.digline(0, "promote")
	if err := os.Rename(a.Path(shopRuns+newer+".json"), a.Path(shopRuns+planted+".json")); err != nil {
		t.Fatal(err)
	}
	for _, tool := range []string{"get_run", "compare", "explain"} {
		for _, run := range []string{"", "latest", planted, newer} {
			a.isRefused(tool, `{"run": "`+run+`"}`, "misfiled run "+newer)
		}
	}
	a.isRefused("diff", `{"run1": "`+older+`", "run2": "latest"}`, "misfiled run "+newer)
	a.gets("list_runs", `{}`, "runs.#.key", `["`+older+`"]`, "left_out.#.key", `["`+newer+`"]`, "baseline_key", newer)
	a.gets("log", `{}`, "runs", "2", "left_out.#.key", `["`+newer+`"]`)
	a.gets("get_baseline", `{}`, "key", newer)
	a.gets("compare", `{"run": "`+older+`"}`, "baseline_key", newer, "exit_code", "0")
}

func TestMCPServesOnlyItsRoot(t *testing.T) {
	a := newAgent(t)
	for _, file := range []string{"suite.toml", "cases.jsonl", "prompt.txt"} {
		a.Write("served/inner/"+file, a.Read(file))
	}
	a.Symlink("..", "served/up")
	a.Symlink("../suite.toml", "served/suite.toml")
	a.Symlink("inner", "served/alias")
	a.connect("--root", "served")
	for _, suite := range []string{"inner", "inner/suite.toml", "alias", a.Path("served/inner")} {
		a.gets("list_runs", fmt.Sprintf(`{"suite": %q}`, suite), "suite", "shop")
	}
	for _, suite := range []string{"", ".", "..", "../suite.toml", "inner/../../suite.toml", "up", "up/suite.toml", "absent", filepath.Join(a.Dir, "suite.toml")} {
		a.isRefused("list_runs", fmt.Sprintf(`{"suite": %q}`, suite), "under the server's root")
	}
	if text := a.isRefused("list_runs", `{}`, "one of inner/suite.toml"); strings.Contains(text, "..") || strings.Contains(text, "served/") {
		t.Errorf("a suite outside the root is listed: %s", text)
	}
	holdsAll(t, "the advice", a.gets("compare", `{"suite": "inner"}`).Raw, "digline check --suite inner/suite.toml")
	a.isRefused("run", `{"suite": "inner", "acknowledge_calls": 6, "max_cost": 0.000001}`, "digline run --suite inner/suite.toml")
	a.Write("served/inner/suite.toml", "[suite")
	a.isRefused("compare", `{"suite": "inner"}`, "digline validate --suite inner/suite.toml")
	a.isRefused("decisions_check", `{"files": ["../suite.toml"]}`, "under the server's root")
	a.digline(64, "mcp", "--root", "served", "--suite", "suite.toml")
}

func TestMCPReadsDecisionsAndEvidenceWithoutASuite(t *testing.T) {
	a := newAgent(t)
	a.Remove("suite.toml")
	a.isRefused("decisions_check", `{}`, "no decision records")
	a.gets("decisions_queue", `{}`, "items.#", "0")
	a.isRefused("evidence_search", `{"query": "refund"}`, "unavailable")
	const front = "---\nid: \"%04d\"\ntitle: %s\nstatus: %s\ndate: 2026-01-05\ndeciders: [\"team:core\"]\nratify: zqplanted\naffects: [{type: path, pattern: \"src/**\"}]\n---\nzqplanted\n"
	a.Write("docs/adr/0001-rule.md", fmt.Sprintf(front, 1, "Keep <b>it</b> simple", "accepted"))
	for id := 2; id < 212; id++ {
		a.Write(fmt.Sprintf("docs/adr/%04d-idea.md", id), fmt.Sprintf(front, id, "An idea", "proposed"))
	}
	a.Write("src/app.go", "// @"+"adr 0001\n// zqplanted\n")
	a.gets("decisions_check", `{"files": ["src/app.go"]}`, "judgeCalls", "1", "total", "211", "next_offset", "50",
		"governedBy.0.title", "Keep <b>it</b> simple", "governedBy.0.firedMatchers.0.files", `["src/app.go"]`, "governedBy.0.declaredBy.0.line", "1")
	a.isRefused("decisions_check", `{"base": "mian"}`, `"mian" is not a revision`)
	a.isRefused("decisions_check", `{"base": "HEAD", "staged": true}`, "digline decisions check --staged --base HEAD")
	a.gets("decisions_queue", `{"as_of": "2026-02-01"}`, "totalItems", "210", "items.#", "200", "asOf", "2026-02-01")
	a.Write("docs/adr/0002-idea.md", fmt.Sprintf(front, 2, "An idea", "maybe"))
	a.gets("decisions_lint", `{}`, "checked", "211", `findings.#(severity=="error").path`, "docs/adr/0002-idea.md")

	const unit = "---\nformat: 1\nid: refunds\nkind: rule\ntitle: The period\n---\n"
	a.Write("evidence/refunds.md", unit+"Refunds last 30 days.\n")
	a.digline(0, "evidence", "consolidate")
	a.Write("evidence/refunds.md", unit+"Refunds last zqplanted days.\n")
	a.gets("evidence_search", `{"query": "a refund", "tags": []}`, "units.#.statement", `["Refunds last 30 days."]`)
	a.gets("evidence_search", `{"query": "shipping"}`, "total", "0")
	if a.model.Requests() > 0 {
		t.Error("a model was called")
	}
}

// startsAndGivesUp calls run as a client does whose call times out. The model answers once release is called.
func (a *agent) startsAndGivesUp() (release func()) {
	gate := make(chan struct{})
	a.held.Store(&gate)
	release = sync.OnceFunc(func() { close(gate) })
	a.t.Cleanup(release)
	ctx, cancel := context.WithCancel(a.t.Context())
	defer cancel()
	params := &sdk.CallToolParams{Name: "run", Arguments: map[string]int{"acknowledge_calls": plantedCalls}}
	params.SetProgressToken("held")
	var call parallel.Group
	call.Go(func() error { _, err := a.session.CallTool(ctx, params); return err })
	<-a.progress
	cancel()
	if err := call.Wait(); !errors.Is(err, context.Canceled) {
		a.t.Fatal(err)
	}
	return release
}

// waitsForTheRun returns once no run is under way.
func (a *agent) waitsForTheRun() {
	for strings.Contains(a.isRefused("run", `{}`, ""), "under way") {
		time.Sleep(20 * time.Millisecond)
	}
}

func TestMCPJoinsARunThatOutlivedItsCall(t *testing.T) {
	a := newAgent(t)
	release := a.startsAndGivesUp()
	a.isRefused("run", `{"acknowledge_calls": 2, "cases": ["a"]}`, "under way")
	a.gets("list_runs", `{}`, "total", "0")
	var model parallel.Group
	model.Go(func() error { <-a.progress; release(); return nil }) // the second call is waiting
	key := a.runs()
	if err := model.Wait(); err != nil || a.model.Requests() != plantedCalls {
		t.Errorf("%d calls were made (%v)", a.model.Requests(), err)
	}
	a.gets("list_runs", `{}`, "runs.#.key", `["`+key+`"]`)
	if a.runs() == key {
		t.Error("a result was given twice")
	}
}

func TestMCPKeepsAResultOnlyForTheSameFiles(t *testing.T) {
	for prompt, runs := range map[string]int{"zqplanted prompt {q}": 1, "zqplanted other prompt {q}": 2} {
		a := newAgent(t)
		a.startsAndGivesUp()()
		a.waitsForTheRun()
		a.Write("prompt.txt", prompt)
		if a.runs(); a.model.Requests() != runs*plantedCalls {
			t.Errorf("%s: %d calls were made", prompt, a.model.Requests())
		}
	}
}

func TestMCPStopsARunWhenTheClientLeaves(t *testing.T) {
	a := newAgent(t)
	a.startsAndGivesUp()
	if err := a.session.Close(); err != nil {
		t.Fatal(err)
	}
	a.connect()
	a.gets("list_runs", `{}`, "total", "0")
}
