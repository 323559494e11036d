//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	checks "github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

const simulatedRate = 0.05

// scenario is a simulated application and the suite that tests it.
type scenario struct {
	// samples is zero for "auto".
	cases, samples int
	// passFail and graded count the checks of each kind.
	passFail, graded int
	// correlation is that of the chance behind any two checks of one answer.
	correlation float64
	// flaky is the share of cases whose pass rate is uniform in 0.30–0.95. The others always pass.
	flaky float64
	// everything adds canaries, aggregates by group, and a latency that drifts between runs.
	everything bool
	// rates, if set, holds the pass rate of each case, in place of flaky.
	rates  []float64
	replay replayModel
}

// fault is what happens to the application between the baseline and the run.
type fault struct {
	// broken makes the last case, which is never flaky, fail every time.
	broken bool
	// missedOnce has that case fail one sample of the baseline.
	missedOnce bool
	// fixed has it fail every sample of the baseline, and none of the run.
	fixed bool
	// drift takes this share off every pass rate and every graded score.
	drift float64
	// driftEvery, if set, keeps the drift to every so-manyth case.
	driftEvery int
}

func (m scenario) suite() *suite.Suite {
	var text, cases strings.Builder
	samples := "'auto'"
	if m.samples > 0 {
		samples = strconv.Itoa(m.samples)
	}
	fmt.Fprintf(&text, "[suite]\nname = 's'\ncases = 'cases.jsonl'\nconcurrency = 1\nsamples = %s\n", samples)
	fmt.Fprintf(&text, "[gate]\nfalse_alarm_rate = %v\n", simulatedRate)
	text.WriteString("[target]\ntype = 'command'\ncommand = ['app']\n")
	for i := range m.passFail {
		fmt.Fprintf(&text, "[[assertions]]\ntype = 'contains'\nname = 'binary%d'\nneedle = '<%[1]d>'\n", i)
	}
	for i := range m.graded {
		fmt.Fprintf(&text, "[[assertions]]\ntype = 'command'\nname = 'graded%d'\n"+
			"command = ['grade', '%[1]d']\nthreshold = 0.5\n", i)
	}
	if m.everything {
		text.WriteString("[[assertions]]\ntype = 'latency_budget'\nmax_ms = 3000\ntolerance = 0.05\n")
		for _, metric := range []string{"accuracy", "precision", "recall", "f1"} {
			fmt.Fprintf(&text, "[[assertions]]\ntype = '%s'\nover = 'binary0'\nthreshold = 0.8\n"+
				"tolerance = 0\nby_group = %v\n", metric, metric == "accuracy")
		}
	}
	for i := range m.cases {
		kind := fmt.Sprintf(`"label":%q,"group":"g%d"`, []record.Label{record.Positive, record.Negative}[i%2], i%3)
		if m.everything && i%10 == 0 {
			kind = `"canary":true`
		}
		fmt.Fprintf(&cases, "{\"id\":\"%d\",\"vars\":{},%s}\n", i, kind)
	}
	files := map[string]string{"suite.toml": text.String(), "cases.jsonl": cases.String()}
	return must(suite.Load(func(path string) ([]byte, error) { return []byte(files[path]), nil }, "suite.toml"))
}

// application plays the target and the graders. It serves one call at a time.
type application struct {
	scenario
	fault
	random *rand.Rand
	// quality holds, by case and check, a pass rate or a mean score.
	quality [][]float64
	// slowness scales the latency of one whole run.
	slowness float64
	// grades holds the scores of the last answer.
	grades []float64
	// calls counts those that no recording answered.
	calls int
	// changed is false while the baseline is made.
	changed bool
	recordings
}

func (m scenario) application(random *rand.Rand) *application {
	a := &application{scenario: m, random: random, quality: make([][]float64, m.cases)}
	a.grades = make([]float64, m.graded)
	for i := range a.quality {
		for c := range m.passFail + m.graded {
			quality := 1.0
			if c >= m.passFail || i < min(m.cases-1, int(m.flaky*float64(m.cases))) {
				quality = 0.30 + 0.65*random.Float64()
			}
			if m.rates != nil {
				quality = m.rates[i]
			}
			a.quality[i] = append(a.quality[i], quality)
		}
	}
	return a
}

