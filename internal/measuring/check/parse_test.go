package check

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

func TestIDsAndConfigHashAreThePythonTools(t *testing.T) {
	rules := record.Rules{Samples: 1}
	for i, c := range [][2]string{
		{`type="contains", needle="Northwind Support"`, "e989302a5befb3b2"},
		{`type="regex", pattern="^[A-Z]", name="starts_capitalised"`, "05638370ca109393"},
		{`type="length", maximum=400, unit="characters"`, "fbc1272dfe824664"},
		{`type="cost_budget", max_usd=0.02, tolerance=0.05`, "4c23878b76f24fbd"},
		{`type="latency_budget", max_ms=800.0, tolerance=0.10`, "b0f42e6ea7e15d56"},
		{`type="latency_budget", max_ms=800, tolerance=0.10`, "d0e78b4eeb149101"},
		{`type="levenshtein", threshold=0.75`, "9831ae8fdaf2e736"},
		{`type="equals", accepts=["text", "structured", "conversation"]`, "8949d4f38793e974"},
	} {
		r := rule(t, c[0])
		if r.ID != c[1] {
			t.Errorf("%s: id %s, want %s", c[0], r.ID, c[1])
		}
		if i < 5 {
			rules.Checks = append(rules.Checks, r.Bar)
		}
	}
	if got := rules.ConfigHash(); got != "8a745d27d002e7dd" {
		t.Errorf("config hash %s", got)
	}
}

func TestRepeatedTakesItsInnerCheck(t *testing.T) {
	r := rule(t, `type="repeated", samples=3, min_agreement="2/3", floor_standard_errors=2, inner={`+strings.Replace(rubric, "openai", "anthropic", 1)+`}`)
	accepts := []string{"conversation", "text"}
	id := record.AssertionID("Repeated", record.Object{
		"name": "llm_rubric", "accepts": accepts, "samples": 3, "min_agreement": 0.666667,
		"inner": record.Object{"name": "llm_rubric", "accepts": accepts, "rubric": "Is polite", "judge": "<AnthropicJudge>", "threshold": 0.7, "tolerance": 0.1},
	})
	if want := (record.Bar{AssertionID: id, Threshold: 0.7, Tolerance: 0.1, Floor: int64(2)}); r.Bar != want {
		t.Errorf("bar %+v, want %+v", r.Bar, want)
	}
	if r.Type != "llm_rubric" || !r.Judged || r.JudgeCalls != 3 || r.Repeats != 3 || r.JudgeIdentity() != "anthropic/m" {
		t.Errorf("%+v", r)
	}
}

func TestWhatMovesAnID(t *testing.T) {
	for _, c := range []struct {
		old, new string
		moves    bool
	}{
		{"0.7", "0.9", false}, {"0.1", "0.2", false}, {"openai/m", "openai/other", false},
		{"polite", "brief", true}, {"openai/m", "bedrock/m", true}, {`"openai/m"`, `{command=["a"]}`, true},
	} {
		if moved := rule(t, rubric).ID != rule(t, strings.Replace(rubric, c.old, c.new, 1)).ID; moved != c.moves {
			t.Errorf("%s to %s: moved %v", c.old, c.new, moved)
		}
	}
	if rule(t, `type="command", command=["a"]`).ID == rule(t, `type="command", command=["a", "--lenient"]`).ID {
		t.Error("a command's arguments are outside its id")
	}
}

