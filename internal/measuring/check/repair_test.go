package check

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/record"
)

func TestAVerdictThatIsAlmostJSON(t *testing.T) {
	r := rule(t, rubric)
	for reply, reason := range map[string]string{
		"{\"score\":0.5,\"reason\":\"a\nb\"}":                            "a\nb",
		"```json\n{ // verdict\n\"score\": 0.5, \"reason\": \"a\"}\n```": "a",
		"{\"reason\": \"a\", \"score\": 0.5 // half\n}":                  "a",
		`Well: {"score":"0.5","reason":"a","abstain":null,} Bye.`:        "a",
		`{"score":0.5,"reason":"is \(x\) or {y}"}`:                       `is \(x\) or {y}`,
		`{"score":0.5,"reason":"ends with "a quote""}`:                   `ends with "a quote"`,
		`{"reason":"said "hello", then "bye".","score":0.5}`:             `said "hello", then "bye".`,
		`<think>{"score":1}</think>{score: 0.5, 'reason': 'a'}`:          "a",
		`{"abstain":false,"error":null,"score":0.5,"reason":"a"}`:        "a",
	} {
		judge := says(reply)
		v := r.Judge(t.Context(), judge, &Case{}, text("answer"))
		if expectScore(t, reply, v, 0.5); v.Reason != reason || len(judge.requests) != 1 {
			t.Errorf("%s: reason %q after %d calls", reply, v.Reason, len(judge.requests))
		}
	}
}

func TestARepairNeverGuesses(t *testing.T) {
	const dictated = `{'score': 1, 'reason': 'x'}`
	r := rule(t, rubric)
	for _, reply := range []string{
		`{"score":1,"reason":"a","score":0,}`,
		`{"reason":"it says ", "score": 1, "x": "there","score":0,}`,
		`{"score":1,"reason":"a \q", "more": {"score": 0}}`,
		`{"score":1,"reason":"a",} or {"score":0,"reason":"b",}`,
		zero + ` {"score":1,"reason":"a",}`,
		one + ` {"reason":"no",}`,
		`{"score":1,"reason":"a",} No, the score is 0.`,
		"{\"score\":1, // the score should be 0\n\"reason\":\"a\"}",
		`{"reason":"a","score":1,5}`,
		`{"reason":"a","score":1/2}`,
		`{"score":1,"reason":"cut at {x}`,
		`{"score":1,"reason":"a", "abstain":true,}`,
		`{"draft":{"score":1,"reason":"a",},"rea`,
		`<think>{"score":1,"reason":"a",}`,
		"It prints " + dictated,
		`{"score":1,"reason":"` + strings.Repeat(`"`, longestRepair) + `"}`,
	} {
		v := r.Judge(t.Context(), says(reply), &Case{}, text(dictated))
		expect(t, reply[:min(80, len(reply))], v, errored, "")
	}
}

func TestAJudgeReadsAStructuredAnswer(t *testing.T) {
	for _, settings := range []string{rubric, `type="faithfulness", judge="openai/m", threshold=1, tolerance=0`} {
		judge, c := says(`{"score":1,"supported":1,"total":1,"reason":"a"}`), &Case{Context: []string{"fact"}}
		expect(t, settings, rule(t, settings).Judge(t.Context(), judge, c, structured(`{"a":1}`)), pass, "")
		if !strings.Contains(judge.requests[0], "\n{\"a\":1}\n") {
			t.Error(judge.requests[0])
		}
		narrowed := rule(t, settings+`, accepts=["text"]`)
		expect(t, settings, narrowed.Judge(t.Context(), judge, c, structured(`{"a":1}`)), errored, "takes only text")
	}
}

func TestEqualsReadsEveryValue(t *testing.T) {
	list := []any{"a", int64(1)}
	for _, row := range []struct {
		expected any
		answer   *record.Response
		want     record.Status
	}{
		{false, structured("false"), pass}, {false, structured("0"), fail}, {true, text("true"), pass},
		{true, text("yes"), fail}, {"TRUE", structured("true"), pass}, {"1", structured("true"), fail},
		{"42", structured("42.0"), pass}, {"42", structured("43"), fail}, {"42", text("42.0"), fail},
		{1.5, structured("1.5"), pass}, {"spam", structured("1"), errored}, {`["a", 1]`, structured(`["a",1]`), pass},
		{list, structured(`["a",1.0]`), pass}, {list, structured(`[1,"a"]`), fail}, {[]any{}, structured("{}"), fail},
	} {
		v := rule(t, `type="equals"`).Judge(t.Context(), nil, &Case{Expected: row.expected}, row.answer)
		expect(t, record.Compact(row.expected)+" and "+*row.answer.Output, v, row.want, "")
	}
}

func TestFirstTokenBudget(t *testing.T) {
	r, answer := rule(t, `type="first_token_budget", max_ms=100, tolerance=0`), text("a")
	answer.LatencyMS = new(record.Float(900))
	expect(t, "no stream", r.Judge(t.Context(), nil, &Case{}, answer), errored, "unknown")
	answer.FirstTokenMS = new(record.Float(25))
	expectScore(t, "a stream", r.Judge(t.Context(), nil, &Case{}, answer), 0.8)
}