func (a *application) Answer(ctx context.Context, c *checks.Case) (*target.Reply, error) {
	index, call := must(strconv.Atoi(c.ID)), llm.CallOf(ctx)
	random := a.ask(index, call)
	common := random.NormFloat64()
	output := "answer"
	for i, quality := range a.quality[index] {
		quality = a.withFault(quality, index, call.Sample)
		chance := math.Sqrt(a.correlation)*common + math.Sqrt(1-a.correlation)*random.NormFloat64()
		if i >= a.passFail {
			// Every other grader gives tenths, as judges do, which makes ties.
			steps := []float64{1e6, 10}[(i-a.passFail)%2]
			a.grades[i-a.passFail] = math.Round(min(1, max(0, quality+0.1*chance))*steps) / steps
		} else if math.Erfc(chance/math.Sqrt2)/2 < quality {
			output += "<" + strconv.Itoa(i) + ">"
		}
	}
	latency := record.Float(1000 * a.slowness * math.Exp(0.3*a.random.NormFloat64()))
	return &target.Reply{Response: record.Response{Kind: record.Text, Output: &output, LatencyMS: &latency}}, nil
}

func (a *application) withFault(quality float64, index, sample int) float64 {
	fails := a.changed && a.broken || !a.changed && (a.fixed || a.missedOnce && sample == 2)
	switch {
	case fails && index == a.cases-1:
		return 0
	case a.changed && index%max(1, a.driftEvery) == 0:
		return quality * (1 - a.drift)
	}
	return quality
}

func (a *application) Close() error { return nil }

func (a *application) Ask(context.Context, *llm.Model, string, string) (*target.Reply, error) {
	return nil, errors.New("the simulation has no judge")
}

func (a *application) Run(_ context.Context, program *checks.Program, _ []byte) ([]byte, error) {
	return fmt.Appendf(nil, `{"score":%v,"reason":"graded"}`, a.grades[must(strconv.Atoi(program.Command[1]))]), nil
}

// run makes a baseline when it is given none.
func (a *application) run(s *suite.Suite, baseline *record.Run) *record.Run {
	a.calls, a.slowness, a.changed, a.digests = 0, 0.9+0.2*a.random.Float64(), baseline != nil, record.Calls{}
	engine := &runner.Engine{
		Suite: s, Cases: s.Cases, Target: a, Tools: a, Baseline: baseline, Calls: a.digests,
		Sampling: runner.Sampling{Every: baseline == nil},
	}
	outcome := must(engine.Run(context.Background()))
	facts := s.Provenance()
	facts.Extra, facts.Calls, facts.Deterministic = outcome.Extra, outcome.Calls, outcome.Deterministic
	return &record.Run{Results: outcome.Results, Aggregate: outcome.Aggregate, Provenance: facts}
}

// trials sums simulated comparisons, each with an application and a baseline of its own.
type trials struct {
	count, failed int
	// named counts the comparisons that proved the last case worse, and gained those that ask for a promotion.
	named, gained int
	// calls is the mean number that a run paid for, for each case.
	calls float64
}

func (m scenario) simulate(f fault, count int, seed uint64) trials {
	s, sum := m.suite(), trials{count: count}
	for trial := range count {
		app := m.application(rand.New(rand.NewPCG(seed, uint64(trial))))
		app.fault = f
		baseline := app.run(s, nil)
		result := must(gate.Compare(app.run(s, baseline), baseline))
		if result.Exit() != gate.Fine {
			sum.failed++
		} else if len(result.Gains()) > 0 {
			sum.gained++
		}
		namesLastCase := func(row *gate.Row) bool { return row.Gates() && row.CaseID == s.Cases[m.cases-1].ID }
		if len(result.Select(namesLastCase)) > 0 {
			sum.named++
		}
		sum.calls += float64(app.calls) / float64(m.cases*count)
	}
	return sum
}
