package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// maxRecorded is the longest answer, in characters, that a run document holds.
const maxRecorded = 65536

// StopError ends a run before every case was asked. Nothing is stored.
type StopError struct {
	Reason string
	// Case is the one whose call met the fault, if any. It may be the cause.
	Case string
	// Capped says that the cause was the cap on cost.
	Capped bool
}

func (e *StopError) Error() string {
	if e.Case == "" {
		return "the run stopped: " + e.Reason
	}
	return "the run stopped at case " + words.Line(e.Case) + ": " + e.Reason
}

// Public leaves out what a server or a program said, which may quote an answer.
func (e *StopError) Public() error {
	cause, _, _ := strings.Cut(e.Reason, "\n")
	return &StopError{Reason: cause, Case: e.Case, Capped: e.Capped}
}

// Exit makes the error end a command as "could not be judged".
func (e *StopError) Exit() gate.Exit { return gate.Unjudged }

// answer calls the target and logs what came back, with the verdicts that cost nothing.
func (x *execution) answer(halt context.Context, t *trial, at slot) (*sample, error) {
	if fixed := t.Calibration; fixed != nil {
		s := &sample{Answer: &record.Response{Kind: record.Text, Output: &fixed.Output, Input: &fixed.Input}}
		x.judgeFree(t, s)
		return s, x.note(&entry{slot: at, Taken: s})
	}
	var most quote
	if x.MaxCost > 0 {
		most = quoteTarget(x.Suite.Target, &t.Case.Case)
	}
	reply, paid, err := x.meter.spend(halt, most, func() (*target.Reply, error) { return x.Target.Answer(x.calls, &t.Case.Case) })
	if err != nil {
		failed, err := x.fault(err, &entry{slot: at, Call: paid})
		if err != nil {
			return nil, err
		}
		s := &sample{Failure: failed}
		return s, x.note(&entry{slot: at, Call: paid, Taken: s})
	}
	s := &sample{Answer: &reply.Response, Config: x.shared(reply.Config)}
	x.judgeFree(t, s)
	if x.log == nil {
		return s, nil
	}
	// The answer is written down only while something still needs it.
	logged := *s
	if slices.ContainsFunc(t.rules, (*check.Rule).MakesCalls) {
		logged.Answer = redactResponse(x.Secrets, s.Answer)
	} else {
		logged.Answer = x.kept(t, s.Answer)
	}
	return s, x.log(&entry{slot: at, Call: paid, Taken: &logged})
}

// fault sorts a failed call into one that errors its case and one that ends
// the run. Of the second kind only a charge is logged: a resumed run asks again.
func (x *execution) fault(err error, charge *entry) (*failure, error) {
	fault, ok := errors.AsType[*target.Fault](err)
	if !ok {
		return nil, err
	}
	reason := redactText(x.Secrets, fault.Error())
	switch {
	case x.calls.Err() != nil: // the interruption may be what failed it
		err = x.calls.Err()
	case fault.Fatal:
		err = &StopError{Reason: reason, Case: charge.Case}
	case fault.Denied && x.scheduler.deny(charge.Case):
		err = &StopError{Reason: fmt.Sprintf("%d cases from across the suite were all denied: %s", witnessCount, reason)}
	default:
		return &failure{Kind: cmp.Or(fault.Kind, record.ErrorRaised), Reason: reason}, nil
	}
	if charge.Call != nil && charge.Call.Charge > 0 {
		err = cmp.Or(x.note(charge), err)
	}
	return nil, err
}

func (x *execution) note(e *entry) error {
	if x.log == nil {
		return nil
	}
	return x.log(e)
}

// judgeFree applies the checks that make no call. They are not interrupted, so
// an answer that has arrived is never lost.
func (x *execution) judgeFree(t *trial, s *sample) {
	s.Verdicts = make([]record.Verdict, len(t.rules))
	for i, rule := range t.rules {
		if !rule.MakesCalls() {
			s.Verdicts[i] = redactVerdict(x.Secrets, rule.Judge(context.Background(), nil, &t.Case.Case, s.Answer))
		}
	}
}

// kept is what the run document holds of an answer: usually nothing.
func (x *execution) kept(t *trial, answer *record.Response) *record.Response {
	if !x.Suite.RecordResponses || t.Calibration != nil || answer == nil {
		return nil
	}
	if answer.Output != nil && utf8.RuneCountInString(*answer.Output) > maxRecorded {
		return &record.Response{Oversize: true, CostUSD: answer.CostUSD, LatencyMS: answer.LatencyMS, Usage: answer.Usage}
	}
	return redactResponse(x.Secrets, answer)
}
