package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/frontend/web/local/localtest"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func init() { scriptPrograms["replay-judge"] = replayJudge }

// replayJudge is a command check that asks a model about the answer.
func replayJudge() {
	request, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf(`{"score": 1, "reason": %q}`, chat("grade", gjson.GetBytes(request, "output").Str, ""))
}

// replayedSuite is a repository whose application is replay-app.
type replayedSuite struct {
	*gittest.Repo
	t     *testing.T
	model *countingModel
	// before, if set, sees each request first.
	before func()
	mu     sync.Mutex
}

func newReplayedSuite(t *testing.T, cases int, flags, checks string) *replayedSuite {
	s := &replayedSuite{Repo: gittest.New(t), t: t, model: &countingModel{name: "gpt-4o", keys: map[string]bool{}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		if s.before != nil {
			s.before()
		}
		s.mu.Unlock()
		s.model.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "sk-test-0123456789abcdefghij")
	s.Write("suite.toml", fmt.Sprintf(`[suite]
name = "s"
cases = "cases.jsonl"
concurrency = 1
[target]
type = "command"
protocol = "jsonl"
command = ["replay-app", "-mode=worker", %s]
[replay]
env = { OPENAI_BASE_URL = %q }
[[assertions]]
type = "contains"
needle = "30 days"
%s`, flags, server.URL, checks))
	var lines strings.Builder
	for i := range cases {
		fmt.Fprintf(&lines, `{"id": "c%d", "vars": {"q": "when?"}}`+"\n", i)
	}
	s.Write("cases.jsonl", lines.String())
	s.Write("prompt.txt", "Refunds are possible for 30 days.\n")
	s.Commit("Add a suite")
	return s
}

// digline gives the output of a command, and how many calls the model has had so far.
func (s *replayedSuite) digline(code int, args ...string) (output string, calls int) {
	s.t.Helper()
	output = startDigline(s.t, s.Dir, args...).ends(s.t, code).stdout.String()
	s.model.mu.Lock()
	defer s.model.mu.Unlock()
	return output, s.model.calls
}

func TestAKillLosesOnlyTheCallInFlight(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a killed process has an exit code there")
	}
	// One embedding, then five calls for each case. The kill comes with the last of the second case.
	const cases, all, killAt = 3, 16, 11
	s := newReplayedSuite(t, cases, `"-agent"`, "")
	s.mu.Lock()
	p, requests := startDigline(t, s.Dir, "run"), 0
	s.before = func() {
		if requests++; requests == killAt {
			_ = p.Process.Kill()
		}
	}
	s.mu.Unlock()
	p.ends(t, -1)
	if _, calls := s.digline(0, "run"); calls != all+1 {
		t.Errorf("the model answered %d calls, want %d and the one in flight", calls, all)
	}
}

func TestACommandCheckIsReplayed(t *testing.T) {
	s := newReplayedSuite(t, 2, "", "[[assertions]]\ntype = 'command'\nname = 'graded'\ncommand = ['replay-judge']\n")
	_, first := s.digline(0, "run")
	t.Setenv("OPENAI_API_KEY", "")
	if _, second := s.digline(0, "run"); first != 4 || second != first {
		t.Errorf("the model had answered %d calls and then %d, want 4", first, second)
	}
}

func TestRequestsAreShownInViewAndLeftOutOfAnExport(t *testing.T) {
	s := newReplayedSuite(t, 1, "", "")
	s.digline(0, "run", "--out", s.Path("../run.json"))
	s.digline(0, "promote", "--commit")
	s.digline(0, "export", "--out", s.Path("../export.jsonl"))
	digest := gjson.Get(s.Read("../run.json"), "provenance.calls.c0.0").Str
	if digest == "" {
		t.Fatal("the run has no digest of its calls")
	}
	holdsNone(t, "the export", s.Read("../export.jsonl"), digest, "Refunds")

	s.Write("prompt.txt", "Refunds are <b>possible</b>.\n")
	s.digline(1, "check")
	shown := false
	for at, page := range crawl(t, localtest.Launch(t, startView(t, s.Dir))) {
		if strings.Contains(page.Body, "First request that differs") {
			shown = true
			holdsAll(t, at, wordsOf(page.Body), "the system message")
			holdsNone(t, at, page.Body, "<b>possible")
		}
	}
	if !shown {
		t.Error("no page shows the request that differs")
	}
}
