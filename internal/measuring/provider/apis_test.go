package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/record"
)

// eachAPI covers every way to reach a model.
func eachAPI(t *testing.T, test func(*testing.T, *fixture)) {
	for _, way := range []string{
		"openai", "openai stream", "openai responses", "openai responses stream",
		"anthropic", "anthropic stream", "gemini", "bedrock",
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, strings.Fields(way)[0])
			f.Model.Stream = strings.Contains(way, "stream")
			if strings.Contains(way, "responses") {
				f.Model.API = llm.ResponsesAPI
			}
			test(t, f)
		})
	}
}

// complete sends a request straight to the fixture's client.
func (f *fixture) complete(t *testing.T, request llm.Request) (body []byte) {
	t.Helper()
	base, _ := url.Parse(f.Model.BaseURL)
	client, err := Open(t.Context(), target.Connection{
		Model: &f.Model, BaseURL: base, HTTP: http.DefaultClient, Secrets: &secret.Set{},
	})
	if err != nil {
		t.Fatal(err)
	}
	f.Answer = func(r mockmodel.Request) mockmodel.Reply {
		body = r.Body
		return mockmodel.Reply{Text: "yes"}
	}
	request.Responses = f.Model.API == llm.ResponsesAPI
	if _, err := client.Complete(t.Context(), &request); err != nil {
		t.Fatal(err)
	}
	return body
}

func (f *fixture) expect(t *testing.T, body []byte, byAPI map[string]map[string]string) {
	t.Helper()
	for path, want := range byAPI[cmp.Or(f.Model.API, f.Model.Provider)] {
		if got := gjson.GetBytes(body, path).String(); got != want {
			t.Errorf("%s = %s, want %s in %s", path, got, want, body)
		}
	}
}

func TestTextToolsAndTheBill(t *testing.T) {
	eachAPI(t, func(t *testing.T, f *fixture) {
		f.Model.Pricing = &llm.Pricing{Input: 1, Output: 10, CacheRead: new(100.0), CacheWrite: new(1000.0)}
		if f.Model.Provider == "gemini" { // it does not count writes apart
			f.Model.Pricing.CacheWrite = new(1.0)
		}
		bill := record.Float(1 + 10*(2+3) + 100*4 + 5**f.Model.Pricing.CacheWrite)
		for _, inTotal := range []bool{false, true} {
			_, reply := f.exchange(t, mockmodel.Reply{
				Text: "one moment, please", Calls: []mockmodel.Call{{Tool: "find", Arguments: `{"n":7}`}},
				InputTokens: 1e6, OutputTokens: 2e6, ThinkingTokens: 3e6, CachedTokens: 4e6, CacheWriteTokens: 5e6,
				ThinkingInTotal: inTotal,
			})
			if (reply.FirstTokenMS != nil) != f.Model.Stream {
				t.Errorf("first token after %v", reply.FirstTokenMS)
			}
			if *reply.Output != "one moment, please" || reply.Finish != "tool_use" || *reply.CostUSD != bill ||
				*reply.Tools[0] != "find" || *reply.ToolCalls[0].Arguments != `{"n":7}` {
				t.Errorf("%q, $%v of %v, %+v", *reply.Output, *reply.CostUSD, bill, reply)
			}
		}
	})
}

func TestHalfAnAnswer(t *testing.T) {
	eachAPI(t, func(t *testing.T, f *fixture) {
		replies := map[string]mockmodel.Reply{"truncated": {Truncated: true}, "refused": {Refused: true}}
		if f.Model.Stream {
			replies["broke before"] = mockmodel.Reply{BreakStream: true}
		}
		for cause, said := range replies {
			said.Text = "half of it"
			f.Answer = func(mockmodel.Request) mockmodel.Reply { return said }
			if _, err := f.ask(t); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: %v", cause, err)
			}
		}
	})
}

