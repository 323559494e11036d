package runner

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// maxRecorded is the longest answer, in characters, that is stored.
const maxRecorded = 65536

// answer calls the target and logs what came back, with the verdicts that cost nothing.
func (x *execution) answer(halt context.Context, t *activeCase, at slot) (*sample, error) {
	if fixed := t.Calibration; fixed != nil {
		s := &sample{Answer: &record.Response{Kind: record.Text, Output: &fixed.Output, Input: &fixed.Input}}
		x.judgeFree(t, s)
		return s, x.note(&entry{slot: at, Taken: s})
	}
	ask := func(ctx context.Context) (*target.Reply, error) {
		reply, err := x.Target.Answer(ctx, &t.Case.Case)
		if err == nil && reply.CostUSD == nil && x.Suite.Target.Provider == nil {
			reply.CostUSD = llm.ReportedCost(reply.Config, reply.Usage)
		}
		return reply, err
	}
	var reply *target.Reply
	var failed *failure
	var err error
	logged := &entry{slot: at}
	planned := x.planTargetCall(&t.Case.Case, at)
	planned.canary = t.Canary
	call := func() { reply, failed, err = x.call(halt, planned, logged, ask) }
	// A replay-only run first sees that the application's calls still go through the gateway.
	alone := x.cache.SharedMessages > 0 || x.replayOnly()
	x.firstCall.do(alone, func() { t.firstSample.do(x.cache.Samples, call) })
	if err != nil {
		return nil, err
	}
	if failed != nil {
		logged.Taken = &sample{Failure: failed}
		return logged.Taken, x.note(logged)
	}
	s := &sample{Answer: &reply.Response, Config: x.shared(reply.Config)}
	if x.Suite.AutoSamples {
		s.Digest = answerDigest(s.Answer)
	}
	s.addCalls(targetRule, logged.Calls)
	x.judgeFree(t, s)
	x.assumeNoCalls(t, s, logged)
	if x.log == nil {
		return s, nil
	}
	// The answer is written down only while something still needs it.
	logged.Taken = new(*s)
	if slices.ContainsFunc(t.rules, (*check.Rule).MakesCalls) {
		logged.Taken.Answer = redactResponse(x.Secrets, s.Answer)
	} else {
		logged.Taken.Answer = x.kept(t, s.Answer)
	}
	return s, x.log(logged)
}

// judgeFree applies the checks that make no call. They are not interrupted, so
// an answer that has arrived is never lost.
func (x *execution) judgeFree(t *activeCase, s *sample) {
	s.Verdicts = make([]record.Verdict, len(t.rules))
	for i, rule := range t.rules {
		if !rule.MakesCalls() {
			s.Verdicts[i] = redactVerdict(x.Secrets, rule.Judge(context.Background(), nil, &t.Case.Case, s.Answer))
		}
	}
}

// kept is what the run document holds of an answer: usually nothing.
func (x *execution) kept(t *activeCase, answer *record.Response) *record.Response {
	if !x.Suite.RecordResponses || t.Calibration != nil || answer == nil {
		return nil
	}
	return x.storable(answer)
}

// storable is an answer as it may be written down.
func (x *execution) storable(answer *record.Response) *record.Response {
	if answer.Output != nil && utf8.RuneCountInString(*answer.Output) > maxRecorded {
		return &record.Response{
			Oversize: true, CostUSD: answer.CostUSD, LatencyMS: answer.LatencyMS, Usage: answer.Usage,
		}
	}
	return redactResponse(x.Secrets, answer)
}
