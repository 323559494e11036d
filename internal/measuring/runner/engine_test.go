package runner

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

const accuracy = `
[[assertions]]
type = "accuracy"
over = "contains"
threshold = 0.5
tolerance = 0
`

const twoSamples = "samples = 2\nmin_agreement = \"2/2\""

func TestEveryKindOfCase(t *testing.T) {
	r := newRig(t, twoSamples, priced+contains+judged+accuracy, append(numbered(4),
		`{"id":"later","suspended":"not yet","label":"positive","vars":{"q":"x"}}`,
		`{"id":"canary","canary":true,"vars":{"q":"awful"}}`,
		`{"id":"scale","calibration":{"output":"half","input":"","check":"llm_rubric","low":0.6,"high":0.8}}`,
	)...)
	job, err := r.prepare(Options{})
	must(t, err)
	run := r.run(Options{})

	var ids []string
	for _, result := range run.Results {
		ids = append(ids, fmt.Sprint(result.ID, ":", len(result.Verdicts)))
	}
	equal(t, "results", strings.Join(ids, " "), "c0:2 c1:2 c2:2 c3:2 later:0 canary:2 scale:1")
	equal(t, "canary", run.Results[5].Canary, true)
	equal(t, "band", run.Results[6].Calibration.AssertionID, run.Results[6].Verdicts[0].AssertionID)
	equal(t, "samples", len(run.Results[0].Verdicts[1].Samples), 2)
	equal(t, "accuracy over the four ordinary cases", *run.Aggregate[0].Score, 0.75)

	want := [2]int{10, 12}
	equal(t, "planned calls", [2]int{job.Plan.TargetCalls, job.Plan.JudgeCalls}, want)
	equal(t, "calls made", [2]int{r.answered["app"], r.answered["judge"]}, want)
	equal(t, "calls recorded", [2]int{run.Usage.Target.Calls, run.Usage.Judge.Calls}, want)
	equal(t, "journals left", r.journals(), 0)

	job, err = r.prepare(Options{})
	must(t, err)
	equal(t, "estimate from the run before", record.Round(*job.Plan.EstimateUSD), 0.22)
}

func TestCallsOverlapAndResultsKeepTheirOrder(t *testing.T) {
	const workers = 6
	r := newRig(t, "", priced+contains, numbered(workers)...)
	// Each call waits for the next case's, so they can only end together, last first.
	turns := make([]chan struct{}, workers+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[workers])
	r.respond = func(_ context.Context, model, prompt string, _ int) (*target.Completion, error) {
		i := int(prompt[len(prompt)-1] - '0')
		<-turns[i+1]
		close(turns[i])
		return usual(model, prompt), nil
	}
	for i, result := range r.run(Options{Concurrency: workers}).Results {
		equal(t, "id", result.ID, fmt.Sprint("c", i))
		equal(t, "failing", result.Failing(), i%3 == 2)
	}
}

func TestAtLeastAppliesToOneSample(t *testing.T) {
	r := newRig(t, "", priced+strings.Replace(repeated, "samples = 3", "samples = 3\nat_least = \"2/3\"", 1), numbered(1)...)
	equal(t, "share of judgements that passed", *r.run(Options{}).Results[0].Verdicts[0].Score, 1)
}

func TestOneFailedSampleErrorsItsCase(t *testing.T) {
	r := newRig(t, "samples = 3\nmin_agreement = \"2/3\"", priced+contains, numbered(2)...)
	r.respond = func(_ context.Context, model, prompt string, n int) (*target.Completion, error) {
		if n == 2 {
			return nil, &target.Refusal{Status: http.StatusBadRequest}
		}
		return usual(model, prompt), nil
	}
	run := r.run(Options{Concurrency: 1})
	equal(t, "tally", run.Tally(), record.Tally{Cases: 2, Passed: 1, Errored: 1})
	equal(t, "kind", run.Results[0].ErrorKind, record.ErrorRaised)
	equal(t, "calls, without the sample that could no longer count", r.calls, 5)
}

func TestAnotherModelErrorsItsCase(t *testing.T) {
	r := newRig(t, "", priced+contains, numbered(5)...)
	r.respond = func(_ context.Context, model, prompt string, _ int) (*target.Completion, error) {
		completion := usual(model, prompt)
		if completion.Model = "app-june"; prompt == "good 3" {
			completion.Model = "app-july"
		}
		return completion, nil
	}
	run := r.run(Options{})
	equal(t, "model", run.TargetConfig.Values["resolved_model"], any("app-june"))
	equal(t, "errored", run.Tally().Errored, 1)
	equal(t, "reason", run.Results[3].Verdicts[0].Reason, "the target's configuration changed during the run: resolved_model")
}

func TestNothingJudged(t *testing.T) {
	r := newRig(t, "", priced+contains, `{"id":"a","suspended":"not yet","vars":{"q":"x"}}`)
	result, err := r.try(t.Context(), Options{})
	must(t, err)
	equal(t, "exit", result.Exit(), gate.Unjudged)
}

func TestTooManyAnswersAreRefused(t *testing.T) {
	_, err := newRig(t, "samples = 1000000\nmin_agreement = 1.0", priced+contains, numbered(3)...).prepare(Options{})
	wantError(t, err, "more than 2000000 answers")
}

