package target

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

const (
	sseType    = "text/event-stream; charset=utf-8"
	ndjsonType = "application/x-ndjson"
)

func data(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func chunk(content, finish string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"content":%s},"finish_reason":%s}]}`, content, finish)
}

func TestStreams(t *testing.T) {
	const a, b = `{"answer":"a"}`, `{"answer":" b"}`
	chat := func(s *suite.HTTPTarget) { s.OutputPath = "choices.0.delta.content" }
	end := func(marker string) func(*suite.HTTPTarget) { return func(s *suite.HTTPTarget) { s.StreamEnd = marker } }
	for name, row := range map[string]struct {
		contentType, body string
		set               func(*suite.HTTPTarget)
		want, cause       string
	}{
		"marker":        {sseType, ": hello\r\n\r\n" + data(a, `{"step":1}`, b) + "data: [DONE]\n", nil, "a b", ""},
		"named end":     {sseType, data(a) + "event: ping\ndata: 12:00\n\nevent: end\ndata: bye\n\n" + data(b), nil, "a", ""},
		"finish reason": {sseType, data(chunk("null", "null"), chunk(`"a"`, `"stop"`), `{"choices":[]}`), chat, "a", ""},
		"lines":         {ndjsonType, a + "\r\n\n" + `{"answer":" b","done":true}`, nil, "a b", ""},
		"declared":      {"text/plain", a + "\n" + `{"done":true}`, func(s *suite.HTTPTarget) { s.Stream = suite.NDJSON }, "a", ""},
		"plain text":    {sseType, data("a", " b\ndata: c", "42", "[DONE]"), func(s *suite.HTTPTarget) { s.OutputPath = "" }, "a b\nc42", ""},
		"strings":       {sseType, data(`"a"`, `" b"`, "[DONE]"), func(s *suite.HTTPTarget) { s.OutputPath = "." }, "a b", ""},
		"one object":    {sseType, data(`{"answer":{"n":1}}`, "[DONE]"), nil, `{"n":1}`, ""},
		"own path":      {ndjsonType, a + "\n" + `{"meta":{"last":true}}`, end("meta.last"), "a", ""},
		"own marker":    {sseType, data(a, "<END>"), end("<END>"), "a", ""},
		"on close":      {sseType, data(a, b), end(suite.OnClose), "a b", ""},
		"chosen events": {
			sseType, data(`{"type":"thought","answer":"x"}`, `{"type":"text","answer":"a"}`, `{"type":"message_stop"}`),
			func(s *suite.HTTPTarget) { s.OutputEvent = "text" }, "a", "",
		},

		"no end":         {sseType, data(a, b), nil, "", "broke off"},
		"not done":       {ndjsonType, `{"answer":"a","done":false}`, nil, "", "broke off"},
		"another end":    {sseType, data(a, `{"done":true}`), end("last"), "", "broke off"},
		"after a tool":   {sseType, data(chunk(`"a"`, `"tool_calls"`)), chat, "", "broke off"},
		"a second turn":  {sseType, data(chunk(`"a"`, `"stop"`), chunk(`"b"`, "null")), chat, "", "broke off"},
		"half an event":  {sseType, data(a) + `data: {"answ`, end(suite.OnClose), "", "is not JSON"},
		"error event":    {sseType, data(a) + "event: error\ndata: boom\n\n" + data("[DONE]"), nil, "", "reported an error"},
		"error field":    {ndjsonType, a + "\n" + `{"error":"boom","done":true}`, nil, "", "reported an error"},
		"aborted":        {sseType, data(chunk(`"a"`, `"abort"`), "[DONE]"), chat, "", "reported an error"},
		"wrong path":     {sseType, data(`{"text":"a"}`, "[DONE]"), nil, "", "nothing at output_path"},
		"mixed":          {sseType, data(a, `{"answer":1}`, "[DONE]"), nil, "", "not all are text"},
		"a large answer": {ndjsonType, strings.Repeat(`{"answer":"`+strings.Repeat("x", 1<<20)+"\"}\n", 17), nil, "", "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			spec, _ := serve(t, saying(200, row.body, "Content-Type", row.contentType))
			if row.set != nil {
				row.set(spec)
			}
			if row.cause != "" {
				faultOf(t, openHTTP(t, spec), caseOf("c", ""), row.cause)
			} else if got := *answer(t, openHTTP(t, spec), caseOf("c", "")).Output; got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestNoBeginningOfAStreamIsAnAnswer(t *testing.T) {
	for format, whole := range map[string]string{
		suite.SSE:    data(`{"answer":"a"}`, `{"answer":"b"}`) + "data: [DONE]",
		suite.NDJSON: `{"answer":"a"}` + "\n" + `{"answer":"b","done":true}`,
	} {
		e := &endpoint{spec: endpointAt(""), server: newServer("s", llm.Limits{}, Options{}.complete())}
		for n := range len(whole) + 1 {
			_, err := e.readStream(&http.Response{Body: io.NopCloser(strings.NewReader(whole[:n]))}, format)
			if (err == nil) != (n == len(whole)) {
				t.Errorf("%q: %v", whole[:n], err)
			}
		}
	}
}

func TestABrokenConnectionEndsNoStream(t *testing.T) {
	for contentType, body := range map[string]string{sseType: data(`{"answer":"a"}`), ndjsonType: `{"answer":"a"}`} {
		spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			saying(200, body, "Content-Type", contentType)(w, r)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		})
		spec.StreamEnd = suite.OnClose
		faultOf(t, openHTTP(t, spec), caseOf("c", ""), "broke before the answer was whole")
	}
}

