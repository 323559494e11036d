package runner

import (
	"testing"

	"github.com/digline/digline-go/internal/measuring/project"
)

func TestAResumedRejudgeRepeatsNoCall(t *testing.T) {
	options := Options{Rejudge: project.Latest, JudgeSamples: 2, Concurrency: 1}
	recorded := func() (*rig, string) {
		r := newRig(t, twoSamples+"\nrecord_responses = true", priced+contains+repeated, append(numbered(1),
			`{"id":"scale","calibration":{"output":"half","input":"","check":"llm_rubric","low":0.6,"high":0.8}}`)...)
		source := r.run(Options{}).Key()
		clear(r.answered)
		return r, source
	}
	whole, _ := recorded()
	want := whole.run(options)
	for stop := 2; stop <= whole.answered["judge"]; stop++ {
		r, source := recorded()
		err := r.interruptAt(stop, options)
		key := keyOf(t, err)
		wantError(t, err, "digline rejudge --resume "+key)
		_, err = r.prepare(resumed)
		wantError(t, err, "no unfinished run")
		_, err = r.prepare(Options{Resume: key})
		wantError(t, err, "digline rejudge --resume "+key)

		again := Options{Rejudge: project.Latest, Resume: project.Latest}
		if stop+3 <= whole.answered["judge"] {
			keyOf(t, r.interruptAt(3, Options{Rejudge: project.Latest, Resume: key, Concurrency: 1}))
		}
		job, err := r.prepare(again)
		must(t, err)
		must(t, job.Close())
		equal(t, "calls said to be reused", job.Plan.Reused, r.answered["judge"])

		run := r.run(again)
		equal(t, "key, source and inputs", [3]string{run.Key(), run.RejudgedFrom, run.InputsDigest()}, [3]string{key, source, ""})
		equal(t, "answers", len(run.Results[0].Responses), 2)
		run.Results[0].Responses = want.Results[0].Responses // their latencies differ
		equal(t, "verdicts", verdicts(t, run), verdicts(t, want))
		equal(t, "calls", [2]int{r.answered["app"], r.answered["judge"]}, [2]int{0, whole.answered["judge"]})
		equal(t, "spend", run.Usage.Judge.SpentUSD, want.Usage.Judge.SpentUSD)
		equal(t, "journals left", r.journals(), 0)
	}
}
