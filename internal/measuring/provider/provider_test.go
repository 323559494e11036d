package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/record"
)

const key = "sk-CANARY"

// The SDKs see dummy credentials and nothing else of this machine's.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if maker, _, _ := strings.Cut(name, "_"); maker == "AWS" || maker == "OPENAI" || maker == "ANTHROPIC" || maker == "GOOGLE" {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GEMINI_API_KEY": key, "OPENAI_API_KEY": key, "ANTHROPIC_API_KEY": key, "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": "dummy-secret",
		"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "5",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

var (
	options  = target.Options{Providers: Open, Concurrency: 16}
	question = &check.Case{Vars: record.Object{"q": `{q} {{7*7}} "<&>`, "tone": "kind"}}
)

type fixture struct {
	mockmodel.Server
	suite.ProviderTarget
}

func newFixture(t testing.TB, provider string) *fixture {
	f := &fixture{}
	server := httptest.NewServer(&f.Server)
	t.Cleanup(server.Close)
	templates := []suite.Template{{Role: llm.System, Text: "Be {tone}"}, {Role: llm.User, Text: "Q: {q}"}}
	f.ProviderTarget = suite.ProviderTarget{Templates: templates, Model: llm.Model{
		Provider: provider, Name: "vendor/m:1", MaxTokens: 64000, BaseURL: server.URL,
		Pricing: &llm.Pricing{Input: 1, Output: 2, CacheRead: new(0.5)}, Limits: llm.Limits{Timeout: time.Minute},
	}}
	return f
}

func (f *fixture) ask(t *testing.T) (*target.Reply, error) {
	t.Helper()
	opened, err := target.Open(t.Context(), suite.Target{Provider: &f.ProviderTarget}, options)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	return opened.Answer(t.Context(), question)
}

// exchange returns the one request that was sent, and the reply made of the model's.
func (f *fixture) exchange(t *testing.T, said mockmodel.Reply) (mockmodel.Request, *target.Reply) {
	t.Helper()
	sent := make(chan mockmodel.Request, 1)
	f.Answer = func(r mockmodel.Request) mockmodel.Reply {
		sent <- r
		return said
	}
	reply, err := f.ask(t)
	if err != nil {
		t.Fatal(err)
	}
	return <-sent, reply
}

func eachProvider(t *testing.T, test func(*testing.T, string)) {
	for _, provider := range llm.Providers {
		t.Run(provider.Name, func(t *testing.T) {
			t.Parallel()
			test(t, provider.Name)
		})
	}
}

func TestSuccess(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := newFixture(t, provider)
		sent, reply := f.exchange(t, mockmodel.Reply{Text: "yes", Model: "m-0102", InputTokens: 1e6, OutputTokens: 2e6, CachedTokens: 4e6})
		if sent.User != `Q: {q} {{7*7}} "<&>` || sent.System != "Be kind" || sent.Model != "vendor/m:1" || *reply.Input != sent.User {
			t.Errorf("sent %s", sent.Body)
		}
		if !strings.Contains(fmt.Sprint(sent.HTTP.Header), key) {
			t.Errorf("no key in %v", sent.HTTP.Header)
		}
		for _, unasked := range []string{"temperature", "top_p", "topP", "top_k", "seed", "tool", "response_format"} {
			if strings.Contains(string(sent.Body), unasked) {
				t.Errorf("%s was sent: %s", unasked, sent.Body)
			}
		}
		if *reply.Output != "yes" || reply.Finish != "stop" || reply.Usage.Input != 1e6 || *reply.CostUSD != 7 || f.Requests() != 1 {
			t.Errorf("%+v", reply)
		}
		if provider != "bedrock" && reply.Config["resolved_model"] != "m-0102" {
			t.Error(reply.Config)
		}
	})
}

