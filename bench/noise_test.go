//go:build unix

package main

import (
	"os"
	"slices"
	"testing"
)

// These are short runs of the simulation. Being seeded, they give the same counts every time.

func holdToRate(t *testing.T, rows []simulation, count int) {
	t.Helper()
	var all trials
	for seed, row := range rows {
		sum := row.simulate(fault{}, count, uint64(seed))
		all.count, all.failed, all.gained = all.count+sum.count, all.failed+sum.failed, all.gained+sum.gained
	}
	if all.share(all.failed) > simulatedRate || all.share(all.gained) > simulatedRate/10 {
		t.Errorf("%+v", all)
	}
}

func TestAnUnchangedApplicationRarelyFails(t *testing.T) {
	t.Parallel()
	holdToRate(t, unchangedSimulations(20, 0), 40)
	holdToRate(t, slices.Concat(unchangedSimulations(20, 5), unchangedSimulations(20, 3)), 25)
}

func TestTheRateHoldsUnderReplay(t *testing.T) {
	t.Parallel()
	holdToRate(t, replaySimulations(0), 100)
	holdToRate(t, replaySimulations(5), 60)
}

func TestTheRateHoldsOnARealModelsTrials(t *testing.T) {
	t.Parallel()
	const file = "../../shared/data/trials/cruxeval-input.json"
	if _, err := os.Stat(file); err != nil {
		t.Skip(err)
	}
	if sum := recordedModel(file).simulate(fault{}, 40, 0); sum.share(sum.failed) > simulatedRate || sum.calls > 2.5 {
		t.Errorf("%+v", sum)
	}
}

func TestFaultsAreCaughtCheaply(t *testing.T) {
	t.Parallel()
	for m, mostCalls := range map[*scenario]float64{&tableModel: 2, new(tableModel.withSamples(5)): 5.25} {
		if sum := m.simulate(fault{}, 100, 0); sum.calls > mostCalls || sum.share(sum.failed) > simulatedRate {
			t.Errorf("%s, unchanged: %+v", m.label(), sum)
		}
		for _, broken := range []fault{{broken: true}, {broken: true, missedOnce: true}} {
			if sum := m.simulate(broken, 20, 1); sum.named != sum.count {
				t.Errorf("%s, %+v: %+v", m.label(), broken, sum)
			}
		}
		if sum := m.simulate(fault{drift: 0.05}, 100, 2); sum.share(sum.failed) < 0.9 {
			t.Errorf("%s, drift: %+v", m.label(), sum)
		}
		if sum := m.simulate(fault{fixed: true}, 20, 3); sum.gained+sum.failed != sum.count || sum.failed > 2 {
			t.Errorf("%s, one fixed case: %+v", m.label(), sum)
		}
	}
}

func TestReplayCatchesASmallDropMoreOften(t *testing.T) {
	t.Parallel()
	live := tableModel.simulate(smallDrop, 60, 4)
	replayed := tableModel.withReplay(replayModel{newEvery: smallDrop.driftEvery}).simulate(smallDrop, 60, 4)
	if replayed.failed <= live.failed || replayed.calls > live.calls/4 {
		t.Errorf("live %+v, replayed %+v", live, replayed)
	}
}
