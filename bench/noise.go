//go:build unix

package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"gonum.org/v1/gonum/mathext"
)

var (
	noiseTrials    = flag.Int("trials", 1000, "how many comparisons the noise simulation makes of each suite")
	noiseScenarios = flag.String("scenarios", "", "simulate only the rows whose name matches `regexp`")
	noiseOutcomes  = flag.String("outcomes", "",
		"also simulate a real model, from a JSON `file` that maps each case to its trials, such as \"1101\"")
)

func init() {
	benchmarks = append(benchmarks, benchmark{name: "noise", measure: measureNoise, slow: true})
}

// tableModel has 80 cases that always pass and 20 flaky ones.
var tableModel = scenario{cases: 100, passFail: 1, flaky: 0.2}

// simulation is one row of the table.
type simulation struct {
	name string
	scenario
	fault
}

func (m scenario) withSamples(samples int) scenario {
	m.samples = samples
	return m
}

func (m scenario) withReplay(replay replayModel) scenario {
	m.replay = replay
	return m
}

// smallDrop takes 30% off the pass rate of a tenth of the cases.
var smallDrop = fault{drift: 0.3, driftEvery: 10}

// faultSimulations lists what may happen to tableModel.
func faultSimulations() (rows []simulation) {
	for _, m := range []scenario{tableModel, tableModel.withSamples(5)} {
		for _, row := range []simulation{
			{name: "unchanged"},
			{name: "one case breaks", fault: fault{broken: true}},
			{name: "one that missed once breaks", fault: fault{broken: true, missedOnce: true}},
			{name: "every pass rate × 0.95", fault: fault{drift: 0.05}},
			{name: "one case is fixed", fault: fault{fixed: true}},
		} {
			rows = append(rows, simulation{m.label() + ", " + row.name, m, row.fault})
		}
	}
	return append(rows,
		simulation{"auto, 10 pass rates × 0.7", tableModel, smallDrop},
		simulation{"replay, 10 pass rates × 0.7", tableModel.withReplay(replayModel{newEvery: 10}), smallDrop},
	)
}

func (m scenario) label() string {
	if m.samples == 0 {
		return "auto"
	}
	return fmt.Sprint(m.samples, " samples")
}

// unchangedSimulations lists the suites of one size on which false alarms are counted.
func unchangedSimulations(cases, samples int) []simulation {
	rows := []simulation{
		{name: "1 pass/fail", scenario: scenario{passFail: 1}},
		{name: "1 graded", scenario: scenario{graded: 1}},
		{name: "5 pass/fail", scenario: scenario{passFail: 5}},
		{name: "5 graded", scenario: scenario{graded: 5}},
		{name: "3 pass/fail, 2 graded", scenario: scenario{passFail: 3, graded: 2}},
		{name: "the same, correlated", scenario: scenario{passFail: 3, graded: 2, correlation: 0.8}},
		{name: "latency, aggregates, canaries", scenario: scenario{passFail: 1, graded: 1, everything: true}},
	}
	for i := range rows {
		m := &rows[i].scenario
		m.cases, m.samples, m.flaky = cases, samples, tableModel.flaky
		rows[i].name = fmt.Sprintf("%s, %d cases, %s", m.label(), cases, rows[i].name)
	}
	return rows
}

// replaySimulations lists unchanged applications under replay. Half their cases are flaky, to be hard on the rate.
func replaySimulations(samples int) []simulation {
	m := scenario{cases: 40, samples: samples, passFail: 1, flaky: 0.5}
	row := func(name string, replay replayModel) simulation {
		return simulation{name: fmt.Sprintf("replay, %s, %s", m.label(), name), scenario: m.withReplay(replay)}
	}
	return []simulation{
		row("half the requests are new", replayModel{newEvery: 2}),
		row("some unseen noise", replayModel{newEvery: 10, unseen: 0.3}),
		row("only unseen noise", replayModel{newEvery: 10, unseen: 1}),
		row("requests vary by chance", replayModel{newEvery: 10, variants: 2}),
	}
}

// recordedModel draws each case's samples from the trials in a file.
func recordedModel(file string) scenario {
	var outcomes map[string]string
	check(json.Unmarshal(must(os.ReadFile(file)), &outcomes))
	m := scenario{cases: len(outcomes), passFail: 1}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		m.rates = append(m.rates, float64(strings.Count(outcomes[id], "1"))/float64(len(outcomes[id])))
	}
	return m
}

func measureNoise(*bench) {
	rows := faultSimulations()
	for _, samples := range []int{0, 5} {
		rows = append(rows, replaySimulations(samples)...)
	}
	for _, samples := range []int{0, 5, 3} {
		for _, cases := range []int{20, 100, 1000} {
			rows = append(rows, unchangedSimulations(cases, samples)...)
		}
	}
	if *noiseOutcomes != "" {
		rows = append(rows, simulation{name: "auto, recorded trials", scenario: recordedModel(*noiseOutcomes)})
	}
	wanted := must(regexp.Compile(*noiseScenarios))
	fmt.Println("\n| Suite | Comparisons | Fail | 95% interval | Case named | Gain found | Calls per case |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for seed, row := range rows {
		if !wanted.MatchString(row.name) {
			continue
		}
		sum := row.simulate(row.fault, *noiseTrials, uint64(seed))
		fmt.Printf("| %s | %s | %.1f%% | %.1f%% | %.2f |\n",
			row.name, sum.failures(), 100*sum.share(sum.named), 100*sum.share(sum.gained), sum.calls)
	}
}

func (t trials) share(count int) float64 { return float64(count) / float64(t.count) }

// failures formats three cells: the trials, the share that failed, and Clopper and Pearson's interval.
func (t trials) failures() string {
	low, high, failed, passed := 0.0, 1.0, float64(t.failed), float64(t.count-t.failed)
	if failed > 0 {
		low = mathext.InvRegIncBeta(failed, passed+1, 0.025)
	}
	if passed > 0 {
		high = mathext.InvRegIncBeta(failed+1, passed, 0.975)
	}
	return fmt.Sprintf("%d | %.1f%% | %.1f–%.1f%%", t.count, 100*failed/float64(t.count), 100*low, 100*high)
}
