package check

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

func TestNeedlesNumbersAndPartsOfAnAnswer(t *testing.T) {
	const fenced = "Draft: {\"a\": 1}\n```json\n{\"a\": {\"b\": [\"x\", 7]}}\n```\nSee [1] and {\"a\": 2}."
	for _, test := range []struct {
		settings, answer string
		expected         any
		status           record.Status
		reason           string
	}{
		{`type="contains", needles=["a", "b"]`, "a b", nil, pass, `contains "a", "b"`},
		{`type="contains", needles=["a", "b"]`, "a", nil, fail, `does not contain "b"`},
		{`type="contains", needles=["a", "B"], match="any", case_sensitive=false`, "b", nil, pass, `"B"`},
		{`type="contains", needles=["a", "b"], match="any"`, "c", nil, fail, "none of"},
		{`type="not_contains", needles=["a", "it's"]`, "it’s", nil, fail, `contains "it's"`},
		{`type="not_contains", needles=["a", "b"]`, "c", nil, pass, ""},

		{`type="numeric"`, "2 + 16 makes $18.00.", "Half of 36.\n#### 18", pass, ""},
		{`type="numeric"`, "1,234,567", "1234567", pass, ""},
		{`type="numeric"`, "9007199254740993", "9007199254740992", fail, "above expected"},
		{`type="numeric", value=0.2, abs_tolerance=0.1`, "0.3", nil, pass, ""},
		{`type="numeric", value=0.2, abs_tolerance=0.1`, ".31", nil, fail, "above 0.2"},
		{`type="numeric", value=-200, rel_tolerance=0.01`, "It is −$198", nil, pass, ""},
		{`type="numeric", value=-200, rel_tolerance=0.01`, "-203", nil, fail, "below"},
		{`type="numeric", value=20`, "10-20", nil, pass, ""},
		{`type="numeric", value=5`, "It is this.5", nil, pass, ""},
		{`type="numeric"`, "1.5e3", 1500.0, pass, ""},
		{`type="numeric", value=1`, "one", nil, fail, "no number"},
		{`type="numeric"`, "1", nil, errored, "no expected"},
		{`type="numeric"`, "1", "one", errored, "holds no number"},

		{`type="equals", path="a.b.0"`, fenced, "x", pass, ""},
		{`type="equals", path="a.b.1"`, fenced, "7", pass, ""},
		{`type="contains", needle='"b"', path="a"`, fenced, nil, pass, ""},
		{`type="json_schema", path=".", schema={required=["q"]}`, `So {"q": 1}, as in [2].`, nil, pass, ""},
		{`type="equals", path="q"`, `First {"q": "a"}, or rather {"q": "b"}`, "b", pass, ""},
		{`type="equals", path="q"`, `{"cut": {"q": "a"}, "short`, "a", fail, "no JSON with a value"},
		{`type="not_contains", needle="x", path="z"`, `{"q": 1}`, nil, fail, `a value at "z"`},
		{`type="contains", needle="x", path="q"`, `{"q": "a", "r": "x"}`, nil, fail, "does not contain"},
		{`type="equals", extract='Answer: \((\w)\)'`, "Not (A). Answer: (C)", "C", pass, ""},
		{`type="equals", extract='(x)|(y)'`, "a y", "y", pass, ""},
		{`type="numeric", value=4, path="q", extract='\d+ kg'`, `{"q": "4 kg in 2 bags"}`, nil, pass, ""},
		{`type="equals", extract='\d+'`, "none", "1", fail, "nothing in the answer matches"},
	} {
		v := rule(t, test.settings).Judge(t.Context(), nil, &Case{Expected: test.expected}, text(test.answer))
		expect(t, test.settings+" on "+test.answer, v, test.status, test.reason)
	}
	field := rule(t, `type="contains", needle="a", path="q"`).Judge(t.Context(), nil, &Case{}, structured(`{"q":"a"}`))
	expect(t, "a text check on a field of a structured answer", field, pass, "")
}

