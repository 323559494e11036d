package gate_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// digits reads "1" as 1, "0" as 0 and any other digit as so many tenths.
func digits(text string) (scores []record.Float) {
	for _, digit := range text {
		scores = append(scores, record.Float(digit-'0')/10)
		if digit == '1' {
			scores[len(scores)-1] = 1
		}
	}
	return scores
}

// noisyRun has a case for each text: its samples, then after a + its extra ones, with x for an error.
func noisyRun(rule *check.Rule, texts ...string) *record.Run {
	run := runOf()
	run.Provenance.FalseAlarmRate, run.Provenance.Extra = 0.05, map[string]record.Extra{}
	for i, text := range texts {
		planned, extra, retested := strings.Cut(text, "+")
		run.Results = append(run.Results, answered(fmt.Sprint(i), sampled(rule, digits(planned)...)))
		if retested {
			run.Provenance.Extra[fmt.Sprint(i)] = record.Extra{Asked: len(extra), Scores: [][]record.Float{digits(strings.ReplaceAll(extra, "x", ""))}}
		}
	}
	return run
}

// among puts cases before ten so flaky that five samples a side can prove no single case.
func among(flaky string, cases ...string) []string {
	return slices.Concat(cases, slices.Repeat([]string{flaky}, 10))
}

func times(n int, text string) []string { return slices.Repeat([]string{text}, n) }

// was and now put cases before twenty such, whose moves cancel out.
func was(cases ...string) []string { return append(among("11100", cases...), times(10, "11000")...) }
func now(cases ...string) []string { return append(among("11000", cases...), times(10, "11100")...) }

func TestVerdictsUnderARate(t *testing.T) {
	fifteen := func(text string) string { return "+" + strings.Repeat(text, 15) }
	for _, test := range []struct {
		name          string
		tolerance     float64
		before, after []string
		exit          gate.Exit
		trend         gate.Trend
		first         gate.Outcome
	}{
		{"a flip by chance", 0, times(30, "11111"), append([]string{"11000"}, times(29, "11111")...), gate.Fine, gate.TrendNoDifference, gate.Unchanged},
		{"a tiny suite", 0, []string{"11110"}, []string{"11100"}, gate.Fine, gate.TrendTooFew, gate.Unchanged},
		{"a broken case with no extra samples", 0, was("11111"), now("00000"), gate.Unjudged, gate.TrendTooFew, gate.Unchanged},
		{"one that the run had no calls left for", 0, was("11111"), now("00000+"), gate.Unjudged, gate.TrendTooFew, gate.Unchanged},
		{"one whose extra samples ended early, beside another baseline", 0, was("11111"), now("00000+00"), gate.Unjudged, gate.TrendTooFew, gate.Unchanged},
		{"a broken case with them", 0, was("11111"), now("00000" + fifteen("0")), gate.Worse, gate.TrendCasesWorse, gate.Regressed},
		{"a broken case that had missed once", 0, was("11011"), now("00000" + fifteen("0")), gate.Worse, gate.TrendCasesWorse, gate.Regressed},
		{"the same, with too few extra samples", 0, was("11011"), now("00000+00000"), gate.Unjudged, gate.TrendTooFew, gate.Unchanged},
		{"the same, with extra samples that errored", 0, was("11011"), now("00000" + fifteen("x")), gate.Unjudged, gate.TrendTooFew, gate.Errored},
		{"the same, cleared by one pass", 0, was("11011"), now("00000+00100"), gate.Fine, gate.TrendTooFew, gate.Unchanged},
		{"a case that no number of samples could prove broken", 0, was("10000"), now("00000"), gate.Fine, gate.TrendTooFew, gate.Unchanged},
		{"one that was passed over beside a proven one", 0, was("11111", "11111"), now("00000+", "00000"+fifteen("0")), gate.Worse, gate.TrendCasesWorse, gate.Unchanged},
		{"an unlucky case", 0, was("11111"), now("00000+101101011010110"), gate.Fine, gate.TrendTooFew, gate.Unchanged},
		{"extra samples that errored", 0, was("11111"), now("00000" + fifteen("x")), gate.Unjudged, gate.TrendTooFew, gate.Errored},
		{"a broken case among few flaky ones", 0, []string{"11111", "11110"}, []string{"00000", "11111"}, gate.Worse, gate.TrendCasesWorse, gate.Regressed},
		{"a steady check", 0, times(20, "99999"), append([]string{"88888"}, times(19, "99999")...), gate.Worse, gate.TrendSteady, gate.Regressed},
		{"a check that only looked steady", 0, was("11111")[:1], []string{"00000+101101011010110"}, gate.Worse, gate.TrendWorse, gate.Regressed},
		{"checks that only looked steady", 0, append(times(4, "11111"), times(4, "00000")...), append(times(4, "00000+101101011010110"), times(4, "11111")...), gate.Fine, gate.TrendNoDifference, gate.Unchanged},
		{"a drift that no case shows", 0, times(8, "11111"), times(8, "11110"), gate.Worse, gate.TrendWorse, gate.Unchanged},
		{"a rise", 0, times(8, "11110"), times(8, "11111"), gate.Fine, gate.TrendBetter, gate.Unchanged},
		{"a drop within the tolerance", 0.2, times(8, "99998"), times(8, "77776"+fifteen("7")), gate.Fine, gate.TrendNoDifference, gate.Unchanged},
		{"a drop beyond it", 0.1, times(8, "99998"), times(8, "66665"+fifteen("6")), gate.Worse, gate.TrendWorse, gate.Regressed},
		{"a proven flip within it", 0.2, was("55556"), now("44444" + fifteen("4")), gate.Worse, gate.TrendCasesWorse, gate.Regressed},
	} {
		rule := rubric(t, record.Object{"tolerance": test.tolerance})
		result := compare(t, noisyRun(rule, test.before...), noisyRun(rule, test.after...))
		if found := result.Noise.Checks[0]; result.Exit() != test.exit || found.Trend != test.trend || result.Rows[0].Outcome != test.first {
			t.Errorf("%s: exit %d, first row %s, %+v", test.name, result.Exit(), result.Rows[0].Outcome, found)
		}
	}
}

