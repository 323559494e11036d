package suite_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func withCases(name, text string) files {
	return files{"suite.toml": strings.Replace(head, "cases.jsonl", name, 1) + command + contains, name: text}
}

func TestEveryFormatGivesTheSameCase(t *testing.T) {
	want := suite.Case{
		Case:  check.Case{ID: "7", Vars: record.Object{"q": "{{7*7}} {# \"<&>\né"}, Expected: "42"},
		Label: record.Positive, Group: "g",
	}
	for name, text := range map[string]string{
		"c.json":  `[{"id":"7","vars":{"q":"{{7*7}} {# \"<&>\né"},"expected":"42","label":"positive","group":"g","suspended":null,"reviewed_answer":null}]`,
		"c.jsonl": `{"id":7,"vars":{"q":"{{7*7}} {# \"<&>\n\u00e9"},"expected":42,"label":"Positive","group":"g"}`,
		"c.yaml":  "- id: 7\n  vars:\n    q: |-\n      {{7*7}} {# \"<&>\n      é\n  expected: 42\n  label: positive\n  group: g\n",
		"c.csv":   "Cases\n\nID;q;Expected;LABEL;Group;Suspended\n 7 ;\"{{7*7}} {# \"\"<&>\né\";42;POSITIVE ;g;\n;;;;;\n",
	} {
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			cases := load(t, withCases(name, saved), "suite.toml").Cases
			cases[0].File, cases[0].Line = "", 0
			same(t, name, cases, []suite.Case{want})
		}
	}
}

