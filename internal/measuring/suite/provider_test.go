package suite_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/suite"
)

func TestUsersJSONKeepsItsOrder(t *testing.T) {
	s, err := suite.Load(files{"prompt.txt": "q", "cases.jsonl": `{"id":"a"}`, "suite.toml": head + contains + `
[target]
type = "provider"
provider = "openai/m"
prompt_file = "prompt.txt"
max_tokens = 9
extra_body = { z = 1, a = [{ y = 1.0, b = "é" }] }
[target.response_format]
type = "json_schema"
json_schema.schema.properties.reason = {}
json_schema.schema.properties.answer = {}
json_schema.name = "n"
[[target.tools]]
name = "first"
[[target.tools]]
name = "find"
[target.tools.parameters.properties.why]
[target.tools.parameters.properties.id]
`}.read, "suite.toml")
	if err != nil {
		t.Fatal(err)
	}
	p := s.Target.Provider
	same(t, "extra_body", string(p.Model.ExtraBody), `{"z":1,"a":[{"y":1.0,"b":"é"}]}`)
	same(t, "response_format", string(p.ResponseFormat),
		`{"type":"json_schema","json_schema":{"schema":{"properties":{"reason":{},"answer":{}}},"name":"n"}}`)
	same(t, "parameters", string(p.Tools[1].Parameters), `{"properties":{"why":{},"id":{}}}`)
}

func TestAJudgesExtraBodyKeepsItsOrderInACaseFile(t *testing.T) {
	bodies := []string{`{"z":1,"a":2}`, `{"a":2,"z":1}`}
	var cases strings.Builder
	for i, body := range bodies {
		fmt.Fprintf(&cases, `{"id": "%d", "assertions": [{"type": "llm_rubric", "rubric": "Kind?", "threshold": 0.5, `+
			`"tolerance": 0, "judge": {"model": "openai/m", "extra_body": %s}}]}`+"\n", i, body)
	}
	texts := map[string]string{
		"suite.toml":  "[suite]\nname = 's'\ncases = 'cases.jsonl'\n[target]\ntype = 'command'\ncommand = ['app']\n",
		"cases.jsonl": cases.String(),
	}
	s, err := suite.Load(func(path string) ([]byte, error) { return []byte(texts[path]), nil }, "suite.toml")
	if err != nil {
		t.Fatal(err)
	}
	for i, body := range bodies {
		same(t, "extra_body", string(s.Cases[i].Rules[0].Model.ExtraBody), body)
	}
}