func TestARetestClearsACaseOrLeavesItUndecided(t *testing.T) {
	rule := rubric(t, nil)
	for extra, undecided := range map[string]bool{"101101011010110": false, "000100001000110": true} {
		row := compare(t, noisyRun(rule, among("11100", "11111")...), noisyRun(rule, among("11000", "00000+"+extra)...)).Rows[0]
		if row.Outcome != gate.Unchanged || row.Undecided != undecided {
			t.Errorf("%s: %+v", extra, row)
		}
	}
}

func TestARunPassesBesideItself(t *testing.T) {
	for _, text := range []string{"11111+" + strings.Repeat("0", 30), "11111+" + strings.Repeat("x", 30)} {
		run := noisyRun(rubric(t, nil), text)
		if result := compare(t, run, run); result.Exit() != gate.Fine {
			t.Errorf("%s: %s", text, result.Sentence())
		}
	}
}

// Whatever the extra samples turn out to be, ending them early changes no answer of the gate.
func TestEndingARetestEarlyLosesNothing(t *testing.T) {
	rule, random := rubric(t, nil), rand.New(rand.NewPCG(7, 7))
	draw := func(n int, from string) (text string) {
		for range n {
			text += string(from[random.IntN(len(from))])
		}
		return text
	}
	exits, early := map[gate.Exit]int{}, 0
	for range 60 {
		low := []string{"000000001", "0001", "2345678", "222222222289"}[random.IntN(4)]
		baseline, planned := noisyRun(rule, was(draw(5, "891"))...), draw(5, low)
		with := func(extra string) *record.Run { return noisyRun(rule, now(planned+"+"+extra)...) }
		most, suspects := gate.PlanRetest(baseline, 0.05, 21, 5), gate.Suspects(with(""), baseline, false)
		if len(suspects) == 0 {
			continue
		}
		extra, taken := draw(record.MaxExtraSamples, low), 0
		for most.Wants(suspects[0], with(extra[:taken]).Provenance.Extra["0"]) > taken {
			taken++
		}
		got, want := compare(t, baseline, with(extra[:taken])).Exit(), compare(t, baseline, with(extra)).Exit()
		if got != want {
			t.Errorf("%s+%s: exit %d after %d extra samples, and %d after all", planned, extra, got, taken, want)
		}
		if exits[got]++; taken < most.Samples {
			early++
		}
	}
	if exits[gate.Worse] == 0 || exits[gate.Fine] == 0 || early == 0 {
		t.Errorf("exits %v, %d ended early", exits, early)
	}
}

func TestThePlanSaysWhenNoCaseCanBeProven(t *testing.T) {
	for cases, want := range map[int]bool{1900: false, 2000: true} {
		baseline := noisyRun(rubric(t, nil), slices.Repeat([]string{"111"}, cases)...)
		baseline.Provenance.Samples = 3
		if got := gate.PlanRetest(baseline, 0.05, cases, 3); got.Unprovable != want {
			t.Errorf("%d cases: %+v", cases, got)
		}
	}
}

func TestANoisyCanaryMustBeProvenToMove(t *testing.T) {
	rule := rubric(t, nil)
	for after, want := range map[string]gate.Exit{"11100": gate.Fine, "11111+" + strings.Repeat("1", 20): gate.Worse,
		"11111": gate.Unjudged, "11111+" + strings.Repeat("x", 20): gate.Unjudged} {
		baseline, run := noisyRun(rule, was("00000")...), noisyRun(rule, now(after)...)
		baseline.Results[0].Canary, run.Results[0].Canary = true, true
		if got := compare(t, baseline, run).Exit(); got != want {
			t.Errorf("%s: exit %d", after, got)
		}
	}
}

