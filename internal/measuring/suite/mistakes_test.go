package suite

import (
	"fmt"
	"strings"
	"testing"
)

func loadFiles(t *testing.T, files map[string]string) *Suite {
	t.Helper()
	s, err := Load(func(path string) ([]byte, error) { return []byte(files[path]), nil }, "suite.toml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func promptSuite(prompt, rubric, cases string) map[string]string {
	return map[string]string{"p.txt": prompt, "c.yaml": cases, "suite.toml": fmt.Sprintf(`
suite = { name = "s", cases = "c.yaml" }
target = { type = "provider", provider = "openai/m", prompt_file = "p.txt", max_tokens = 9 }
assertions = [{ type = "llm_rubric", rubric = %q, judge = "openai/m", threshold = 1, tolerance = 0 }]`, rubric)}
}

func TestAVariableMayHaveAnyName(t *testing.T) {
	const prompt = `{größe} {Best Answer} {user-query} {"a": {1st}} {an example}`
	s := loadFiles(t, promptSuite(prompt, "r", `[{id: a, vars: {größe: M, Best Answer: b, user-query: q, 1st: 1}}]`))
	messages, err := s.Target.Provider.Messages(&s.Cases[0].Case)
	if err != nil || s.Mistakes() != nil || messages[0].Text() != `M b q {"a": 1} {an example}` {
		t.Errorf("%v, %v, %v", messages, err, s.Mistakes())
	}
}

func TestMistakes(t *testing.T) {
	const (
		two    = "[{id: a}, {id: b, vars: {last: x, user-query: q}}]"
		checks = "[{type: contains, needle: x}]"
	)
	for _, row := range []struct{ prompt, rubric, cases, want string }{
		{"{{ other }} {a b}", "like {other}", two, ""},
		{"{{ other }} {{ last }}", "r", two, "write {last} for {{ last }}"},
		{"{user-query}", "r", two, `c.yaml:1: case "a": the prompt uses {user-query}`},
		{"p", "about {last}", two, `case "a": the rubric uses {last}`},
		{"{User Query}", "r", two, "write {user-query}"},
		{"{user-qery}", "r", two, "write {user-query}"},
		{" \n", "r", two, "p.txt: the prompt is empty"},
		{"p", "{ last }", two, "write {last}"},
		{"{last.name}", "r", two, "a variable of its own"},
		{"p", "r", "[{id: a, vars: {__expected: x}}]", "promptfoo"},
		{"p", "r", "[{id: a, vars: {assertions: " + checks + "}}]", "assertions is inside vars"},
		{"p", "r", "[{id: a, vars: {user: {assert: " + checks + "}}}]", "assert is inside vars"},
		{"p", "r", "[{id: a, metadata: {assertions: " + checks + "}}]", "assertions is inside metadata"},
		{"p", "r", `[{id: a, vars: {assertions: '[{"type": "is_json"}]'}}]`, "assertions is inside vars"},
		{"p", "r", "[{id: a, vars: {assertions: [water is wet], checks: [{type: cashier}]}}]", ""},
	} {
		err := loadFiles(t, promptSuite(row.prompt, row.rubric, row.cases)).Mistakes()
		if (err == nil) != (row.want == "") || !strings.Contains(fmt.Sprint(err), row.want) {
			t.Errorf("%+v: got %v", row, err)
		}
	}
}
