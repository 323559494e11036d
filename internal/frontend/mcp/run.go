package mcp

import (
	"cmp"
	"errors"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

func (s *server) addRunTool() {
	addForSuite(s, tool{
		name: "run", title: "Run a suite", command: remedy.Run, spends: true,
		description: "Ask the application every case, score the answers and store the run. This can cost " +
			"money: it is refused, stating the most calls that it may make, until acknowledge_calls equals that. It " +
			"does not gate: call compare afterwards. If the call times out, the run goes on: " +
			"call again with the same arguments to wait for it, at no further cost.",
	}, s.run)
}

type runInput struct {
	suiteInput
	AcknowledgeCalls *int     `json:"acknowledge_calls,omitempty" jsonschema:"the most calls; omit it to learn that"`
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
	tree, err := call.Tree()
	if err != nil {
		return nil, err
	}
	inputs, err := tree.Inputs()
	if err != nil {
		return nil, err
	}
	request := runRequest{call.OnDisk(call.SuitePath), in.AcknowledgeCalls, in.MaxCost, in.Cases}
	run, err := s.runs.join(request, inputs.Digest(), func(run *sharedRun) error { return s.start(run, in) })
	if err != nil {
		return nil, err
	}
	return s.runs.await(call.ctx, run, call.request)
}

// start makes the run in the background. It opens the suite anew, since a call's project closes with the call.
func (s *server) start(run *sharedRun, in runInput) error {
	p, scope, err := s.open(cmp.Or(in.Suite, s.options.Suite))
	if err != nil {
		return err
	}
	job, err := s.prepare(p, scope, in)
	if err != nil {
		return errors.Join(err, p.Close())
	}
	run.cases, job.Progress = job.Plan.Cases, func() { run.ended.Add(1) }
	s.runs.Go(func() error {
		defer close(run.done)
		defer s.survive("run", &run.err)
		defer p.Close()
		defer job.Close()
		if result, err := job.Execute(s.runs.ctx); err != nil {
			run.err = whyStopped(err, &job.Plan, scope)
		} else {
			run.reply = replyTo(result)
		}
		return nil
	})
	return nil
}

// prepare plans a run, and refuses it unless its calls were acknowledged.
func (s *server) prepare(p *project.Project, scope remedy.Scope, in runInput) (*runner.Job, error) {
	options := runner.Options{Providers: s.providers, Cases: in.Cases}
	if in.MaxCost != nil {
		tree, err := p.Tree()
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
	job, err := runner.Prepare(p, options)
	if err != nil {
		return nil, err
	}
	calls := job.LimitCalls()
	if in.AcknowledgeCalls == nil || *in.AcknowledgeCalls != calls {
		defer job.Close()
		return nil, refusef("nothing was called. %sto allow at most %s, call run again with acknowledge_calls = %d",
			report.PlanText(&job.Plan, scope), words.Count(calls, "call"), calls)
	}
	return job, nil
}

func replyTo(result *runner.Result) *storedReply {
	stored := report.RunJSON(result)
	return &storedReply{
		OutputVersion: stored.OutputVersion, ExitCode: stored.ExitCode, Key: stored.Key, Suite: stored.Suite,
		Sentence: stored.Sentence, Partial: stored.Partial, Tally: stored.Tally,
		Note:        report.RunNotes(result) + "this does not say whether anything got worse: call compare",
		TargetCalls: stored.Usage.Target.Calls, JudgeCalls: stored.Usage.Judge.Calls,
	}
}

// whyStopped leaves out the stop's own reason, which can quote a server.
func whyStopped(err error, plan *runner.Plan, scope remedy.Scope) error {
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
	return refusef("%s; a person can see the cause and go on by typing %s", message, command.In(scope))
}