func TestAStreamReportsItsFirstTokenAndItsUsage(t *testing.T) {
	spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", sseType)
		for _, event := range []string{`{"answer":"","cost":null}`, `{"answer":"a","cost":1}`, `{"cost":2}`, "[DONE]"} {
			_, _ = io.WriteString(w, data(event))
			w.(http.Flusher).Flush()
			time.Sleep(50 * time.Millisecond)
		}
		// The last event ends the call, although the connection stays.
		<-r.Context().Done()
	})
	spec.CostPath = "cost"
	reply := answer(t, openHTTP(t, spec), caseOf("c", ""))
	if first := *reply.FirstTokenMS; first < 50 || first >= *reply.LatencyMS || *reply.CostUSD != 2 {
		t.Errorf("first token after %v ms of %v, cost %v", first, *reply.LatencyMS, *reply.CostUSD)
	}
}

func TestAVariableStaysTextInEachPlace(t *testing.T) {
	t.Setenv("APP_KEY", "sk-CANARY")
	spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent, _ := record.ParseValue(body)
		segments := strings.Split(r.URL.EscapedPath(), "/")
		seen := []any{r.Method, int64(len(segments)), r.URL.Path, r.URL.Query().Get("q"), r.URL.Query().Get("k"), r.Header.Get("X-Id"), sent}
		_, _ = io.WriteString(w, record.Compact(seen))
	})
	spec.URL += "/ü/v-{case.vars.a b}/x?q={case.vars.a b}&k=${APP_KEY}"
	spec.Method, spec.OutputPath, spec.Headers = "PUT", ".", map[string]string{"X-Id": "id {case.id}"}
	spec.Body = record.Object{"q": "{ ask } {case.vars.a b}: {case.vars.n}"}
	target := openHTTP(t, spec)
	rapid.Check(t, func(rt *rapid.T) {
		pieces := []string{"/", "..", "?", "#", "&k=", "%2F", "+", " ", `"`, `\`, "\n", "é", "${APP_KEY}", "{case.id}"}
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(rt, "text"), "")
		reply := answer(t, target, &check.Case{ID: "c", Vars: record.Object{"a b": text, "n": true}})
		want := []any{"PUT", int64(4), "/ü/v-" + text + "/x", text, "sk-CANARY", "id c", record.Object{"q": "{ ask } " + text + ": true"}}
		if *reply.Output != record.Compact(want) || strings.Contains(*reply.Input, "CANARY") {
			rt.Fatalf("got %s for %s", *reply.Output, *reply.Input)
		}
	})
	faultOf(t, target, &check.Case{ID: "a\r\nb"}, "line break")
}

func TestAGetHasNoBodyAndStaysOnItsPath(t *testing.T) {
	spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"answer":%v}`, r.Method == http.MethodGet && r.ContentLength == 0 && r.Header.Get("Content-Type") == "")
	})
	spec.Method, spec.Body, spec.URL = "GET", nil, spec.URL+"/orders/{case.vars.text}"
	target := openHTTP(t, spec)
	if reply := answer(t, target, caseOf("c", "7")); *reply.Output != "true" || reply.Kind != record.Structured || *reply.Input != `{"text":"7"}` {
		t.Errorf("%s for %s", *reply.Output, *reply.Input)
	}
	faultOf(t, target, caseOf("c", ".."), "another address")
}

func TestAnApplicationGetsAnImageAndAJudgeItsPath(t *testing.T) {
	c := caseOf("echo", "cat.png")
	c.Files = map[string]*llm.File{"text": {MediaType: "image/png", Data: []byte("abc")}}
	spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	spec.OutputPath = "q"
	for _, target := range []Target{openHTTP(t, spec), open(t, app(false, time.Minute), Options{})} {
		reply := answer(t, target, c)
		if !strings.Contains(*reply.Output, "data:image/png;base64,YWJj") || !strings.Contains(*reply.Input, `"cat.png"`) {
			t.Errorf("%s for %s", *reply.Output, *reply.Input)
		}
	}
}
