package runner

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/target"
)

// refuse has a model answer 400 to the prompts that hold any of parts, and to no others.
func (r *rig) refuse(model string, parts ...string) {
	r.respond = func(_ context.Context, asked, prompt string, _ int) (*target.Completion, error) {
		for _, part := range parts {
			if asked == model && strings.Contains(prompt, part) {
				return nil, &target.Refusal{Status: http.StatusBadRequest}
			}
		}
		return usual(asked, prompt), nil
	}
}

func TestAStoredRunWithErrorsIsCompletedUnderANewKey(t *testing.T) {
	for model, calls := range map[string]int{"app": 2, "judge": 1} {
		r := newRig(t, "concurrency = 1", priced+contains+judged, numbered(6)...)
		whole := r.run(Options{})
		equal(t, "journals of a run without errors", r.journals(), 0)

		r.refuse(model, "good 1", "good 4")
		first := r.run(Options{})
		equal(t, "errored", first.Tally().Errored, 2)
		r.refuse(model, "good 4")
		r.calls = 0
		second := r.run(Options{Resume: first.Key()})
		equal(t, "calls", r.calls, calls+1)
		equal(t, "errored", second.Tally().Errored, 1)
		equal(t, "journals", r.journals(), 1)
		_, err := r.prepare(Options{Resume: first.Key()})
		wantError(t, err, "is finished")

		r.refuse(model)
		wantError(t, r.interruptAt(1, Options{Resume: project.Latest}), "--resume")
		r.calls = 0
		third := r.run(Options{Resume: project.Latest})
		equal(t, "calls", r.calls, calls)
		equal(t, "verdicts", verdicts(t, third), verdicts(t, whole))
		equal(t, "inputs", third.InputsDigest(), whole.InputsDigest())
		equal(t, "keys rise", first.Key() < second.Key() && second.Key() < third.Key(), true)
		equal(t, "journals", r.journals(), 0)
		kept, err := r.project().Store.ReadRun(first.Key())
		must(t, err)
		equal(t, "the first run", verdicts(t, kept), verdicts(t, first))
	}
}

func TestAKeptJournalHoldsOnlyTheAnswersThatAJudgeStillNeeds(t *testing.T) {
	r := newRig(t, "record_responses = false", priced+judged, numbered(3)...)
	r.refuse("judge", "good 1")
	r.run(Options{})
	stored := r.stored()
	equal(t, "the unjudged answer is kept", strings.Contains(stored, "echo good 1"), true)
	equal(t, "a judged answer or its reply is kept", strings.Contains(stored, "echo good 0") || strings.Contains(stored, `"reply"`), false)
}

func TestAnInterruptedRunKeepsTheAnswersOfEveryAttemptBesideIt(t *testing.T) {
	r := newRig(t, "concurrency = 1", priced+contains, numbered(4)...)
	wantError(t, r.interruptAt(3, Options{}), "--resume")
	run := r.run(Options{Resume: project.Latest})
	answers, err := r.project().Store.ReadAnswers(run, func(string) bool { return true })
	must(t, err)
	equal(t, "cases with an answer", len(answers), 4)
	equal(t, "the first attempt's", *answers["c0"][0].Output, "echo good 0")
	equal(t, "answers in the run", len(run.Results[0].Responses), 0)
}

func TestKeptJournalsDoNotPileUp(t *testing.T) {
	r := newRig(t, "", priced+contains, numbered(4)...)
	r.refuse("app", "good 1")
	r.run(Options{})
	whole := r.run(Options{})
	equal(t, "journals", r.journals(), 1)
	r.run(Options{Cases: []string{"c[01]"}})
	r.run(Options{Cases: []string{"c[12]"}})
	equal(t, "journals, with that of the whole run", r.journals(), 2)

	r.refuse("app", "")
	r.run(Options{})
	equal(t, "journals, after a run that got no answer", r.journals(), 2)

	job, err := r.prepare(Options{})
	must(t, err)
	equal(t, "the run that the plan offers", job.Plan.Incomplete, whole.Key())
	r.write("prompt.txt", "now {q}")
	_, err = r.prepare(Options{Resume: whole.Key()})
	wantError(t, err, "changed since: prompt.txt")

	r.refuse("app")
	r.run(Options{})
	equal(t, "journals", r.journals(), 0)
}

func TestATimedOutCallCountsAgainstTheCap(t *testing.T) {
	r := newRig(t, "concurrency = 1", priced+contains, numbered(10)...)
	r.respond = func(context.Context, string, string, int) (*target.Completion, error) {
		return nil, &target.Fault{Cause: "timed out", TimedOut: true}
	}
	_, err := r.try(context.Background(), Options{MaxCost: 0.03})
	wantError(t, err, "raise --max-cost")
	equal(t, "calls", r.calls, 3)
}
