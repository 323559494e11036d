package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// judgePaid applies a check that calls a judge or a program.
func (x *execution) judgePaid(halt context.Context, t *activeCase, at slot, index int) error {
	s, rule := t.samples[at.Sample], t.rules[index]
	calls := &graderCalls{execution: x, halt: halt, at: at, rule: index, replies: s.replies[index]}
	calls.sample, calls.canary = s, t.Canary
	if x.MaxCost > 0 {
		calls.schema = rule.VerdictSchema()
	}
	calls.next = llm.CallID{Case: at.Case, Sample: at.Sample, Check: rule.ID, Judge: rule.JudgeIdentity()}
	times := 1
	if rule.Judged && x.judgeSamples > 0 {
		times = x.judgeSamples
	}
	verdicts := make([]record.Verdict, times)
	for i := range verdicts {
		verdicts[i] = rule.Judge(x.calls, calls, &t.Case.Case, s.Answer)
		// The check took a refused call for a judge's error, which it was not.
		if calls.stopped != nil {
			return calls.stopped
		}
	}
	if times > 1 {
		s.measure(index, verdicts)
	}
	firstScored := max(0, slices.IndexFunc(verdicts, func(v record.Verdict) bool { return v.Score != nil }))
	s.Verdicts[index] = redactVerdict(x.Secrets, verdicts[firstScored])
	// A check cut short by an interruption may have erred for that reason alone.
	if err := x.calls.Err(); err != nil {
		return err
	}
	if x.recorder != nil && s.Verdicts[index].Status == record.Error && !calls.unanswered {
		// The same replies would lead to the same error.
		if err := x.recorder.Withdraw(s.calls[index]); err != nil {
			return err
		}
	}
	return x.note(&entry{slot: at, Rule: index, Verdict: &s.Verdicts[index]})
}

// graderCalls serves the calls of one check on one answer, which come one after
// the other: first from what an earlier attempt was told, then for real.
type graderCalls struct {
	*execution
	halt    context.Context
	at      slot
	sample  *sample
	canary  bool
	rule    int
	replies []string
	next    llm.CallID
	schema  []byte
	// unanswered says that a call failed.
	unanswered bool
	// stopped is why the run ends, once a call has met that.
	stopped error
}

// planJudgeCall bounds the cost of a call to a grader's model, where there is a cap.
func (x *execution) planJudgeCall(model *llm.Model, messages []llm.Message, schema []byte) plannedCall {
	planned := plannedCall{model: model}
	if x.MaxCost > 0 {
		planned.maxCost, _ = model.MaxCost(&llm.Request{Messages: messages, ResponseFormat: model.JSONFormat(schema)})
	}
	return planned
}

// embedder is what Tools must also be to serve a similar check.
type embedder interface {
	Similarity(ctx context.Context, model *llm.Model, a, b string) (*target.Reply, error)
}

var _ embedder = (*target.Tools)(nil)

func (g *graderCalls) Similarity(_ context.Context, model *llm.Model, a, b string) (float64, error) {
	text, err := g.reply(g.planJudgeCall(model, llm.Chat(a, b), nil), func(ctx context.Context) (*target.Reply, error) {
		return g.Tools.(embedder).Similarity(ctx, model, a, b)
	})
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(text, 64)
}

func (g *graderCalls) Ask(_ context.Context, judge *llm.Model, system, user string) (string, error) {
	planned := g.planJudgeCall(judge, llm.Chat(system, user), g.schema)
	return g.reply(planned, func(ctx context.Context) (*target.Reply, error) {
		return g.Tools.Ask(ctx, judge, system, user)
	})
}

func (g *graderCalls) Run(_ context.Context, program *check.Program, request []byte) ([]byte, error) {
	text, err := g.reply(plannedCall{unmetered: !program.Judge}, func(ctx context.Context) (*target.Reply, error) {
		printed, err := g.Tools.Run(ctx, program, request)
		return &target.Reply{Response: record.Response{Output: new(string(printed))}}, err
	})
	return []byte(text), err
}

func (g *graderCalls) reply(planned plannedCall, send sender) (string, error) {
	planned.id = g.next
	g.next.Turn++
	if len(g.replies) > 0 {
		text := g.replies[0]
		g.replies = g.replies[1:]
		return text, nil
	}
	if g.stopped == nil {
		g.stopped = context.Cause(g.halt)
	}
	if g.stopped != nil {
		return "", g.stopped
	}
	logged := &entry{slot: g.at, Rule: g.rule}
	planned.canary, planned.earlier = g.canary, g.sample.allCalls()
	reply, failed, err := g.call(g.halt, planned, logged, send)
	g.sample.addCalls(g.rule, logged.Calls)
	if err != nil {
		g.stopped = err
		return "", err
	}
	if failed != nil {
		logged.Unanswered, g.unanswered = true, true
		g.stopped = g.note(logged)
		return "", errors.New(failed.Reason)
	}
	text := *cmp.Or(reply.Output, new(""))
	logged.Reply = new(redactText(g.Secrets, text))
	g.stopped = g.note(logged)
	return text, nil
}