func TestChatFilesCacheMarksAndSchema(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{},"a":{}}}`
	files := llm.Message{Role: llm.User, Parts: []llm.Part{
		{Text: "see"}, {File: &llm.File{Name: "a.png", MediaType: "image/png", Data: []byte("png")}},
		{Text: "\n"}, {File: &llm.File{Name: "in/b.pdf", MediaType: "application/pdf", Data: []byte("pdf")}},
	}}
	eachAPI(t, func(t *testing.T, f *fixture) {
		f.Model.ExtraBody = []byte(`{"z":1,"reasoning_effort":"low","generationConfig":{"topK":2}}`)
		body := f.complete(t, llm.Request{
			Messages:       append(llm.Chat("rules", "q"), llm.TextMessage(llm.Assistant, "a"), files),
			ResponseFormat: []byte(`{"type":"json_schema","json_schema":{"name":"n","schema":` + schema + `}}`),
			Tools:          []llm.Tool{{Name: "find", Parameters: []byte(schema)}}, CacheAfter: []int{0},
		})
		f.expect(t, body, map[string]map[string]string{
			"openai": {
				"messages.0.content.0.prompt_cache_breakpoint.mode": "explicit", "messages.2.role": "assistant",
				"messages.3.content.1.image_url.url": "data:image/png;base64,cG5n", "reasoning_effort": "low",
				"messages.3.content.2.file.filename": "b.pdf", "response_format.json_schema.schema": schema, "z": "1",
			},
			"responses": {
				"input.0.content.0.prompt_cache_breakpoint.mode": "explicit", "input.2.role": "assistant",
				"input.3.content.1.image_url": "data:image/png;base64,cG5n", "store": "false", "z": "1",
				"input.3.content.2.file_data": "data:application/pdf;base64,cGRm", "max_output_tokens": "64000",
				"text.format.schema": schema, "text.format.type": "json_schema", "tools.0.parameters": schema,
				"tools.0.strict": "false", "reasoning.effort": "low", "reasoning_effort": "",
			},
			"anthropic": {
				"system.0.cache_control.type": "ephemeral", "messages.1.role": "assistant", "z": "1",
				"messages.2.content.1.source.data": "cG5n", "messages.2.content.2.type": "document",
				"output_config.format.schema": schema,
			},
			"gemini": {
				"systemInstruction.parts.0.text": "rules", "contents.1.role": "model", "z": "1",
				"contents.2.parts.1.inlineData.data": "cG5n", "contents.2.parts.2.inlineData.mimeType": "application/pdf",
				"generationConfig.responseJsonSchema": schema, "generationConfig.maxOutputTokens": "64000",
				"generationConfig.topK": "2", "tools.0.functionDeclarations.0.parametersJsonSchema": schema,
			},
			"bedrock": {
				"system.1.cachePoint.type": "default", "messages.1.role": "assistant", "z": "1",
				"messages.2.content.1.image.source.bytes": "cG5n", "messages.2.content.2.document.format": "pdf",
				"outputConfig.textFormat.structure.jsonSchema.schema": schema,
			},
		})
	})
}

func TestOwnKeyAndHeaders(t *testing.T) {
	t.Setenv("OTHER", "other-server-9f8e7d6c")
	t.Setenv("TEAM", "blue")
	// The AWS SDK sends a token to an https address only.
	options.Transport = func(network http.RoundTripper) http.RoundTripper {
		return transportFunc(func(r *http.Request) (*http.Response, error) {
			r.URL.Scheme = "http"
			return network.RoundTrip(r)
		})
	}
	defer func() { options.Transport = nil }()
	for _, provider := range llm.Providers {
		f := newFixture(t, provider.Name)
		f.Model.BaseURL = strings.Replace(f.Model.BaseURL, "http", "https", 1)
		f.Model.KeyVariable, f.Model.Headers = "OTHER", map[string]string{"x-team": "${TEAM}"}
		sent, _ := f.exchange(t, mockmodel.Reply{Text: "yes"})
		all := fmt.Sprint(sent.HTTP.Header)
		if !strings.Contains(all, "other-server") || strings.Contains(all, key) || sent.HTTP.Header.Get("X-Team") != "blue" {
			t.Errorf("%s: %s", provider.Name, all)
		}
		f.Answer, f.Model.Limits.Retries = nil, 0
		f.Script(mockmodel.Fault{Status: 400, Message: "what is other-server-9f8e7d6c?"})
		if _, err := f.ask(t); err == nil || strings.Contains(err.Error(), "9f8e") {
			t.Errorf("%s: %v", provider.Name, err)
		}
		f.Model.KeyVariable = "UNSET"
		if _, err := target.Open(t.Context(), suite.Target{Provider: &f.ProviderTarget}, options); err == nil {
			t.Errorf("%s: the usual key stood in", provider.Name)
		}
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-One: 1\nX-Two: a:b\n")
	sent, _ := newFixture(t, "anthropic").exchange(t, mockmodel.Reply{Text: "yes"})
	if sent.HTTP.Header.Get("X-One") != "1" || sent.HTTP.Header.Get("X-Two") != "a:b" {
		t.Error(sent.HTTP.Header)
	}
}

func TestResponsesIsChosenWhereAModelNeedsIt(t *testing.T) {
	f := newFixture(t, "openai")
	f.Answer = func(r mockmodel.Request) mockmodel.Reply {
		if r.API == "chat" {
			return mockmodel.Reply{Fault: &mockmodel.Fault{Status: 400, Message: "To use function tools, use /v1/responses"}}
		}
		return mockmodel.Reply{Text: "yes"}
	}
	if _, err := f.ask(t); err != nil || f.Requests() != 2 {
		t.Errorf("%d requests, %v", f.Requests(), err)
	}
	f.Model.Name = "gpt-5-pro"
	if _, err := f.ask(t); err != nil || f.Requests() != 3 {
		t.Errorf("listed: %d requests, %v", f.Requests(), err)
	}
	f.Model.API = llm.ChatAPI
	if _, err := f.ask(t); err == nil {
		t.Error("the suite's choice was overruled")
	}
}

func TestAJudgeIsHeldToASchemaWhereItCanBe(t *testing.T) {
	for _, row := range []struct{ judge, rejects, path, want string }{
		{"openai/m", "none", "response_format.json_schema.schema.required", `["score","reason"]`},
		{"openai/m", "json_schema", "response_format.type", "json_object"},
		{"openai/m", "response_format", "response_format", ""},
		{"anthropic/claude-haiku-4-5", "none", "output_config.format.type", "json_schema"},
		{"anthropic/claude-haiku-4-5", "output_config", "output_config", ""},
		{"anthropic/m", "none", "output_config", ""},
		{"gemini/m", "none", "generationConfig.responseJsonSchema.type", "object"},
	} {
		f := newFixture(t, "")
		rule := check.Parse(form.New(record.Object{
			"type": "llm_rubric", "rubric": "r", "threshold": 0.5, "tolerance": 0.0,
			"judge": record.Object{"model": row.judge, "base_url": f.Model.BaseURL},
		}), 1)
		f.Answer = func(r mockmodel.Request) mockmodel.Reply {
			if bytes.Contains(r.Body, []byte(row.rejects)) {
				return mockmodel.Reply{Fault: &mockmodel.Fault{Status: 400, Message: row.rejects + " is not supported"}}
			}
			return mockmodel.Reply{Text: "=" + gjson.GetBytes(r.Body, row.path).String()}
		}
		tools, err := target.OpenTools(t.Context(), []*check.Rule{rule}, options)
		if err != nil {
			t.Fatal(err)
		}
		if reply, err := tools.Ask(t.Context(), rule.Model, "a", "b"); err != nil || *reply.Output != "="+row.want {
			t.Errorf("%+v: %+v, %v", row, reply, err)
		}
		tools.Close()
	}
}

func TestOddReplies(t *testing.T) {
	chat := func(content string) string {
		return `{"choices":[{"finish_reason":"stop","message":{"content":` + content + `}}]}`
	}
	for _, row := range []struct{ provider, body, want string }{
		{"openai", chat(`[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"a"},` +
			`{"type":"reasoning","text":"hm"},{"type":"text","text":"b"}]`), "=ab"},
		{"openai", chat(`[{"type":"text","text":"a"},{"type":"refusal","refusal":"no"}]`), "provider's format"},
		{"openai", chat(`5`), "provider's format"},
		{"openai", chat(`{"text":"a"}`), "provider's format"},
		{"openai", `{"choices":[{"finish_reason":"error","error":{"code":502},"message":{"content":"a"}}]}`, "HTTP 502"},
		{"anthropic", `{"stop_reason":"end_turn","content":[{"type":"text","text":5}]}`, "provider's format"},
		{"gemini", `{"promptFeedback":{"blockReason":"OTHER"}}`, "content filter"},
		{"gemini", `{"candidates":[{"content":{"parts":[{"text":"a"}]}}],"usageMetadata":{"promptTokenCount":1}}`, "broke off"},
	} {
		f := newFixture(t, row.provider)
		f.Script(mockmodel.Fault{Message: row.body})
		reply, err := f.ask(t)
		if err == nil && "="+*reply.Output != row.want || err != nil && !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s: %+v, %v", row.body, reply, err)
		}
	}
	f := newFixture(t, "openai")
	f.Templates[1].Text = strings.Repeat("word ", 20_000)
	f.Answer = func(mockmodel.Request) mockmodel.Reply { return mockmodel.Reply{Text: "a", InputTokens: 4096} }
	if _, err := f.ask(t); err == nil || !strings.Contains(err.Error(), "only a part of the prompt") {
		t.Error(err)
	}
}
