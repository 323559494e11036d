//go:build unix

package main

import (
	"flag"
	"fmt"
	"regexp"

	"gonum.org/v1/gonum/mathext"
)

var (
	noiseTrials    = flag.Int("trials", 1000, "how many comparisons the noise simulation makes of each suite")
	noiseScenarios = flag.String("scenarios", "",
		"count false alarms only on the suites whose size and checks match `regexp`, such as '^1000 5 graded'")
)

func init() {
	benchmarks = append(benchmarks, benchmark{name: "noise", measure: measureNoise, slow: true})
}

// tableModel has 80 cases that always pass and 20 flaky ones.
var tableModel = scenario{cases: 100, samples: 5, passFail: 1, flaky: 0.2}

type namedScenario struct {
	name string
	scenario
}

// unchangedScenarios lists the suites of one size on which false alarms are counted.
func unchangedScenarios(cases int) []namedScenario {
	models := []namedScenario{
		{"1 pass/fail", scenario{passFail: 1}},
		{"1 graded", scenario{graded: 1}},
		{"5 pass/fail", scenario{passFail: 5}},
		{"5 graded", scenario{graded: 5}},
		{"3 pass/fail, 2 graded", scenario{passFail: 3, graded: 2}},
		{"3 pass/fail, 2 graded, correlated 0.8", scenario{passFail: 3, graded: 2, correlation: 0.8}},
		{"1 pass/fail, 1 graded, latency, 7 aggregates, canaries", scenario{passFail: 1, graded: 1, everything: true}},
		{"5 pass/fail, 3 samples", scenario{passFail: 5, samples: 3}},
		{"5 graded, 3 samples", scenario{graded: 5, samples: 3}},
	}
	for i := range models {
		m := &models[i]
		m.cases, m.flaky = cases, tableModel.flaky
		if m.samples == 0 {
			m.samples = tableModel.samples
		}
	}
	return models
}

func measureNoise(*bench) {
	if *noiseScenarios == "" {
		measureFaults()
	}
	measureFalseAlarms(must(regexp.Compile(*noiseScenarios)))
}

func measureFaults() {
	fmt.Println("\n| Application | Comparisons | Fail | 95% interval | Case named | Extra calls |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for i, row := range []struct {
		name string
		fault
	}{
		{"Unchanged", fault{}},
		{"One solid case breaks", fault{broken: true}},
		{"Every pass rate × 0.95", fault{drift: 0.05}},
	} {
		sum, named := tableModel.simulate(row.fault, *noiseTrials, uint64(i)), ""
		if row.broken {
			named = fmt.Sprintf("%.1f%%", 100*float64(sum.named)/float64(sum.count))
		}
		fmt.Printf("| %s | %s | %s | %.1f%% |\n", row.name, sum.failures(), named, 100*sum.extraCalls)
	}
}

func measureFalseAlarms(wanted *regexp.Regexp) {
	fmt.Println("\n| Cases | Checks | Comparisons | False alarms | 95% interval | Extra calls |")
	fmt.Println("|--:|---|--:|--:|--:|--:|")
	for _, cases := range []int{20, 100, 1000} {
		var all trials
		for i, m := range unchangedScenarios(cases) {
			if !wanted.MatchString(fmt.Sprint(m.cases, " ", m.name)) {
				continue
			}
			sum := m.simulate(fault{}, *noiseTrials, uint64(cases+i))
			fmt.Printf("| %d | %s | %s | %.1f%% |\n", m.cases, m.name, sum.failures(), 100*sum.extraCalls)
			all.count, all.failed = all.count+sum.count, all.failed+sum.failed
		}
		if all.count > 0 {
			fmt.Printf("| %d | All of these | %s |  |\n", cases, all.failures())
		}
	}
}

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
