package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

// planted stands in every text of the suite that an agent must not see.
const planted = "zqplanted"

const plantedSuite = `[suite]
name = "shop"
cases = "cases.jsonl"
record_responses = true

[target]
type = "provider"
provider = "openai/gpt-5-mini"
prompt_file = "prompt.txt"
system = "zqplanted system"
max_tokens = 100
base_url = "URL/zqplanted/v1"
retries = 0
response_format = { type = "zqplanted" }

[[assertions]]
type = "contains"
needle = "zqplanted good"

[[assertions]]
type = "llm_rubric"
rubric = "zqplanted rubric"
judge = { model = "openai/gpt-5-nano", base_url = "URL/v1" }
threshold = 0.5
tolerance = 0.1
`

// plantedCalls is what a run of it takes: three cases, each with a judge.
const plantedCalls = 6

const plantedCases = `{"id": "a", "vars": {"q": "zqplanted a"}, "expected": "zqplanted", "context": ["zqplanted"], "metadata": {"zqplanted": "zqplanted"}}
{"id": "b", "vars": {"q": "zqplanted b"}}
{"id": "c", "vars": {"q": "zqplanted fragile"}}
{"id": "d", "vars": {"q": "zqplanted d"}, "suspended": "zqplanted"}
`

// agent is the SDK's client on the real binary. It fails the test on any reply that holds private text.
type agent struct {
	*gittest.Repo
	t       *testing.T
	model   *mockmodel.Server
	host    string
	session *sdk.ClientSession
	// worse makes the model roll, answer badly, and fail on one case.
	worse    atomic.Bool
	progress chan float64
	// held, if set, keeps the model from answering until it closes.
	held atomic.Pointer[chan struct{}]
}

func newAgent(t *testing.T) *agent {
	a := &agent{Repo: gittest.New(t), t: t, progress: make(chan float64, 100)}
	t.Setenv("OPENAI_API_KEY", "dummy-key")
	a.model = &mockmodel.Server{Answer: a.answer}
	server := httptest.NewServer(a.model)
	t.Cleanup(server.Close)
	a.host = server.Listener.Addr().String()
	a.Write("suite.toml", strings.ReplaceAll(plantedSuite, "URL", server.URL))
	a.Write("cases.jsonl", plantedCases)
	a.Write("prompt.txt", "zqplanted prompt {q}")
	a.Commit("Start")
	a.connect()
	return a
}

func (a *agent) answer(r mockmodel.Request) mockmodel.Reply {
	if gate := a.held.Load(); gate != nil {
		<-*gate
	}
	switch worse := a.worse.Load(); {
	case r.Model == "gpt-5-nano":
		return mockmodel.Reply{Text: fmt.Sprintf(`{"score": %d, "reason": "zqplanted reason"}`, strings.Count(r.User, "good"))}
	case worse && strings.Contains(r.User, "fragile"):
		return mockmodel.Reply{Fault: &mockmodel.Fault{Status: http.StatusBadRequest, Code: planted, Message: planted}}
	case worse:
		return mockmodel.Reply{Text: "zqplanted bad", Model: "zqplanted-2", Calls: []mockmodel.Call{{Tool: planted, Arguments: `{"zqplanted": 1}`}}}
	}
	return mockmodel.Reply{Text: "zqplanted good", Model: "zqplanted-1"}
}

func (a *agent) connect(args ...string) {
	command := exec.Command("digline", append([]string{"mcp"}, args...)...)
	command.Dir = a.Dir
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{ProgressNotificationHandler: a.notified})
	session, err := client.Connect(a.t.Context(), &sdk.CommandTransport{Command: command}, nil)
	if err != nil {
		a.t.Fatal(err)
	}
	a.session = session
	a.t.Cleanup(func() {
		if err := session.Close(); err != nil {
			a.t.Errorf("the server did not end cleanly: %v", err)
		}
	})
}

func (a *agent) notified(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	a.progress <- request.Params.Total
}

func (a *agent) digline(code int, args ...string) string {
	a.t.Helper()
	return strings.TrimSpace(startDigline(a.t, a.Dir, args...).ends(a.t, code).stdout.String())
}

func (a *agent) send(tool, arguments string) (text string, refused bool) {
	a.t.Helper()
	params := &sdk.CallToolParams{Name: tool, Arguments: gjson.Parse(arguments).Value()}
	params.SetProgressToken(tool)
	result, err := a.session.CallTool(a.t.Context(), params)
	if err != nil {
		a.t.Fatalf("%s %s: %v", tool, arguments, err)
	}
	whole, err := json.Marshal(result)
	if err != nil || strings.Contains(string(whole), planted) || strings.Contains(string(whole), a.host) || strings.Contains(string(whole), "digline promote") {
		a.t.Fatalf("%s %s tells too much (%v): %s", tool, arguments, err, whole)
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

// gets calls a tool, and requires each path of its reply, given in pairs with its value.
func (a *agent) gets(tool, arguments string, pairs ...string) gjson.Result {
	a.t.Helper()
	text, refused := a.send(tool, arguments)
	if refused {
		a.t.Fatalf("%s %s is refused: %s", tool, arguments, text)
	}
	reply := gjson.Parse(text)
	for i := 0; i < len(pairs); i += 2 {
		if got := reply.Get(pairs[i]); got.String() != pairs[i+1] || !got.Exists() {
			a.t.Errorf("%s %s: %s is %q, want %q in %.2000s", tool, arguments, pairs[i], got, pairs[i+1], text)
		}
	}
	return reply
}

func (a *agent) isRefused(tool, arguments, want string) string {
	a.t.Helper()
	text, refused := a.send(tool, arguments)
	if !refused || !strings.Contains(text, want) {
		a.t.Errorf("%s %s: got %s, want a refusal with %q", tool, arguments, text, want)
	}
	return text
}

func (a *agent) runs() string {
	a.t.Helper()
	return a.gets("run", fmt.Sprintf(`{"acknowledge_calls": %d}`, plantedCalls), "exit_code", "0").Get("key").String()
}
