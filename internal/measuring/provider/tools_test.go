package provider

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/record"
)

func TestEachAPIGetsToolCallsAndResultsInItsOwnForm(t *testing.T) {
	const arguments, id = `{"z":1,"a":2}`, `"c00004001"`
	for _, test := range []struct {
		provider, api string
		want          map[string]string
	}{
		{"openai", llm.ChatAPI, map[string]string{
			"messages.#.role":    `["system","user","assistant","tool","tool"]`,
			"messages.2.content": `"Looking."`, "messages.2.tool_calls.1.id": id, "messages.4.tool_call_id": id,
			"messages.2.tool_calls.1.type": `"function"`, "messages.4.content": `"found"`,
			"messages.2.tool_calls.1.function.arguments|@fromstr": arguments,
		}},
		{"openai", llm.ResponsesAPI, map[string]string{
			"input.#.type":    `["function_call","function_call","function_call_output","function_call_output"]`,
			"input.2.content": `"Looking."`, "input.4.call_id": id, "input.6.call_id": id, "input.6.output": `"found"`,
		}},
		{"anthropic", "", map[string]string{
			"messages.#.role": `["user","assistant","user"]`, "messages.1.content.#.type": `["text","tool_use","tool_use"]`,
			"messages.1.content.2.input": arguments, "messages.1.content.2.id": id, "messages.2.content.1.tool_use_id": id,
			"messages.2.content.0.content": "", "messages.2.content.1.content.0.text": `"found"`,
		}},
		{"gemini", "", map[string]string{
			"contents.#.role": `["user","model","user"]`, "contents.1.parts.2.functionCall.args": arguments,
			"contents.2.parts.1.functionResponse": `{"name":"lookup","response":{"output":"found"}}`,
		}},
		{"bedrock", "", map[string]string{
			"messages.#.role": `["user","assistant","user"]`, "messages.1.content.2.toolUse.input": arguments,
			"messages.1.content.2.toolUse.toolUseId": id, "messages.2.content.1.toolResult.toolUseId": id,
			"messages.2.content.1.toolResult.content.0.text": `"found"`,
		}},
	} {
		f := newFixture(t, test.provider)
		f.Model.API = test.api
		bodies := make(chan []byte, 1)
		f.Answer = func(r mockmodel.Request) mockmodel.Reply {
			bodies <- r.Body
			return mockmodel.Reply{Text: "done"}
		}
		opened, err := target.Open(t.Context(), suite.Target{Provider: &f.ProviderTarget}, options)
		if err != nil {
			t.Fatal(err)
		}
		asked := *question
		asked.Now = &check.Dialogue{Steps: []record.Step{
			{Actor: "model", Result: new("Looking.")},
			{Actor: "tool", Tool: "wake", Arguments: new(""), Result: new("")},
			{Actor: "tool", Tool: "lookup", Arguments: new(arguments), Result: new("found")},
		}}
		if _, err := opened.Answer(t.Context(), &asked); err != nil {
			t.Fatalf("%s: %v", test.provider, err)
		}
		body := <-bodies
		for path, want := range test.want {
			if got := gjson.GetBytes(body, path).Raw; got != want {
				t.Errorf("%s %s: %s is %s, want %s\n%s", test.provider, test.api, path, got, want, body)
			}
		}
		_ = opened.Close()
	}
}
