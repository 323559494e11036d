package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/record"
)

// talkSuite is a repository with a suite of conversations.
type talkSuite struct {
	*gittest.Repo
	t *testing.T
}

func newTalkSuite(t *testing.T, toml string, cases ...string) talkSuite {
	s := talkSuite{gittest.New(t), t}
	s.Write("suite.toml", "[suite]\nname = 's'\ncases = 'cases.jsonl'\n"+toml)
	s.Write("cases.jsonl", strings.Join(cases, "\n"))
	return s
}

func (s talkSuite) digline(code int, args ...string) string {
	s.t.Helper()
	return startDigline(s.t, s.Dir, args...).ends(s.t, code).stdout.String()
}

func (s talkSuite) run(args ...string) *record.Run {
	s.t.Helper()
	key := strings.TrimSpace(s.digline(0, append([]string{"run"}, args...)...))
	run, err := record.Decode([]byte(s.Read(".digline/default/runs/s/" + key + ".json")))
	if err != nil {
		s.t.Fatal(err)
	}
	return run
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// playback answers each turn as the recorded agent did. It keeps its place by session, so only
// a worker that got all the turns of a conversation can. It leaves out the lookups of the case in skip.txt.
const playback = `import json, sys
trials = {"%(task_id)d-%(trial)d" % t: t["messages"] for t in map(json.loads, open(sys.argv[1]))}
skip, places = open("skip.txt").read(), {}
for line in sys.stdin:
    request = json.loads(line)
    messages = trials[request["id"]]
    at, output, calls = places.get(request["session"], 0) + 1, "", []
    assert messages[at - 1]["content"] == request["messages"][-1]["content"]
    while at < len(messages) and messages[at]["role"] != "user":
        if messages[at]["role"] == "assistant":
            output = messages[at]["content"] or ""
        for call in messages[at].get("tool_calls") or []:
            tool = call["function"]["name"]
            if (request["id"], tool) != (skip, "get_reservation_details"):
                calls.append({"tool": tool, "arguments": call["function"]["arguments"], "status": "success"})
        at += 1
    places[request["session"]] = at
    print(json.dumps({"id": request["id"], "output": output, "tool_calls": calls}), flush=True)
`

func TestRealConversationsAgreeWithADirectCount(t *testing.T) {
	file, _ := filepath.Abs("../../../shared/data/trials/tau-bench-airline.jsonl")
	data, err := os.ReadFile(file)
	if _, errPython := exec.LookPath("python3"); err != nil || errPython != nil {
		t.Skip(err, errPython)
	}
	const lookup, cancel, transfer = "get_reservation_details", "cancel_reservation", "transfer_to_human_agents"
	var cases []string
	var want [][]bool
	planted, plantedTurn, turns := "", 0, 0
	for line := range strings.Lines(string(data)) {
		trial := gjson.Parse(line)
		id, messages := trial.Get("task_id").String()+"-"+trial.Get("trial").String(), trial.Get("messages").Array()
		var users, called []string
		cancelTurn := 0
		for i, message := range messages {
			if message.Get("role").Str == "user" && i+1 < len(messages) {
				users = append(users, message.Get("content").Raw)
			}
			for _, name := range message.Get("tool_calls.#.function.name").Array() {
				called = append(called, name.Str)
				if name.Str == cancel && cancelTurn == 0 {
					cancelTurn = len(users)
				}
			}
		}
		looked, cancelled := slices.Index(called, lookup), slices.Index(called, cancel)
		inOrder := cancelled < 0 || looked >= 0 && looked < cancelled
		if planted == "" && inOrder && cancelTurn > 2 && cancelTurn < len(users) {
			planted, plantedTurn = id, cancelTurn
		}
		want = append(want, []bool{inOrder, !slices.Contains(called, transfer), len(called) <= 6, looked >= 0})
		cases, turns = append(cases, fmt.Sprintf(`{"id":%q,"turns":[%s]}`, id, strings.Join(users, ","))), turns+len(users)
	}
	s := newTalkSuite(t, fmt.Sprintf(`concurrency = 3
[target]
type = "command"
protocol = "jsonl"
command = ["python3", "playback.py", %q]
[[assertions]]
type = "before"
first = %q
then = %q
[[assertions]]
type = "never"
tool = %q
[[assertions]]
type = "max_steps"
limit = 6
count = "tool"
[[assertions]]
type = "subsequence"
tools = [%[2]q]
`, file, lookup, cancel, transfer), cases...)
	s.Write("playback.py", playback)
	s.Write("skip.txt", "")
	s.Commit("Add the agent")
	run := s.run()
	if len(run.Results) != 200 || run.Usage.Target.Calls != turns {
		t.Fatalf("%d conversations in %d calls, want 200 in %d", len(run.Results), run.Usage.Target.Calls, turns)
	}
	passes := make([]int, 4)
	for i, result := range run.Results {
		for j, verdict := range result.Verdicts {
			if verdict.Status == record.Error || (verdict.Status == record.Pass) != want[i][j] {
				t.Errorf("%s: %s is %s: %s", result.ID, verdict.Assertion, verdict.Status, verdict.Reason)
			} else if want[i][j] {
				passes[j]++
			}
		}
	}
	t.Logf("%d turns; passes by check: %v", turns, passes)

	s.digline(0, "promote")
	s.Write("skip.txt", planted)
	caught := fmt.Sprintf("turn %d: %q was called without %q before it", plantedTurn, cancel, lookup)
	wantAll(t, s.digline(1, "check", "--reasons"), planted, caught, "the first that differs")
}

func TestConversationsShareNoSessionAndAKillRepeatsOnlyTheTurnsInFlight(t *testing.T) {
	const cases, samples, turns, concurrency, kills = 150, 2, 4, 64, 3
	var mu sync.Mutex
	owners := map[string]string{}
	var requests, killAt int
	var running *diglineProcess
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		if !gjson.ValidBytes(data) { // cut off by the kill
			return
		}
		body := gjson.ParseBytes(data)
		session, id, messages := r.Header.Get("Session"), body.Get("id").Str, body.Get("messages").Array()
		mu.Lock()
		defer mu.Unlock()
		if owner := owners[session]; owner != "" && owner != id {
			t.Errorf("%s and %s share a session", owner, id)
		}
		for i := 1; i < len(messages); i += 2 {
			if reply := messages[i].Get("content").Str; reply != fmt.Sprintf("%s%d", session, i) {
				t.Errorf("session %s was sent the reply %s", session, reply)
			}
		}
		owners[session] = id
		requests++
		if requests == killAt {
			_ = running.Process.Kill()
		}
		fmt.Fprintf(w, `{"text": "%s%d"}`, session, len(messages))
	}))
	defer server.Close()
	var lines []string
	for i := range cases {
		lines = append(lines, fmt.Sprintf(`{"id":"c%d","turns":["a","b","c","d"]}`, i))
	}
	s := newTalkSuite(t, fmt.Sprintf(`concurrency = %d
samples = %d
min_agreement = 1
record_responses = true
[target]
type = "http"
url = %q
headers = {Session = "{case.session}"}
body = {id = "case.id", messages = "case.messages"}
output_path = "text"
[[assertions]]
type = "affix"
affix = "7"
at = "end"
`, concurrency, samples, server.URL), lines...)
	args := []string{"run"}
	for range kills {
		mu.Lock()
		running, killAt = startDigline(t, s.Dir, args...), requests+270
		mu.Unlock()
		running.ends(t, -1)
		args = []string{"run", "--resume"}
	}
	run := s.run("--resume")
	mu.Lock()
	defer mu.Unlock()
	sessions := map[string]bool{}
	for _, result := range run.Results {
		for _, answer := range result.Responses {
			session := strings.TrimSuffix(answer.Text(), "7")
			sessions[session] = true
			if owners[session] != result.ID || len(answer.Turns) != turns {
				t.Errorf("%s has %d turns, in a session of %s", result.ID, len(answer.Turns), owners[session])
			}
		}
	}
	repeated := requests - cases*samples*turns
	if len(sessions) != cases*samples || run.Tally().Passed != cases || repeated > kills*concurrency {
		t.Errorf("%d sessions, %d cases pass, %d turns repeated", len(sessions), run.Tally().Passed, repeated)
	}
	t.Logf("%d kills repeated %d turns", kills, repeated)
}

