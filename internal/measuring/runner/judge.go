package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// judgePaid applies a check that calls a judge or a program.
func (x *execution) judgePaid(halt context.Context, t *trial, s *sample, at slot, index int, rule *check.Rule) error {
	calls := &instruments{execution: x, halt: halt, at: at, rule: index, replies: s.replies[index]}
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
	return x.note(&entry{slot: at, Rule: index, Verdict: &s.Verdicts[index]})
}

// instruments serves the calls of one check on one answer, which come one after
// the other: first from what an earlier attempt was told, then for real.
type instruments struct {
	*execution
	halt    context.Context
	at      slot
	rule    int
	replies []string
	// stopped is why the run ends, once a call has met that.
	stopped error
}

func (in *instruments) Ask(ctx context.Context, judge *check.Model, system, user string) (string, error) {
	return in.call(func() (*target.Reply, *call, error) {
		var most quote
		if in.MaxCost > 0 {
			most = quoteModel(judge, len(system)+len(user))
		}
		most.judge, most.judgeModel = true, judge
		return in.meter.spend(in.halt, most, func() (*target.Reply, error) { return in.Tools.Ask(ctx, judge, system, user) })
	})
}

func (in *instruments) Run(ctx context.Context, program *check.Program, request []byte) ([]byte, error) {
	run := func() (*target.Reply, error) {
		printed, err := in.Tools.Run(ctx, program, request)
		if err != nil {
			return nil, err
		}
		return &target.Reply{Response: record.Response{Output: new(string(printed))}}, nil
	}
	text, err := in.call(func() (*target.Reply, *call, error) {
		if program.Judge {
			return in.meter.spend(in.halt, quote{judge: true}, run)
		}
		reply, err := run()
		return reply, nil, err
	})
	return []byte(text), err
}

func (in *instruments) call(send func() (*target.Reply, *call, error)) (string, error) {
	if len(in.replies) > 0 {
		text := in.replies[0]
		in.replies = in.replies[1:]
		return text, nil
	}
	if in.stopped == nil {
		in.stopped = context.Cause(in.halt)
	}
	if in.stopped != nil {
		return "", in.stopped
	}
	reply, paid, err := send()
	logged := &entry{slot: in.at, Rule: in.rule, Call: paid}
	if err != nil {
		var failed *failure
		if failed, in.stopped = in.fault(err, logged); in.stopped != nil {
			return "", in.stopped
		}
		logged.Unanswered = true
		in.stopped = in.note(logged)
		return "", errors.New(failed.Reason)
	}
	// Redacted before the check reads it, since a reason that is cut short may
	// hold part of a secret, which could no longer be found.
	logged.Reply = new("")
	if reply.Output != nil {
		*logged.Reply = redactText(in.Secrets, *reply.Output)
	}
	in.stopped = in.note(logged)
	return *logged.Reply, nil
}