func TestSettingsAndTools(t *testing.T) {
	const schema = `{"type":"object","properties":{"why":{},"n":{"type":"integer"}},"additionalProperties":false}`
	want := map[string]map[string]string{
		"openai": {"temperature": "0.1", "max_tokens": "64000", "tools.0.function.parameters": schema, "top_k": "5",
			"response_format": `{"type":"json_object"}`, "tools.1.function.parameters.type": "object"},
		"anthropic": {"max_tokens": "64000", "tools.0.input_schema": schema},
		"bedrock": {"inferenceConfig.temperature": "0.1", "inferenceConfig.maxTokens": "64000", "additionalModelRequestFields.top_k": "5",
			"toolConfig.tools.0.toolSpec.inputSchema.json": schema},
	}
	eachProvider(t, func(t *testing.T, provider string) {
		f := newFixture(t, provider)
		f.Tools = []llm.Tool{
			{Name: "find", Description: "finds", Parameters: []byte(schema)},
			{Name: "now", Parameters: []byte(`{"type":"object"}`)},
		}
		f.Model.Temperature, f.ResponseFormat = new(0.1), []byte(`{"type":"json_object"}`)
		f.Model.ExtraBody = []byte(`{"top_k":5,"additionalModelRequestFields":{"top_k":5}}`)
		sent, reply := f.exchange(t, mockmodel.Reply{Calls: []mockmodel.Call{{Tool: "find", Arguments: `{"n":7}`}}})
		for path, value := range want[provider] {
			if got := gjson.GetBytes(sent.Body, path).String(); got != value {
				t.Errorf("%s = %s, want %s", path, got, value)
			}
		}
		if reply.Finish != "tool_use" || *reply.Tools[0] != "find" || *reply.ToolCalls[0].Arguments != `{"n":7}` {
			t.Errorf("%+v %s", reply, *reply.ToolCalls[0].Arguments)
		}
	})
}

func TestPrefill(t *testing.T) {
	f := newFixture(t, "anthropic")
	f.Prefill = "{"
	if sent, reply := f.exchange(t, mockmodel.Reply{Text: "}"}); sent.Prefill != "{" || *reply.Output != "{}" {
		t.Errorf("sent %s, got %s", sent.Body, *reply.Output)
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := newFixture(t, provider)
		f.Model.Limits.Retries = 3
		f.Script(mockmodel.Fault{Status: 429, RetryAfter: "0"}, mockmodel.Fault{Status: 529, RetryAfter: "0"}, mockmodel.Fault{Cut: true})
		if _, err := f.ask(t); err != nil || f.Requests() != 4 {
			t.Errorf("%d requests, %v", f.Requests(), err)
		}
	})
}

func TestFaults(t *testing.T) {
	type fault = mockmodel.Fault
	spent := map[string]*fault{
		"openai":    {Status: 429, Code: "insufficient_quota"},
		"anthropic": {Status: 400, Code: "invalid_request_error", Message: "Your credit balance is too low"},
		"gemini":    {Status: 429, Code: "GenerateRequestsPerDayPerProjectPerModel"},
		"bedrock":   {Status: 400, Code: "ServiceQuotaExceededException"},
	}
	eachProvider(t, func(t *testing.T, provider string) {
		for _, row := range []struct {
			cause             string
			said              mockmodel.Reply
			retries, requests int
			fatal, charged    bool
		}{
			{cause: "HTTP 503", said: mockmodel.Reply{Fault: &fault{Status: 503, RetryAfter: "0"}}, requests: 1},
			{cause: "asks to wait 10m0s", said: mockmodel.Reply{Fault: &fault{Status: 429, RetryAfter: "600"}}, retries: 2, requests: 1, fatal: true},
			{cause: "HTTP 500", said: mockmodel.Reply{Fault: &fault{Status: 500, RetryAfter: "0"}}, retries: 2, requests: 3},
			{cause: "HTTP 401", said: mockmodel.Reply{Fault: &fault{Status: 401, Message: "bad key " + key}}, retries: 2, requests: 1, fatal: true},
			{cause: "HTTP 403", said: mockmodel.Reply{Fault: &fault{Status: 403, Message: "flagged"}}, retries: 2, requests: 1},
			{cause: "model's name", said: mockmodel.Reply{Fault: &fault{Status: 404}}, retries: 2, requests: 1, fatal: true},
			{cause: "quota", said: mockmodel.Reply{Fault: spent[provider]}, retries: 2, requests: 1, fatal: true},
			{cause: "broke before", said: mockmodel.Reply{Fault: &fault{Cut: true}}, requests: 1},
			{cause: "provider's format", said: mockmodel.Reply{Fault: &fault{}}, retries: 2, requests: 1},
			{cause: "provider's format", said: mockmodel.Reply{Fault: &fault{Message: "{}"}}, requests: 1},
			{cause: "provider's format", said: mockmodel.Reply{Fault: &fault{Message: "<html>" + key}}, requests: 1},
			{cause: "empty reply", retries: 2, requests: 1, charged: true},
			{cause: "truncated", said: mockmodel.Reply{Text: "The", Truncated: true}, requests: 1, charged: true},
			{cause: "refused", said: mockmodel.Reply{Text: "No", Refused: true}, requests: 1, charged: true},
		} {
			f := newFixture(t, provider)
			f.Model.Limits.Retries = row.retries
			f.Answer = func(mockmodel.Request) mockmodel.Reply { return row.said }
			_, err := f.ask(t)
			got, ok := errors.AsType[*target.Fault](err)
			if !ok || !strings.Contains(got.Cause, row.cause) || strings.Contains(got.Error(), "CANARY") ||
				got.Fatal != row.fatal || (got.CostUSD != nil) != row.charged || f.Requests() != row.requests {
				t.Errorf("%s: %d requests, %#v", row.cause, f.Requests(), err)
			}
		}
		f := newFixture(t, provider)
		f.Model.Limits.Timeout = 300 * time.Millisecond
		f.Script(fault{Hang: true})
		if _, err := f.ask(t); err == nil || !strings.Contains(err.Error(), "timed out") {
			t.Error(err)
		}
	})
}