func TestEveryCallOfAConversationIsReplayed(t *testing.T) {
	var calls atomic.Int64
	chat := &mockmodel.Server{Answer: func(r mockmodel.Request) mockmodel.Reply {
		switch last := gjson.GetBytes(r.Body, "messages.@reverse.0"); {
		case r.Model == "user":
			return mockmodel.Reply{Text: `{"message": "Where is it?", "status": "goal_met"}`}
		case last.Get("role").Str == "tool":
			return mockmodel.Reply{Text: "It is " + last.Get("content").Str}
		case strings.Contains(last.Get("content").Str, "Where"):
			return mockmodel.Reply{Calls: []mockmodel.Call{{Tool: "find", Arguments: `{"order": 7}`}}}
		}
		return mockmodel.Reply{Text: "Hello."}
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if !strings.HasSuffix(r.URL.Path, "/embeddings") {
			chat.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"data":[{"index":1,"embedding":[3,4]},{"index":0,"embedding":[0,1]}],"usage":{"prompt_tokens":9}}`)
	}))
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "dummy-key")
	script := func(result string) string {
		return `{"id":"a","expected":"It was sent.","turns":["Hi","Hi"],"simulate":{"goal":"g","model":"openai/user"},` +
			`"tool_results":[{"tool":"find","result":"` + result + `"}]}`
	}
	s := newTalkSuite(t, `[target]
type = "provider"
provider = "openai/app"
max_tokens = 100
tools = [{name = "find"}]
[replay]
[[assertions]]
type = "similar"
model = "openai/text-embedding-3-small"
threshold = 0.7
tolerance = 0
`, script("sent"))
	first := s.run()
	if score := first.Results[0].Verdicts[0].Score; calls.Load() != 6 || score == nil || *score != 0.8 {
		t.Fatalf("%d calls gave %+v", calls.Load(), first.Results[0].Verdicts)
	}
	if again := s.run(); calls.Load() != 6 || !again.Calls().Same(first.Calls(), "a", 0) {
		t.Errorf("the same conversation made %d more calls, or others", calls.Load()-6)
	}
	s.Write("cases.jsonl", script("lost"))
	s.run()
	if calls.Load() != 8 {
		t.Errorf("another result made %d calls, want the last reply and its embedding", calls.Load()-6)
	}
}

func TestAConversationIsShownTurnByTurnWithTheStageAtFault(t *testing.T) {
	var source, reply atomic.Value
	source.Store("refunds.md")
	reply.Store("Within 30 days.")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, _ := io.ReadAll(r.Body); strings.Contains(string(data), "Hello") {
			fmt.Fprint(w, `{"text": "Hi <b>there</b>", "found": [], "calls": []}`)
			return
		}
		fmt.Fprintf(w, `{"text": %q, "found": [{"page_content": "A <i>passage</i>", "metadata": {"source": %q}}],
			"calls": [{"tool": "find", "arguments": {"order": 7}, "status": "success", "result": "sent"}]}`,
			reply.Load(), source.Load())
	}))
	defer server.Close()
	s := newTalkSuite(t, `record_responses = true
[target]
type = "http"
url = "`+server.URL+`"
body = {text = "case.message", thread = "case.session"}
output_path = "text"
context_path = "found"
tool_calls_path = "calls"
[[assertions]]
type = "retrieved"
[[assertions]]
type = "contains"
needle = "30"
`, `{"id":"a","sources":["refunds.md"],"turns":["Hello","Until when?"]}`)
	s.Commit("Add the suite")
	s.run()
	s.digline(0, "promote")

	reply.Store("Within a year.")
	s.run()
	wantAll(t, s.digline(1, "compare"), "generation is at fault")
	source.Store("shipping.md")
	s.run()
	public := s.digline(1, "compare", "--format", "markdown")
	wantAll(t, public, "retrieval is at fault")
	for _, private := range []string{"a year", "passage", "Until when", "shipping.md"} {
		if strings.Contains(public, private) {
			t.Errorf("%q is in a log:\n%s", private, public)
		}
	}
	wantAll(t, s.digline(1, "explain", "--case", "a"), "turn 1, user\n", "turn 2, user (the first turn that differs)",
		"retrieved nothing", "retrieved shipping.md", "called find", "→ sent", "retrieval is at fault")
	s.digline(1, "report", "--out", "report.html")
	wantAll(t, s.Read("report.html"), "Turn 2", "first turn that differs", "Hi &lt;b&gt;there", "A &lt;i&gt;passage",
		"shipping.md", "<ins>a year", "retrieval is at fault")
}

// remembering counts each session's messages in memory.
const remembering = `import json, os, collections, http.server
heard = collections.Counter()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        session = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["session"]
        heard[session] += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"count": %d}' % heard[session])
    def do_GET(self):
        self.send_error(404)
    def log_message(self, *args):
        pass
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
`

func TestOneStartedServerKeepsAConversation(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	var cases []string
	for i := range 60 {
		cases = append(cases, fmt.Sprintf(`{"id":"c%d","expected":4,"turns":["a","b","c","d"]}`, i))
	}
	s := newTalkSuite(t, `concurrency = 4
[target]
type = "http"
start = ["python3", "server.py"]
ready = "http://127.0.0.1:${PORT}/"
url = "http://127.0.0.1:${PORT}/"
body = {session = "case.session", text = "case.message"}
output_path = "count"
[[assertions]]
type = "equals"
`, cases...)
	s.Write("server.py", remembering)
	if tally := s.run().Tally(); tally.Passed != len(cases) {
		t.Errorf("%+v", tally)
	}
}

func TestASimulatorIsAGrader(t *testing.T) {
	var move atomic.Value
	move.Store(`{"message": "Hi", "status": "goal_met"}`)
	server := httptest.NewServer(&mockmodel.Server{Answer: func(r mockmodel.Request) mockmodel.Reply {
		if r.Model == "app" {
			return mockmodel.Reply{Text: "Hello"}
		}
		return mockmodel.Reply{Text: move.Load().(string)}
	}})
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "dummy-key")
	const script = `{"id":"a","simulate":{"goal":"g","model":"openai/%s"}}`
	s := newTalkSuite(t, "[target]\ntype = 'provider'\nprovider = 'openai/app'\nmax_tokens = 9\n"+
		"[[assertions]]\ntype = 'contains'\nneedle = 'Hello'\n", fmt.Sprintf(script, "user"))
	s.Commit("Add the suite")
	s.run()
	s.digline(0, "promote")
	s.digline(0, "compare")

	s.Write("cases.jsonl", fmt.Sprintf(script, "another"))
	wantAll(t, s.digline(2, "check"), "case a was edited")

	s.Write("cases.jsonl", fmt.Sprintf(script, "user"))
	move.Store("zqplanted")
	s.digline(2, "run")
	public := s.digline(2, "compare", "--format", "markdown")
	wantAll(t, public, "the simulated user")
	if strings.Contains(public, "zqplanted") {
		t.Errorf("the simulator's reply is in a log:\n%s", public)
	}
}

func TestLocalModelPlaysTheUser(t *testing.T) {
	localModel(t)
	s := newTalkSuite(t, `record_responses = true
[target]
type = "provider"
provider = "openai/local"
system = "You work for a bicycle shop. Answer in one sentence."
max_tokens = 30
allow_truncated = true
temperature = 0
timeout = 600
[[assertions]]
type = "length"
minimum = 1
turn = "every"
`, `{"id":"a","simulate":{"goal":"Find out when the shop opens.","max_turns":2,`+
		`"model":{"model":"openai/local","max_tokens":150,"temperature":0,"timeout":600}}}`)
	result := s.run().Results[0]
	if result.Verdicts[0].Status != record.Pass {
		t.Fatalf("%+v", result.Verdicts[0])
	}
	answer := result.Responses[0]
	if !answer.Turns[0].Simulated || answer.Ended == record.EndedScript {
		t.Errorf("the model did not play the user: %+v", answer)
	}
	t.Logf("ended by %s:\n%s", answer.Ended, record.Transcript(record.Messages(nil, answer.Turns)))
}

func TestLocalModelTellsAParaphraseFromAnotherTopic(t *testing.T) {
	address := os.Getenv("DIGLINE_TEST_EMBEDDINGS_URL")
	if address == "" {
		t.Skip("set DIGLINE_TEST_EMBEDDINGS_URL to a local server of an embedding model")
	}
	t.Setenv("OPENAI_API_KEY", "dummy")
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer echo.Close()
	const line = `{"id":%q,"vars":{"text":%[1]q},"expected":"You can get a refund within 30 days."}`
	s := newTalkSuite(t, `[target]
type = "http"
url = "`+echo.URL+`"
body = {text = "case.vars.text"}
output_path = "text"
[[assertions]]
type = "similar"
model = {model = "openai/all-minilm", base_url = "`+address+`"}
threshold = 0.5
tolerance = 0
`, fmt.Sprintf(line, "We give your money back for up to a month."), fmt.Sprintf(line, "The frame is made of steel."))
	for i, result := range s.run().Results {
		if v := result.Verdicts[0]; v.Status != []record.Status{record.Pass, record.Fail}[i] {
			t.Errorf("%s is %s", result.ID, v.Status)
		}
		t.Logf("%s: %s", result.ID, result.Verdicts[0].Reason)
	}
}
