package mcp

import (
	"errors"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

func (s *server) addRunTool() {
	addForSuite(s, tool{
		name: "run", title: "Run a suite", command: remedy.Run, spends: true,
		description: "Ask the application every case, judge the answers and store the run. This can cost " +
			"money: it is refused, stating the number of calls, until acknowledge_calls equals that number. It " +
			"does not gate: call compare afterwards.",
	}, s.run)
}

type runInput struct {
	suiteInput
	AcknowledgeCalls *int     `json:"acknowledge_calls,omitempty" jsonschema:"all planned calls; omit it to learn them"`
	MaxCost          *float64 `json:"max_cost,omitempty" jsonschema:"a cap in USD; it cannot raise the suite's own"`
	Cases            []string `json:"cases,omitempty" jsonschema:"patterns for case ids; such a run cannot pass"`
}

type storedReply struct {
	OutputVersion int          `json:"output_version"`
	ExitCode      gate.Exit    `json:"exit_code" jsonschema:"2 if nothing was judged, else 0, even on a failure"`
	Key           string       `json:"key"`
	Suite         string       `json:"suite"`
	Sentence      string       `json:"sentence"`
	Note          string       `json:"note"`
	Partial       bool         `json:"partial"`
	Tally         record.Tally `json:"tally"`
	TargetCalls   int          `json:"target_calls"`
	JudgeCalls    int          `json:"judge_calls"`
}

func (s *server) run(call suiteCall, in runInput) (*storedReply, error) {
	if call.KeptElsewhere() {
		return nil, refusal("its data owner keeps this suite, so it cannot be run here: call compare")
	}
	// A client that gives up waiting and asks again must not pay twice.
	if !s.running.TryLock() {
		return nil, refusal("a run is under way: wait for it to end")
	}
	defer s.running.Unlock()
	options := runner.Options{Providers: s.providers, Cases: in.Cases}
	if in.MaxCost != nil {
		tree, err := call.Tree()
		if err != nil {
			return nil, err
		}
		options.MaxCost = *in.MaxCost
		if options.MaxCost <= 0 {
			return nil, refusal("max_cost must be a sum in USD above 0")
		} else if own := tree.Suite.MaxCost; own > 0 {
			options.MaxCost = min(options.MaxCost, own)
		}
	}
	job, err := runner.Prepare(call.Project, options)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	calls := job.Plan.TargetCalls + job.Plan.JudgeCalls
	if in.AcknowledgeCalls == nil || *in.AcknowledgeCalls != calls {
		return nil, refusef("nothing was called. %sto make these %s, call run again with acknowledge_calls = %d",
			report.PlanText(&job.Plan, call.scope), words.Count(calls, "call"), calls)
	}
	job.Progress = call.progress(job.Plan.Cases)
	result, err := job.Execute(call.ctx)
	if err != nil {
		return nil, call.whyStopped(err, &job.Plan)
	}
	stored := report.RunJSON(result)
	return &storedReply{
		OutputVersion: stored.OutputVersion, ExitCode: stored.ExitCode, Key: stored.Key, Suite: stored.Suite,
		Sentence: stored.Sentence, Partial: stored.Partial, Tally: stored.Tally,
		Note:        report.RunNotes(result) + "this does not say whether anything got worse: call compare",
		TargetCalls: stored.Usage.Target.Calls, JudgeCalls: stored.Usage.Judge.Calls,
	}, nil
}

// progress tells a client that asked for it how many cases have ended, about once a second.
func (call suiteCall) progress(cases int) func() {
	token := call.request.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	var ended atomic.Int64
	seldom := rate.Sometimes{Interval: time.Second}
	return func() {
		ended.Add(1)
		seldom.Do(func() {
			// A client that has left also ends the run's context.
			_ = call.request.Session.NotifyProgress(call.ctx, &sdk.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(ended.Load()), Total: float64(cases),
			})
		})
	}
}

// whyStopped leaves out the stop's own reason, which can quote a server.
func (call suiteCall) whyStopped(err error, plan *runner.Plan) error {
	stop, stopped := errors.AsType[*runner.StopError](err)
	unfinished, kept := errors.AsType[*runner.UnfinishedError](err)
	if !stopped && !kept {
		return err
	}
	message, command := "the run stopped and was not stored", remedy.Run
	if stopped && stop.Capped {
		message += ": the next call could have passed the cap of " + words.USD(plan.MaxCostUSD)
	} else if stopped {
		message += ": the target or a judge cannot be used (a program, a key, a quota or a server)"
	}
	if kept {
		message, command = message+"; the answers so far are kept", command.With("--resume", unfinished.Key)
	}
	return refusef("%s; a person can see the cause and go on by typing %s", message, command.In(call.scope))
}