func TestMissingKeyRefusesAtOpen(t *testing.T) {
	for provider, want := range map[string]string{"gemini": "GEMINI_API_KEY", "openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "bedrock": "no AWS credentials"} {
		t.Setenv(strings.Replace(want, "no AWS credentials", "AWS_ACCESS_KEY_ID", 1), "")
		spec := suite.Target{Provider: &suite.ProviderTarget{Model: llm.Model{Provider: provider, Name: "m"}}}
		if _, err := target.Open(t.Context(), spec, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", provider, err)
		}
	}
}

func TestCompatibleServerFromTheEnvironment(t *testing.T) {
	f := newFixture(t, "openai")
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("OPENAI_BASE_URL", f.Model.BaseURL+"/deployments/d?api-version=2026")
	f.Model.BaseURL, f.Model.TokenParam, f.Model.Pricing = "", "max_completion_tokens", nil
	sent, reply := f.exchange(t, mockmodel.Reply{Text: "yes"})
	if sent.HTTP.RequestURI != "/deployments/d/chat/completions?api-version=2026" || sent.HTTP.Header.Get("Authorization") != "" ||
		!gjson.GetBytes(sent.Body, "max_completion_tokens").Exists() || reply.CostUSD != nil || reply.Config["base_url"] != nil {
		t.Errorf("%s %v %s %+v", sent.HTTP.RequestURI, sent.HTTP.Header, sent.Body, reply)
	}
}

func TestJudgeDoesWithoutJSONMode(t *testing.T) {
	f := newFixture(t, "openai")
	f.Answer = func(r mockmodel.Request) mockmodel.Reply {
		if gjson.GetBytes(r.Body, "response_format").Exists() {
			return mockmodel.Reply{Fault: &mockmodel.Fault{Status: 400, Message: "response_format is not supported"}}
		}
		return mockmodel.Reply{Text: r.System + r.User}
	}
	tools, err := target.OpenTools(t.Context(), []*check.Rule{{Model: &f.Model}}, options)
	if err != nil {
		t.Fatal(err)
	}
	defer tools.Close()
	for range 2 {
		if reply, err := tools.Ask(t.Context(), &f.Model, "a", "b"); err != nil || *reply.Output != "ab" || reply.CostUSD == nil {
			t.Fatal(reply, err)
		}
	}
	if f.Requests() != 3 {
		t.Errorf("%d requests, want one refusal and two answers", f.Requests())
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":null,"refusal":"no"}}],"usage":{"prompt_tokens":1,"prompt_tokens_details":{"cached_tokens":5}}}`)
	f.Add(`{"content":[{"type":"tool_use","name":"f","input":{}}],"usage":{"input_tokens":-1}}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, read := range []func([]byte) (*target.Completion, error){readChatCompletion, readResponse, readMessage, readGemini} {
			if c, err := read([]byte(body)); err == nil && c.Usage != nil && c.Usage.Input < 0 {
				t.Errorf("negative usage from %s", body)
			}
		}
	})
}

func BenchmarkOpenAI(b *testing.B) {
	opened, err := target.Open(b.Context(), suite.Target{Provider: &newFixture(b, "openai").ProviderTarget}, options)
	if err != nil {
		b.Fatal(err)
	}
	defer opened.Close()
	if err := parallel.Each(b.Context(), b.N, 16, func(ctx context.Context, _ int) error {
		_, err := opened.Answer(ctx, question)
		return err
	}); err != nil {
		b.Fatal(err)
	}
}