func TestANoisyAggregateMustBeProvenToFall(t *testing.T) {
	rule := rubric(t, nil)
	aggregate := check.ParseAggregate(form.New(record.Object{"type": "precision", "over": rule.Name, "threshold": 0.9, "tolerance": 0.0}))
	withPrecision := func(positives string, negatives ...string) *record.Run {
		run, labels := noisyRun(rule, among(positives, negatives...)...), map[string]record.Label{}
		for i := range run.Results {
			if labels[fmt.Sprint(i)] = record.Positive; i < len(negatives) {
				labels[fmt.Sprint(i)] = record.Negative
			}
		}
		run.Aggregate = []record.Verdict{aggregate.Verdict(check.NewPopulation(run.Results, labels, nil))}
		run.Provenance.Labels, run.Provenance.Aggregates = labels, map[string]record.Metric{aggregate.ID: aggregate.Metric}
		return run
	}
	if result := compare(t, withPrecision("11111", "11100", "11100"), withPrecision("11111", "11000", "11000")); result.Exit() != gate.Fine {
		t.Errorf("two cases on the line: %s", result.Sentence())
	}
	// What the positives gain hides the negatives' loss from the check's mean.
	result := compare(t, withPrecision("11100", slices.Repeat([]string{"11111"}, 6)...), withPrecision("11111", slices.Repeat([]string{"11000"}, 6)...))
	if !strings.HasPrefix(result.Sentence(), "1 aggregate got worse") {
		t.Error(result.Sentence())
	}
}

func TestTheStricterRateHolds(t *testing.T) {
	rule := rubric(t, nil)
	for _, test := range []struct {
		before, after record.Float
		worse         bool
		weakening     string
	}{
		{0, 0.05, true, "false_alarm_rate was added"},
		{0.05, 0, true, ""},
		{0.05, 0.001, true, "false_alarm_rate lowered from 0.05 to 0.001"},
		{0.001, 0.05, true, ""},
		{0.001, 0.001, false, ""},
	} {
		baseline, run := noisyRun(rule, slices.Repeat([]string{"11111"}, 6)...), noisyRun(rule, slices.Repeat([]string{"11110"}, 6)...)
		baseline.Provenance.FalseAlarmRate, run.Provenance.FalseAlarmRate = test.before, test.after
		if result := compare(t, baseline, run); result.Worse() != test.worse || weakenings(result) != test.weakening {
			t.Errorf("%+v: %s; %s", test, result.Sentence(), weakenings(result))
		}
	}
}

func weakenings(result *gate.Result) string {
	var texts []string
	for _, weakening := range result.Weakenings {
		texts = append(texts, weakening.Text)
	}
	return strings.Join(texts, "; ")
}

func TestLoweringThePassMarkUnderAtLeastIsAWeakening(t *testing.T) {
	runWith := func(threshold float64, atLeast string) *record.Run {
		settings := record.Object{"threshold": threshold}
		if atLeast != "" {
			settings["at_least"] = atLeast
		}
		return runOf(answered("a", sampled(rubric(t, settings), five(1)...)))
	}
	const lowered = "judgement_threshold of llm_rubric lowered from 0.7 to 0.3"
	for name, test := range map[string]struct {
		before, after *record.Run
		want          string
	}{
		"lowered": {runWith(0.7, "4/5"), runWith(0.3, "4/5"), lowered},
		"raised":  {runWith(0.3, "4/5"), runWith(0.7, "4/5"), ""},
	} {
		if got := weakenings(compare(t, test.before, test.after)); got != test.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestOutlier(t *testing.T) {
	rule := rubric(t, nil)
	best, usual := noisyRun(rule, among("11111")...), noisyRun(rule, among("11100")...)
	runs := func(runs ...*record.Run) iter.Seq[*record.Run] { return slices.Values(runs) }
	if outlier := gate.FindOutlier(best, runs(usual, usual)); outlier == nil || *outlier != (gate.Outlier{Runs: 2, Score: 1, Usual: 0.6}) {
		t.Errorf("%+v", outlier)
	}
	if gate.FindOutlier(usual, runs(best, usual)) != nil || gate.FindOutlier(best, runs()) != nil {
		t.Error("an ordinary run is called lucky")
	}
}

func BenchmarkCompareUnderARate(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var rules []*check.Rule
	for i := range 5 {
		rules = append(rules, rubric(b, record.Object{"name": fmt.Sprint("check", i)}))
	}
	sides := [2]*record.Run{noisyRun(nil), noisyRun(nil)}
	for i := range 20_000 {
		result := answered(fmt.Sprint(i / 2))
		for _, rule := range rules {
			scores := five(0)
			for n := range scores {
				scores[n] = record.Round(record.Float(random.Float64()))
			}
			result.Verdicts = append(result.Verdicts, sampled(rule, scores...))
		}
		sides[i%2].Results = append(sides[i%2].Results, result)
	}
	for b.Loop() {
		compare(b, sides[0], sides[1])
	}
}
