package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/record"
)

func (e *Engine) planRetest() gate.Retest {
	asked := 0
	for i := range e.Cases {
		if e.Cases[i].Suspended == "" && e.Cases[i].Calibration == nil {
			asked++
		}
	}
	return gate.PlanRetest(e.Baseline, e.Suite.Gate.FalseAlarmRate, asked, e.Suite.Samples)
}

func (p *Plan) callsTarget() bool { return p.TargetCalls > 0 || p.Retest.Calls > 0 }

// retest takes extra samples of the cases that look worse than the baseline.
// They are numbered after the planned ones, so a journal holds them like any other.
func (x *execution) retest(ctx context.Context, outcome *Outcome) (map[string]record.Extra, error) {
	most := x.planRetest()
	if most.Calls == 0 {
		return nil, nil
	}
	cases := make(map[string]*suite.Case, len(x.Cases))
	for i := range x.Cases {
		cases[x.Cases[i].ID] = &x.Cases[i]
	}
	extras, left := map[string]record.Extra{}, most.Calls
	// One case at a time, so that a cap on cost cuts off the least suspect ones.
	for _, suspect := range gate.Suspects(outcome.Results, x.Suite.Samples, x.Baseline) {
		c := cases[suspect.ID]
		rules, samples := x.Suite.RulesFor(c), x.earlier.of(c.ID, x.Suite.Samples+most.Samples)
		extra := scoresOf(nil, rules, nil)
		for left >= most.Samples && most.Wants(suspect, extra) {
			// Each round doubles them: a flaky case is let go soon, and a broken one takes few rounds.
			to := min(len(samples), x.Suite.Samples+max(x.Suite.Samples, 2*extra.Asked))
			err := x.takeExtra(ctx, c, samples[:to], x.Suite.Samples+extra.Asked)
			if stop, ok := errors.AsType[*StopError](err); ok && stop.Capped {
				outcome.RetestCapped = true
				return extras, nil // a set cut short is dropped: its size would depend on the scores
			} else if err != nil {
				return nil, err
			}
			extra = scoresOf(samples[x.Suite.Samples:to], rules, outcome.TargetConfig)
		}
		extras[c.ID], left = extra, left-extra.Asked
	}
	return extras, nil
}

// takeExtra fills samples from an index on.
func (x *execution) takeExtra(ctx context.Context, c *suite.Case, samples []*sample, from int) error {
	rules := x.Suite.RulesFor(c)
	err := parallel.Each(ctx, len(samples)-from, x.Concurrency, func(halt context.Context, i int) error {
		s := samples[from+i]
		if s != nil && s.Failure == nil && (len(s.Verdicts) != len(rules) || s.due() && s.Answer == nil) {
			samples[from+i] = nil // a damaged journal left it unusable
		}
		// An activeCase of its own, since one failed call must not end the others.
		return x.take(halt, &activeCase{Case: c, rules: rules, samples: samples}, from+i)
	})
	return cmp.Or(ctx.Err(), err)
}

// scoresOf leaves out what failed, and what another system answered than the run's.
func scoresOf(samples []*sample, rules []*check.Rule, config record.Values) record.Extra {
	extra := record.Extra{Asked: len(samples), Scores: make([][]record.Float, len(rules))}
	for _, s := range samples {
		if s.Failure != nil || s.Config != nil && !sameConfig(config, s.Config) {
			continue
		}
		for i, rule := range rules {
			if score, ok := rule.SampleScore(&s.Verdicts[i]); ok {
				extra.Scores[i] = append(extra.Scores[i], score)
			}
		}
	}
	return extra
}
