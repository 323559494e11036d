package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

func init() {
	scriptCommands["serve-terse-model"] = serveTerseModel
	scriptCommands["serve-judges"] = serveJudges
	scriptCommands["serve-configured-app"] = serveConfiguredApp
}

// serve-terse-model serves, at $OPENAI_BASE_URL, a model that is cut off after the prompt's
// first word. Under the name "judge" it passes any answer, and under "locked" it refuses the key.
func serveTerseModel(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(&mockmodel.Server{Answer: func(r mockmodel.Request) mockmodel.Reply {
		switch r.Model {
		case "judge":
			return mockmodel.Reply{Text: `{"score": 1, "reason": "fine"}`, InputTokens: 1, OutputTokens: 1}
		case "locked":
			return mockmodel.Reply{Fault: &mockmodel.Fault{Status: http.StatusUnauthorized, Message: "server text"}}
		}
		return mockmodel.Reply{Text: strings.Fields(r.User)[0], Truncated: true}
	}})
	ts.Defer(server.Close)
	ts.Setenv("OPENAI_BASE_URL", server.URL)
}

// serve-judges serves, at $OPENAI_BASE_URL, judges that score 1, or 0.6 under the name "harsh".
// Those named "alias" answer in turn as each word of the file answers-as.
func serveJudges(ts *testscript.TestScript, _ bool, _ []string) {
	file := ts.MkAbs("answers-as")
	var turn atomic.Int64
	server := httptest.NewServer(&mockmodel.Server{Answer: func(r mockmodel.Request) mockmodel.Reply {
		reply := mockmodel.Reply{Text: `{"score": 1, "reason": "fine"}`, InputTokens: 1, OutputTokens: 1}
		switch r.Model {
		case "harsh":
			reply.Text = `{"score": 0.6, "reason": "so-so"}`
		case "alias":
			text, err := os.ReadFile(file)
			if err != nil {
				return mockmodel.Reply{Fault: &mockmodel.Fault{Status: http.StatusBadRequest, Message: err.Error()}}
			}
			models := strings.Fields(string(text))
			reply.Model = models[int(turn.Add(1))%len(models)]
		}
		return reply
	}})
	ts.Defer(server.Close)
	ts.Setenv("OPENAI_BASE_URL", server.URL)
}

// serve-configured-app serves, at $APP, an application that says it uses the model which the path names.
func serveConfiguredApp(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"answer": "hello", "config": {"provider": "p", "model": %q, "seed": 7}}`, strings.TrimPrefix(r.URL.Path, "/"))
	}))
	ts.Defer(server.Close)
	ts.Setenv("APP", server.URL)
}
