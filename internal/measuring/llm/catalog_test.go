package llm

import (
	"strings"
	"testing"
)

func TestFromLiteLLM(t *testing.T) {
	lines, err := FromLiteLLM([]byte(`{
		"b": {"litellm_provider": "anthropic", "mode": "chat", "supports_assistant_prefill": false,
			"input_cost_per_token": 1e-7, "output_cost_per_token": 5e-7, "input_cost_per_token_above_100k_tokens": 3e-7},
		"gemini/a": {"litellm_provider": "gemini", "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0},
		"c": {"litellm_provider": "openai", "mode": "image_generation", "input_cost_per_token": 1, "output_cost_per_token": 1},
		"d": {"litellm_provider": "openai", "mode": "chat"},
		"e": {"litellm_provider": "other", "mode": "chat", "input_cost_per_token": 1, "output_cost_per_token": 1}}`))
	want := `{"model":"anthropic/b","price":{"input":0.1,"output":0.5},"long_above":100000,` +
		`"long_price":{"input":0.3,"output":0.5},"no_prefill":true}` + "\n" +
		`{"model":"gemini/a","price":{"input":0,"output":0}}` + "\n"
	if err != nil || string(lines) != want {
		t.Errorf("%s%v", lines, err)
	}
	if _, err := FromLiteLLM([]byte("<html>")); err == nil {
		t.Error("a web page was taken for the table")
	}
}

func TestWhatExtraBodyDoesToCost(t *testing.T) {
	m := &Model{Provider: "openai", Name: "gpt-4o", MaxTokens: 10, ExtraBody: []byte(`{"n":3,"max_tokens":100}`)}
	if m.MaxOutputTokens() != 300 || m.Price(0) == nil {
		t.Error(m.MaxOutputTokens(), m.Price(0))
	}
	m.ExtraBody = []byte(`{"service_tier":"priority"}`)
	if m.Price(0) != nil {
		t.Error("a faster service has the listed price")
	}
}

func TestOpenAIGetsAStrictSchema(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	format := (&Model{Provider: "openai"}).JSONFormat([]byte(`{"properties":{"b":{},"a":{}},"required":["a"]}`))
	if !strings.Contains(string(format), `"strict":true,"schema":{"properties":{"b":{},"a":{}},"required":["b","a"]}`) {
		t.Errorf("%s", format)
	}
}