func TestAnswersAreNotKept(t *testing.T) {
	const cases, size = 400, 200_000
	r := newRig(t, "", priced+contains, numbered(cases)...)
	var atTheEnd runtime.MemStats
	r.respond = func(_ context.Context, _, _ string, n int) (*target.Completion, error) {
		if n == cases {
			runtime.GC()
			runtime.ReadMemStats(&atTheEnd)
			if stored := len(r.stored()); stored > cases*size/100 {
				t.Errorf("the journal holds %d bytes", stored)
			}
		}
		return says("good" + strings.Repeat(".", size)), nil
	}
	equal(t, "passed", r.run(Options{}).Tally().Passed, cases)
	if atTheEnd.HeapAlloc > cases*size/4 {
		t.Fatalf("%d bytes are live after %d bytes of answers", atTheEnd.HeapAlloc, cases*size)
	}
}

func TestNoSecretIsStored(t *testing.T) {
	const key = "sk-CANARY-0123456789"
	t.Setenv("OPENAI_API_KEY", key)
	r := newRig(t, "record_responses = true", priced+judged+"[[assertions]]\ntype = \"not_contains\"\nneedle = \"sk-CAN\"\n", numbered(4)...)
	r.respond = func(_ context.Context, model, prompt string, _ int) (*target.Completion, error) {
		if prompt == "good 1" {
			return nil, &target.Refusal{Status: http.StatusBadRequest, Body: []byte("bad " + key)}
		}
		if model == "judge" {
			return says(`{"score":1,"reason":"it says ` + key + `"}`), nil
		}
		completion := says("my key is " + key)
		completion.Model, completion.Calls = key, []target.ToolCall{{Tool: key, Arguments: `{"key":"` + key + `"}`}}
		return completion, nil
	}
	clean := func() {
		t.Helper()
		if stored := r.stored(); strings.Contains(stored, "CANARY") || !strings.Contains(stored, "it says [redacted]") {
			t.Fatalf("the store holds:\n%s", stored)
		}
	}
	wantError(t, r.interruptAt(5, Options{Concurrency: 1, Metadata: record.Object{"key": key}}), "--resume")
	clean()
	run := r.run(Options{Resume: "latest"})
	clean()
	for _, i := range []int{0, 2, 3} {
		equal(t, "the check that saw the answer as it came", run.Results[i].Verdicts[1].Status, record.Fail)
	}
	if baseline := verdicts(t, run.AsBaseline(time.Now())); strings.Contains(baseline, "my key") || !strings.Contains(verdicts(t, run), "my key") {
		t.Fatalf("answers belong in the run and not in its baseline:\n%s", baseline)
	}
}

func TestRejudge(t *testing.T) {
	r := newRig(t, twoSamples+"\nrecord_responses = true", priced+contains, numbered(3)...)
	source := r.run(Options{})
	r.write("suite.toml", "[suite]\nname = \"s\"\ncases = \"cases.jsonl\"\n"+twoSamples+priced+judged)
	r.write("prompt.txt", "edited {q}")
	r.respond = func(_ context.Context, _, _ string, n int) (*target.Completion, error) {
		return says(fmt.Sprintf(`{"score":%v,"reason":"so"}`, []float64{0.9, 0.6, 0.7}[n%3])), nil
	}
	run := r.run(Options{Rejudge: "latest", JudgeSamples: 3, Concurrency: 1})
	equal(t, "calls", [2]int{r.answered["app"], r.answered["judge"]}, [2]int{6, 18})
	equal(t, "source", run.RejudgedFrom, source.Key())
	equal(t, "digest", run.InputsDigest(), "")
	equal(t, "the prompt that was answered", *run.Artifacts["prompt.txt"].Text, "{q}")
	equal(t, "score, from first judgements", *run.Results[0].Verdicts[0].Score, 0.6)
	equal(t, "spread", *WidestSpread(run), Spread{CaseID: "c0", Check: "llm_rubric", Min: 0.6, Max: 0.9})

	must(t, r.project().Store.DropAnswers(run.Key()))
	_, err := r.prepare(Options{Rejudge: run.Key()})
	wantError(t, err, "record_responses = true")
	r.write("cases.jsonl", strings.Join(numbered(4), "\n"))
	_, err = r.prepare(Options{Rejudge: source.Key()})
	wantError(t, err, `case "c3" was not asked`)
	r.write("suite.toml", "[suite]\nname = \"s\"\ncases = \"cases.jsonl\"\n"+priced+contains)
	_, err = r.prepare(Options{Rejudge: source.Key()})
	wantError(t, err, "has 2 recorded answers, and the suite asks for 1")
	_, err = r.prepare(Options{Rejudge: source.Key(), JudgeSamples: 2})
	wantError(t, err, "no judged check")
}

func TestAnOversizeAnswerIsJudgedAndNotRecorded(t *testing.T) {
	r := newRig(t, "record_responses = true", priced+contains, numbered(1)...)
	r.respond = func(context.Context, string, string, int) (*target.Completion, error) {
		return says(strings.Repeat("é", maxRecorded) + "good"), nil
	}
	equal(t, "passed", r.run(Options{}).Tally().Passed, 1)
	_, err := r.prepare(Options{Rejudge: "latest"})
	wantError(t, err, "too large to record")
}
