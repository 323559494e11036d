package web

import (
	"github.com/digline/digline-go/record"
)

// measure is the little of a run that a chart or a summary needs.
type measure struct {
	createdAt string
	tally     record.Tally
	checks    []*checkMeasure
	// cost and latency are nil when the run does not say. Latency is the mean, in milliseconds.
	cost, latency *float64
}

// checkMeasure sums one check over the cases, or is one aggregate.
type checkMeasure struct {
	Name      string
	Aggregate bool
	// Tally counts verdicts.
	Tally record.Tally
	sum   record.Float
}

// Mean is nil when the check scored nothing.
func (c *checkMeasure) Mean() *record.Float {
	scored := c.Tally.Passed + c.Tally.Failed
	if scored == 0 {
		return nil
	}
	return new(c.sum / record.Float(scored))
}

// identity tells a check from the others of any run.
func (c *checkMeasure) identity() checkMeasure {
	return checkMeasure{Name: c.Name, Aggregate: c.Aggregate}
}

func measureOf(run *record.Run) *measure {
	m := &measure{createdAt: run.CreatedAt, tally: run.Tally()}
	add := func(known map[string]*checkMeasure, verdicts []record.Verdict, aggregate bool) {
		for i := range verdicts {
			verdict := &verdicts[i]
			check := known[verdict.Assertion]
			if check == nil {
				check = &checkMeasure{Name: verdict.Assertion, Aggregate: aggregate}
				known[check.Name], m.checks = check, append(m.checks, check)
			}
			check.count(verdict)
		}
	}
	known := map[string]*checkMeasure{}
	for i := range run.Results {
		if result := &run.Results[i]; result.Ordinary() {
			add(known, result.Verdicts, false)
		}
	}
	add(map[string]*checkMeasure{}, run.Aggregate, true)
	if run.Provenance.Latency.Answers > 0 {
		m.latency = new(float64(run.Provenance.Latency.MeanMS))
	}
	if usage := run.Usage; usage != nil && usage.SpentUSD() > 0 {
		m.cost = new(float64(usage.SpentUSD()))
	}
	return m
}

func (c *checkMeasure) count(verdict *record.Verdict) {
	c.Tally.Cases++
	switch verdict.Status {
	case record.Pass:
		c.Tally.Passed++
	case record.Fail:
		c.Tally.Failed++
	default:
		c.Tally.Errored++
		return
	}
	c.sum += *verdict.Score
}
