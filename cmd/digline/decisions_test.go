package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

func init() {
	scriptCommands["decisionjudge"] = startDecisionJudge
	scriptCommands["decisioncalls"] = checkDecisionCalls
}

// decisionPrompts holds, for each script's state, the prompts not yet counted.
var decisionPrompts sync.Map

// decisionjudge starts a model that has no JSON mode, and answers by the words in the diff.
func startDecisionJudge(ts *testscript.TestScript, _ bool, _ []string) {
	prompts := make(chan string, 100)
	decisionPrompts.Store(ts, prompts)
	server := httptest.NewServer(&mockmodel.Server{Answer: func(r mockmodel.Request) mockmodel.Reply {
		prompts <- r.User
		switch {
		case strings.Contains(string(r.Body), "response_format"):
			return mockmodel.Reply{Fault: &mockmodel.Fault{Status: http.StatusBadRequest, Message: "response_format is not supported"}}
		case strings.Contains(r.User, "+OUTAGE"):
			return mockmodel.Reply{Fault: &mockmodel.Fault{Status: http.StatusServiceUnavailable, Message: "server text"}}
		case strings.Contains(r.User, "+RAMBLE"):
			return mockmodel.Reply{Text: "it looks consistent to me"}
		case strings.Contains(r.User, "+FORBIDDEN"):
			return mockmodel.Reply{Text: "```json\n{\"verdict\": \"Conflicts\", \"evidence\": \"it is ruled out\"}\n```"}
		}
		return mockmodel.Reply{Text: `{"verdict": "consistent", "evidence": "nothing is ruled out"}`}
	}})
	ts.Defer(server.Close)
	ts.Setenv("OPENAI_BASE_URL", server.URL)
	ts.Setenv("ANTHROPIC_BASE_URL", server.URL)
}

// decisioncalls N requires N calls since the last count, and puts their prompts in .git/prompts.
func checkDecisionCalls(ts *testscript.TestScript, _ bool, args []string) {
	stored, _ := decisionPrompts.Load(ts)
	prompts := stored.(chan string)
	if got := strconv.Itoa(len(prompts)); got != args[0] {
		ts.Fatalf("%s calls, want %s", got, args[0])
	}
	var all strings.Builder
	for range len(prompts) {
		all.WriteString(<-prompts + "\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(".git/prompts"), []byte(all.String()), 0o666))
}