func TestLookingForJSONTakesLinearTime(t *testing.T) {
	for _, piece := range []string{"{", "[", `{"a":`, `["`, "[1]"} {
		start := time.Now()
		v := rule(t, `type="is_json", path="q"`).Judge(t.Context(), nil, &Case{}, text("x"+strings.Repeat(piece, 50_000)))
		expect(t, piece, v, fail, "no JSON")
		if took := time.Since(start); took > 10*time.Second {
			t.Errorf("%s took %v", piece, took)
		}
	}
}

func TestMistakenKeysOfTheseChecksAreRefused(t *testing.T) {
	const judge = `, judge="openai/m", threshold=0.5, tolerance=0`
	for settings, want := range map[string]string{
		`type="contains", needles=[]`:                                      "at least one",
		`type="contains", needles=["a"], needle="b"`:                       "not both",
		`type="contains", needle="a", match="any"`:                         "one needle",
		`type="not_contains", needles=["a"], match="all"`:                  "none of the needles",
		`type="numeric", tolerance=0.5`:                                    "abs_tolerance",
		`type="numeric", rel_tolerance=-1`:                                 "below 0",
		`type="never", tool="a", path="b"`:                                 "does not read the answer's text",
		`type="equals", path="$.a"`:                                        "with dots",
		`type="equals", extract="("`:                                       "not a valid regular expression",
		`type="equals", turn=0`:                                            "between 1",
		`type="equals", turn="first"`:                                      "one of last, every, any, whole",
		`type="retrieved", sources=[""]`:                                   "no empty one",
		`type="tool_calls_valid", tools=[{name="a", parameters={type=1}}]`: "not a valid JSON Schema",
		`type="similar", model="anthropic/m", threshold=0.5, tolerance=0`:  "embeddings API",
		`type="llm_rubric", rubric="r", sees=["tools"]` + judge:            "takes only tool_calls",
		`type="faithfulness", sees=["expected"]` + judge:                   "takes only tool_calls",
	} {
		entry := table(t, settings)
		if Parse(entry, 1) != nil || len(entry.Problems()) != 1 || !strings.Contains(entry.Problems()[0].Message, want) {
			t.Errorf("%s: got %v, want %q", settings, entry.Problems(), want)
		}
	}
}

func TestEachNewKeyMakesAnotherCheck(t *testing.T) {
	ids := map[string]string{}
	for _, more := range []string{
		``, `, path="a"`, `, path="b"`, `, extract="a"`, `, turn=1`, `, turn=2`, `, turn="every"`, `, sees=["context"]`,
	} {
		id := rule(t, rubric+more).ID
		if other, taken := ids[id]; taken {
			t.Errorf("%q and %q have one id", more, other)
		}
		ids[id] = more
	}
}

type fixedCosine struct {
	script
	cosine float64
}

func (f *fixedCosine) Similarity(context.Context, *llm.Model, string, string) (float64, error) {
	return f.cosine, nil
}

func TestSimilarScoresTheCosine(t *testing.T) {
	similar := rule(t, `type="similar", model="openai/e", threshold=0.8, tolerance=0.05`)
	c := &Case{Expected: "a"}
	expectScore(t, "near", similar.Judge(t.Context(), &fixedCosine{cosine: 0.9}, c, text("b")), 0.9)
	expectScore(t, "opposite", similar.Judge(t.Context(), &fixedCosine{cosine: -0.4}, c, text("b")), 0)
	expectScore(t, "empty", similar.Judge(t.Context(), &fixedCosine{cosine: 1}, c, text(" ")), 0)
	expect(t, "no expected", similar.Judge(t.Context(), &fixedCosine{}, &Case{}, text("b")), errored, "no expected")
	if got, _ := Cosine([]float64{3, 0}, []float64{2, 2}); math.Abs(got-math.Sqrt(0.5)) > 1e-12 {
		t.Errorf("the cosine of 45° is %v", got)
	}
	for _, other := range [][]float64{{0, 0}, {1}, {1e200, 1e200}} {
		if _, err := Cosine([]float64{1, 1}, other); err == nil {
			t.Errorf("%v has a cosine", other)
		}
	}
}
