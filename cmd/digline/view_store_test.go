package main

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/frontend/web/local/localtest"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

// example is a repository with the starter suite, an approved run and a newer one.
type example struct {
	*gittest.Repo
	t               *testing.T
	approved, newer string
}

func newExample(t *testing.T) *example {
	e := &example{Repo: gittest.New(t), t: t}
	e.digline(0, "init", "--example")
	e.Commit("Start")
	e.approved = e.digline(0, "run")
	e.digline(0, "promote", "--commit")
	e.newer = e.digline(0, "run")
	return e
}

func (e *example) digline(code int, args ...string) string {
	e.t.Helper()
	return strings.TrimSpace(startDigline(e.t, e.Dir, args...).ends(e.t, code).stdout.String())
}

func TestViewIsNeverFineWhereCompareIsNot(t *testing.T) {
	e := newExample(t)
	user := localtest.Launch(t, gjson.Get(startView(t, e.Dir, "--allow-promote", "--json"), "url").Str)
	holdsAll(t, "the suites", user.Get("/").Body, ">fine<")
	holdsNone(t, "the trends of a suite", wordsOf(user.Get(supportPage+"/trends").Body), "mean of an answer Not recorded")

	runs := ".digline/default/runs/" + gjson.Get(e.digline(0, "compare", "--json"), "suite").Str + "/"
	if err := os.Rename(e.Path(runs+e.newer+".json"), e.Path(runs+"rossi.json")); err != nil {
		t.Fatal(err)
	}
	remedy := "rossi.json is misfiled: its name must be " + e.newer + ".json"
	for _, at := range []string{"/", supportPage, supportPage + "/runs", supportPage + "/runs/latest", supportPage + "/runs/rossi"} {
		page := user.Get(at).Body
		holdsAll(t, at, wordsOf(page), remedy)
		holdsNone(t, at, page, ">fine<", "/runs/rossi", "/promote")
	}
	for _, name := range []string{"rossi", "latest", e.newer} {
		reply := user.Post(supportPage+"/runs/"+name+"/promote", url.Values{"replacing": {e.approved}})
		if reply.Status == http.StatusOK || e.Git("status", "--porcelain") != "" {
			t.Errorf("a misfiled run was promoted as %s: %d", name, reply.Status)
		}
	}
	e.digline(0, "doctor", "--fix")

	e.Write("suite.toml", "[suite\n")
	page := user.Get("/").Body
	holdsAll(t, "a broken suite", wordsOf(page), "not valid TOML", "no suite file", "digline register --retire")
	holdsNone(t, "a broken suite", page, ">fine<")
}

func TestViewJudgesAProjectionThatHasNoSuiteFile(t *testing.T) {
	owner, house := newExample(t), gittest.New(t)
	export := filepath.Join(t.TempDir(), "export.jsonl")
	owner.digline(0, "export", "--out", export)
	startDigline(t, house.Dir, "import", export).ends(t, 0)
	house.Write("other/suite.toml", "[suite\n")
	name := gjson.Get(owner.digline(0, "compare", "--json"), "suite").Str
	user := localtest.Launch(t, startView(t, house.Dir, "--suite", name))
	holdsAll(t, "a baseline alone", wordsOf(user.Get("/").Body), name+" not run")
	for at, reply := range crawl(t, user) {
		holdsNone(t, at, reply.Body, "digline check", "promote --commit", "record_responses")
	}

	owner.digline(0, "run")
	owner.digline(0, "export", "--run", "latest", "--out", export)
	startDigline(t, house.Dir, "import", export).ends(t, 0)
	page := wordsOf(user.Get("/").Body)
	holdsAll(t, "the suites", page, name+" fine", "may be of other files")
	holdsNone(t, "the suites", page, "other/suite.toml")
}

func TestReportGivesJSONAndSaysWhenItBecomesAnInput(t *testing.T) {
	e := newExample(t)
	const file = "cases.html"
	e.Write("suite.toml", strings.Replace(e.Read("suite.toml"), "watch = [", `watch = ["*.html", `, 1))
	holdsAll(t, "no run", e.digline(2, "report", "--json"), `"no_run"`)
	e.digline(0, "run")
	ran := startDigline(t, e.Dir, "report", "--json", "--out", file).ends(t, 0)
	holdsAll(t, "the messages", ran.stderr.String(), file+" is now among the suite's inputs")
	holdsAll(t, file, e.Read(file), "No worse than the baseline")
	got := gjson.Parse(ran.stdout.String())
	holdsAll(t, "the approver", got.Get("baseline.approver").Str, gittest.Name)
	if got.Get("exit_code").Raw != "0" || got.Get("cases.#").Int() != got.Get("tally.cases").Int() || got.Get("cases.0.change").Str != "unchanged" ||
		!got.Get("checks.0.mean").Exists() || got.Get("checks.0.mean").Raw != got.Get("checks.0.mean_before").Raw {
		t.Errorf("got %s", got)
	}
}