func TestRefusals(t *testing.T) {
	judged := `type="faithfulness", threshold=1, tolerance=0, `
	repeated := `type="repeated", samples=3, min_agreement="2/3", `
	for settings, want := range map[string]string{
		`needle="a"`:                                               "type is required",
		`type="contain"`:                                           `did you mean "contains"`,
		`type="recall"`:                                            "over the whole suite",
		`type="contains"`:                                          "needle is required",
		`type="contains", needle=""`:                               "must not be empty",
		`type="contains", needle="a", treshold=1`:                  `did you mean "threshold"`,
		`type="contains", needle="a", threshold=2`:                 "from 0 to 1",
		`type="contains", needle="a", tolerance=-1`:                "below 0",
		`type="contains", needle="a", accepts=["structured"]`:      "can read: text",
		`type="contains", needle="a", at_least="1/2"`:              "only a judged or repeated",
		`type="equals", floor_standard_errors=0`:                   "above 0",
		`type="length"`:                                            "minimum, maximum or both",
		`type="length", minimum=3, maximum=2`:                      "no answer could pass",
		`type="regex", pattern="(a"`:                               "not a valid regular expression: missing closing )",
		`type="pii_absent", patterns=[]`:                           "patterns is refused",
		`type="cost_budget", max_usd=1`:                            "tolerance is required",
		`type="cost_budget", max_usd=0, tolerance=0`:               "above 0",
		`type="json_schema", schema={type="strnig"}`:               "not a valid JSON Schema",
		`type="json_schema", schema={const=2027-01-02}`:            "holds a date",
		`type="json_schema", schema={"$ref"="other.json"}`:         `refers to "other.json"`,
		`type="tool_called_with", tool="a", arguments={}`:          "must not be empty",
		`type="tool_called_with", tool="a", arguments={x=[nan]}`:   "JSON cannot hold",
		`type="subsequence", tools=[]`:                             "must not be empty",
		`type="before", first="a", then="a"`:                       "different tools",
		`type="max_steps", limit=0, count="tool"`:                  "between 1 and",
		`type="command", command="python3 a.py"`:                   "list of words",
		`type="command", command=[]`:                               "begin with the program",
		`type="command", command=["a"], timeout=1e300`:             "in seconds",
		`type="llm_rubric", rubric="a", judge="openai/m"`:          "threshold is required",
		judged + `judge="gpt-5"`:                                   `"provider/model"`,
		judged + `judge="opnai/m"`:                                 `did you mean "openai"`,
		judged + `judge=3`:                                         "or a table",
		judged + `judge={model="openai/m", api_key="k"}`:           "environment",
		judged + `judge={model="openai/m", temperature=3}`:         "from 0 to 2",
		judged + `judge={model="anthropic/m", temperature=0}`:      "not anthropic",
		judged + `judge={model="openai/m", region="r"}`:            "region is for bedrock",
		judged + `judge={model="openai/m", command=["a"]}`:         "not both",
		judged + `judge={model="openai/m"}, judge_pricing={}`:      "judge_pricing is refused",
		judged + `judge="openai/m", judge_pricing={}`:              "input_per_mtok is required",
		judged + `judge="openai/m", at_least="1/1"`:                "2 or more judgements",
		repeated + `inner={type="equals"}, at_least="2/4"`:         "gets 3 judgements",
		repeated + `inner={type="equals"}, at_least="0/3"`:         "k from 1 to n",
		repeated + `inner={type="equals"}, threshold=1`:            "threshold is refused",
		repeated + `inner={type="equals", at_least="2/3"}`:         "put it on the repeated",
		repeated + `inner={type="equals", x=1}`:                    `unknown key "x"`,
		repeated + `inner={type="repeated"}`:                       "another repeated",
		`type="repeated", samples=3, min_agreement=0.67, inner={}`: `such as "2/3"`,
	} {
		entry := table(t, settings)
		if r := Parse(entry, 1); r != nil || !strings.Contains(fmt.Sprint(entry.Problems()), want) {
			t.Errorf("%s: got %v, want %q", settings, entry.Problems(), want)
		}
	}
}

func TestJudgeSettings(t *testing.T) {
	full := rule(t, `type="faithfulness", threshold=1, tolerance=0, judge={model="openai/org/m", temperature=0, timeout=1.5, retries=0,`+
		`requests_per_minute=30, base_url="https://user:secret@gateway.test:8443/v1?key=${KEY}", pricing={input_per_mtok=1, output_per_mtok=2}}`)
	want := &llm.Model{
		Provider: "openai", Name: "org/m", MaxTokens: 4096, Temperature: new(0.0), TokenParam: "auto", BaseURL: full.Model.BaseURL,
		Pricing: &llm.Pricing{Input: 1, Output: 2}, Limits: llm.Limits{Timeout: 1500 * time.Millisecond, RequestsPerMinute: 30},
	}
	if !reflect.DeepEqual(full.Model, want) {
		t.Errorf("%+v", full.Model)
	}
	plain, free := rule(t, rubric), rule(t, `type="equals"`)
	if plain.Model.Temperature != nil || plain.Model.Limits.Retries != 2 {
		t.Errorf("defaults: %+v", plain.Model)
	}
	if one := JudgeConfig([]*Rule{free, full}).Values; one["base_url"] != "gateway.test:8443" || one["model"] != "org/m" || one["claim_prompt_digest"] == nil {
		t.Errorf("one judge: %v", one)
	}
	if two := JudgeConfig([]*Rule{full, plain, plain}); !reflect.DeepEqual(two, record.Config{Identities: []string{"openai/m", "openai/org/m"}}) {
		t.Errorf("two judges: %v", two)
	}
	if none := JudgeConfig([]*Rule{free}); none.Recorded() {
		t.Errorf("no judge: %v", none)
	}
}

func TestConflicts(t *testing.T) {
	never, before, steps := `type="never", tool="a"`, `type="before", first="a", then="b"`, `type="max_steps", limit=1, count="tool"`
	sequence := `type="subsequence", tools=["b", "c"]`
	for pair, want := range map[[2]string]int{
		{never, before}: 1, {`type="tools_called", expected=["a"]`, never}: 1, {never, sequence}: 0, {never, never}: 0,
		{never, `type="tool_called_with", tool="a", arguments={x=1}`}: 1,
		{before, `type="before", first="b", then="a"`}:                1, {before, before}: 0,
		{steps, sequence}: 1, {`type="max_steps", limit=1, count="model"`, sequence}: 0,
	} {
		if got := Conflicts([]*Rule{rule(t, pair[0]), rule(t, pair[1])}); len(got) != want {
			t.Errorf("%v: %v", pair, got)
		}
	}
}