func TestAnyTextSurvivesEveryFormat(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "é", "😀", " ", "\t", "\n", ",", ";", `"`, "'", "#", ": ", "{x}", `\`, "1.10", "no", "null", "-", "id"})
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(rt, "text"), "")
		row := record.Object{"id": "a", "vars": record.Object{"q": text}}
		var table strings.Builder
		_ = csv.NewWriter(&table).WriteAll([][]string{{"id", "q"}, {"a", text}})
		quoted, _ := yaml.Marshal(&yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text})
		for name, saved := range map[string]string{
			"c.csv": table.String(), "c.yaml": "- id: a\n  vars:\n    q: " + string(quoted),
			"c.jsonl": record.Compact(row), "c.json": record.Compact([]any{row}),
		} {
			s, err := suite.Load(withCases(name, saved).read, "suite.toml")
			if err != nil || s.Cases[0].Vars["q"] != text {
				rt.Fatalf("%s holding %q gives %+v, %v", name, saved, s, err)
			}
		}
	})
}

func TestDigest(t *testing.T) {
	digest := func(text string) string {
		return load(t, project(head+sampled+command+contains+rubric, text), "suite.toml").Cases[0].Digest()
	}
	// Baselines store digests, so this value must never change.
	same(t, "recipe", digest(oneCase), "ddba238501f74cb3")
	same(t, "what asks nothing", digest("\n"+`{"suspended":"later","vars":{"q":"x"},"id":"a","context":[],"metadata":{},"canary":false}`), digest(oneCase))
	same(t, "order and defaults of checks",
		digest(`{"id":"a","assertions":[{"type":"equals"},{"type":"contains","needle":"y"}]}`),
		digest(`{"id":"a","assertions":[{"type":"contains","needle":"y","threshold":1,"case_sensitive":true},{"type":"equals"}]}`))

	seen := map[string]string{}
	texts := []string{calibration("llm_rubric", 0.3), calibration("llm_rubric", 0.2), strings.Replace(calibration("llm_rubric", 0.3), `"o"`, `"p"`, 1)}
	for _, field := range []string{
		`"vars":{}`, `"vars":{"q":1}`, `"vars":{"q":1.0}`, `"vars":{"q":1.00000001}`, `"vars":{"q":"1"}`, `"metadata":{"q":1}`,
		`"expected":"g"`, `"expected":{"q":1}`, `"context":["g"]`, `"group":"g"`, `"label":"positive"`, `"label":"negative"`, `"canary":true`,
		`"assertions":[{"type":"contains","needle":"y"}]`, `"assertions":[{"type":"contains","needle":"z"}]`,
		`"assertions":[{"type":"contains","needle":"y","threshold":0.5}]`, `"assertions":[{"type":"contains","needle":"y","tolerance":0.5}]`,
		`"assertions":[{"type":"contains","needle":"y","floor_standard_errors":2}]`,
	} {
		texts = append(texts, `{"id":"k",`+field+`}`)
	}
	for _, text := range texts {
		if other, taken := seen[digest(text)]; taken {
			t.Errorf("%s and %s share a digest", text, other)
		}
		seen[digest(text)] = text
	}
}

func TestWhatEachCaseIsJudgedBy(t *testing.T) {
	s := load(t, project(head+sampled+provider+contains+rubric+accuracy, strings.Join([]string{
		`{"id":"plain","vars":{"q":1},"label":"positive","group":"z"}`,
		`{"id":"own","vars":{"q":1},"label":"negative","group":"b","assertions":[{"type":"equals"}]}`,
		`{"id":"idle","suspended":"later","assertions":[{"type":"equals"}]}`,
		`{"id":"canary","vars":{"q":1},"canary":true}`,
		calibration("llm_rubric", 0.3),
	}, "\n")), "suite.toml")
	names := func(rules []*check.Rule) (names string) {
		for _, rule := range rules {
			names += " " + rule.Name
		}
		return names
	}
	var got []string
	for i := range s.Cases {
		got = append(got, fmt.Sprint(s.Cases[i].Line, names(s.RulesFor(&s.Cases[i]))))
	}
	same(t, "rules", got, []string{"1 contains llm_rubric", "2 contains llm_rubric equals", "3", "4 contains llm_rubric", "5 llm_rubric"})
	same(t, "all rules", names(s.AllRules()), " contains llm_rubric equals")
	same(t, "calibration", s.Cases[4].Calibration, &suite.Calibration{Output: "o", Rule: s.Rules[1], Low: 0.3, High: 0.7})
	same(t, "labels", s.Labels(), map[string]record.Label{"plain": record.Positive, "own": record.Negative})
	same(t, "groups", s.Groups(), map[string]string{"plain": "z", "own": "b"})
	got = nil
	for _, aggregate := range s.Aggregates {
		got = append(got, aggregate.Name)
	}
	same(t, "aggregates", got, []string{"accuracy", "accuracy[group=b]", "accuracy[group=z]"})
}

func TestWhatASuiteMayLack(t *testing.T) {
	load(t, project(head+sampled+rubric, calibration("llm_rubric", 0.3)), "suite.toml")
	load(t, project(head+command, `{"id":"a","assertions":[{"type":"equals"}]}`), "suite.toml")
	s := load(t, files{"suite.toml": head + command + contains + "[capture]\ncases_file = 'cases.jsonl'\nrepository = 'private'\n"}, "suite.toml")
	same(t, "cases before the first election", len(s.Cases), 0)
}

func TestRender(t *testing.T) {
	vars := record.Object{"q": "{n}", "n": 1.0, "yes": true, "none": nil, "list": []any{"é", int64(1)}}
	render := func(template string, vars record.Object) (string, error) {
		target := suite.ProviderTarget{Templates: []suite.Template{{Role: llm.User, Text: template}}}
		request, err := target.Request(&check.Case{Vars: vars})
		return request.Input(), err
	}
	got, err := render(`{q} {{n}} {yes} {none} {list} {"a": 1} {} {1x} {q`, vars)
	same(t, "text", []any{got, err}, []any{`{n} {1.0} True None ["é",1] {"a": 1} {} {1x} {q`, nil})
	_, err = render("{lists}", vars)
	same(t, "error", fmt.Sprint(err), `the case has no vars.lists (did you mean "list"?)`)
}

func TestReferenceValue(t *testing.T) {
	c := &check.Case{ID: "a", Vars: record.Object{"k": int64(1)}, Metadata: record.Object{"k": true}, Context: []string{"p"}}
	for reference, want := range map[suite.Reference]any{
		{Field: "id"}: "a", {Field: "expected"}: nil, {Field: "context"}: []any{"p"},
		{Field: "vars", Key: "k"}: int64(1), {Field: "metadata", Key: "k"}: true,
	} {
		got, err := reference.Value(c)
		same(t, reference.Field, []any{got, err}, []any{want, nil})
	}
	_, err := suite.Reference{Field: "metadata", Key: "absent"}.Value(c)
	same(t, "error", fmt.Sprint(err), "the case has no metadata.absent")
}

func BenchmarkLoadAndDigest(b *testing.B) {
	const row = `{"id":"case-%d","vars":{"question":"Where is my order number %[1]d, please?"},"expected":"On its way"`
	for _, n := range []int{10_000, 100_000} {
		for _, file := range [][2]string{
			{"c.jsonl", manyCases(n, row+"}\n")},
			{"own.jsonl", manyCases(n, row+`,"assertions":[{"type":"contains","needle":"%[1]d"}]}`+"\n")},
			{"c.json", "[" + manyCases(n, row+"},\n") + oneCase + "]"},
			{"c.csv", "id,question,expected\n" + manyCases(n, "case-%d,\"Where is my order number %[1]d, please?\",On its way\n")},
			{"c.yaml", manyCases(n, "- id: case-%d\n  vars:\n    question: Where is my order number %[1]d, please?\n  expected: On its way\n")},
		} {
			b.Run(fmt.Sprint(file[0], "/", n), func(b *testing.B) {
				for b.Loop() {
					s := load(b, withCases(file[0], file[1]), "suite.toml")
					for i := range s.Cases {
						s.Cases[i].Digest()
					}
				}
			})
		}
	}
}
