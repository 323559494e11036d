package suite

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

const httpTimeout = 30 * time.Second

func (l *loader) readTarget(t *form.Table) {
	if !t.Has("type") {
		t.Problem("", `type is required: "command", "http" or "provider"`)
	}
	switch t.Choice("type", "", "command", "http", "provider") {
	case "command":
		l.Target.Command = readCommandTarget(t)
	case "http":
		l.Target.HTTP = readHTTPTarget(t)
	case "provider":
		l.Target.Provider = l.readProviderTarget(t)
	default:
		// Without a type there is no telling which keys are unknown.
		return
	}
	t.Done()
}

func readCommandTarget(t *form.Table) *CommandTarget {
	target := &CommandTarget{Program: *check.ParseProgram(t)}
	target.RequestsPerMinute, _ = t.Positive("requests_per_minute")
	return target
}

func readHTTPTarget(t *form.Table) *HTTPTarget {
	t.Require("url")
	t.Refuse("request", "describe the request in [target.body], or use a command target")
	t.Refuse("api_key", `a key in the suite would be committed: `+
		`send it from the environment, as headers = { Authorization = "Bearer ${API_KEY}" }`)
	t.Refuse("pricing", "an endpoint reports its own cost: set cost_path")
	target := &HTTPTarget{
		Server: readServer(t),
		URL:    readURL(t), Headers: llm.ParseHeaders(t.Table("headers")), Limits: llm.ParseLimits(t, httpTimeout),
		OutputPath: check.ParsePath(t, "output_path"), CostPath: check.ParsePath(t, "cost_path"),
		LatencyPath: check.ParsePath(t, "latency_from_response"), UsagePath: check.ParsePath(t, "usage_path"),
		ConfigPath: check.ParsePath(t, "config_path"), ToolsPath: check.ParsePath(t, "tools_path"),
		ContextPath:   check.ParsePath(t, "context_path"),
		ToolCallsPath: check.ParsePath(t, "tool_calls_path"), ExpectConfig: readExpectedConfig(t),
	}
	for _, name := range slices.Sorted(maps.Keys(target.Headers)) {
		checkReferencesIn(t, form.Path{"headers", name}, target.Headers[name])
	}
	target.Method = t.Choice("method", "", "GET", "POST", "PUT", "PATCH", "DELETE")
	target.Stream = t.Choice("stream", "", SSE, NDJSON)
	target.OutputEvent, target.StreamEnd = t.Text("output_event", ""), t.Text("stream_end", "")
	if target.Stream != SSE {
		t.Require("output_path")
	}
	if target.Method == "GET" { //nolint:usestdlibvars // this package may not import net/http
		t.Refuse("body", "a GET has none: put {case.vars.NAME} in the url")
	} else if !HasReference(target.URL) {
		t.Require("body")
	}
	if body := t.Table("body"); body != nil {
		target.Body = withReferences(body, nil, body.Values()).(record.Object)
	}
	return target
}

// readURL never quotes the address, which may hold a secret.
func readURL(t *form.Table) string {
	address := t.Text("url", "")
	checkReferencesIn(t, form.Path{"url"}, address)
	if HasReference(llm.HostOf(address)) {
		t.Problem("url", "a case may fill the url's path and query, but not its host")
		return address
	}
	if address == "" || strings.Contains(address, "${") {
		return address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		t.Problem("url", `url must be a whole address, such as "http://127.0.0.1:8080/answer"`)
	}
	return address
}

func readExpectedConfig(target *form.Table) record.Object {
	t := target.Table("expect_config")
	if t == nil {
		return nil
	}
	if len(t.Values()) == 0 {
		t.Problem("", "expect_config must not be empty")
	}
	if !target.Has("config_path") {
		t.Problem("", "expect_config needs config_path, the place where the response reports its configuration")
	}
	for _, key := range ConfigKeys {
		switch value, _ := t.Any(key); value.(type) {
		case []any, record.Object:
			t.Problem(key, "%s must be text, a number, true or false, not %s", key, form.Describe(value))
		}
	}
	t.Done()
	return t.Values()
}
