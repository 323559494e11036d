package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// call is what one call to the target or to a judge consumed.
type call struct {
	Judge  bool           `json:"judge,omitzero"`
	Failed bool           `json:"failed,omitzero"`
	Tokens *record.Tokens `json:"tokens,omitzero"`
	// Truncated marks an answer that was cut off and is judged all the same.
	Truncated bool          `json:"truncated,omitzero"`
	LatencyMS *record.Float `json:"latency_ms,omitzero"`
	Named     *namedModel   `json:"named,omitzero"`
	// Cost is nil when it is unknown. It is not a record.Float, which would be rounded.
	Cost *float64 `json:"cost,omitzero"`
	// Charge counts against the cap: the cost or, when a model did not tell, the most it can have been.
	Charge float64 `json:"charge,omitzero"`
}

// bill sums calls.
type bill struct {
	usage   record.Usage
	charged float64
	// dearest is the highest charge for one call to the target, once it has answered any.
	dearest   float64
	answered  bool
	truncated int
	latency   record.Latency
	judges    record.Judges
}

func (b *bill) add(c *call) {
	if c == nil {
		return
	}
	totals := &b.usage.Judge
	if !c.Judge {
		totals, b.dearest, b.answered = &b.usage.Target, max(b.dearest, c.Charge), b.answered || !c.Failed
		if c.LatencyMS != nil {
			b.latency.Add(1, *c.LatencyMS)
		}
	}
	totals.Count(c.Tokens, (*record.Float)(c.Cost))
	b.charged += c.Charge
	if named := c.Named; named != nil {
		if b.judges == nil {
			b.judges = record.Judges{}
		}
		b.judges.Add(named.Judge, record.JudgeReplies{Models: map[string]int{named.Model: 1}, Echoed: named.Echoed, OwnEndpoint: named.OwnEndpoint})
	}
	if c.Truncated {
		b.truncated++
	}
}

// quote is what is known of a call's cost before it is made.
type quote struct {
	judge bool
	// judgeModel is set when the judge is a model.
	judgeModel *check.Model
	// most is an upper bound in USD.
	most float64
	// byExperience marks a target that tells its cost only afterwards.
	byExperience bool
}

func quoteModel(model *check.Model, promptBytes int) quote {
	most, _ := target.MaxCost(model, promptBytes) // an unpriced model was refused before any call
	return quote{most: most}
}

func quoteTarget(t suite.Target, c *check.Case) quote {
	p := t.Provider
	if p == nil {
		return quote{byExperience: reportsCost(t)}
	}
	// A template that cannot be filled fails the call before it costs anything.
	prompt, _ := suite.Render(p.Prompt, c.Vars)
	system, _ := suite.Render(p.System, c.Vars)
	size := len(prompt) + len(system) + len(p.Prefill) + len(record.Compact(p.ResponseFormat)) + len(record.Compact(p.Extra))
	for _, tool := range p.Tools {
		size += len(tool.Name) + len(tool.Description) + len(record.Compact(tool.Parameters))
	}
	return quoteModel(&p.Model, size)
}

// reportsCost says whether a target has a way to tell what a call cost.
func reportsCost(t suite.Target) bool {
	return t.Provider != nil || t.HTTP != nil && t.HTTP.CostPath != "" || t.Command != nil && t.Command.Program.Workers
}

// meter counts calls and holds them to a cap. A call in flight counts at the
// most it can cost, so calls made side by side cannot overshoot together.
type meter struct {
	limit float64

	mu      sync.Mutex
	settled sync.Cond
	bill    bill
	flying  int
	held    float64
}

func newMeter(limit float64, earlier bill) *meter {
	m := &meter{limit: limit, bill: earlier}
	m.settled.L = &m.mu
	return m
}

// spend makes a call if the cap allows it. The call is nil when none was completed.
func (m *meter) spend(halt context.Context, q quote, send func() (*target.Reply, error)) (reply *target.Reply, paid *call, err error) {
	held, err := m.reserve(halt, q)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.flying, m.held = m.flying-1, m.held-held
		m.bill.add(paid)
		m.settled.Broadcast()
	}()
	reply, err = send()
	if fault, ok := errors.AsType[*target.Fault](err); ok {
		paid = &call{Judge: q.judge, Failed: true, Tokens: fault.Usage, Cost: (*float64)(fault.CostUSD)}
		if fault.TimedOut {
			paid.Charge = held
		}
	} else if err == nil {
		paid = &call{Judge: q.judge, Tokens: reply.Usage, Cost: (*float64)(reply.CostUSD), Charge: q.most, Truncated: reply.Truncated(), LatencyMS: reply.LatencyMS}
		paid.Named = namedIn(reply, q.judgeModel)
	}
	if paid != nil && paid.Cost != nil {
		paid.Charge = max(0, *paid.Cost)
	}
	return reply, paid, err
}

// reserve waits until a call fits under the cap beside those in flight.
func (m *meter) reserve(halt context.Context, q quote) (float64, error) {
	const slack = 1e-9 // sums of floats drift
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; halt.Err() == nil; m.settled.Wait() {
		most := q.most
		if q.byExperience {
			most = m.bill.dearest
		}
		fits := m.limit == 0 || m.bill.charged+m.held+most <= m.limit+slack
		// With no experience yet, calls go one at a time.
		blind := q.byExperience && !m.bill.answered
		switch {
		case fits && (!blind || m.flying == 0):
			m.flying, m.held = m.flying+1, m.held+most
			return most, nil
		case m.flying == 0:
			return 0, &StopError{Capped: true, Reason: fmt.Sprintf("%s of the %s allowed is spent, and the next call may cost %s\nto allow more, raise --max-cost",
				words.USD(m.bill.charged), words.USD(m.limit), words.USD(most))}
		}
	}
	return 0, context.Cause(halt)
}
