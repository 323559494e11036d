package gate

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/digline/digline-go/record"
)

func TestWhatCountsAsARoll(t *testing.T) {
	type counts = map[string]int
	for name, c := range map[string]struct {
		was, now      counts
		gateway, want bool
	}{
		"one reply from the maker":   {counts{"a": 1}, counts{"b": 1}, false, true},
		"four from a gateway":        {counts{"a": 4}, counts{"b": 4}, true, false},
		"five from a gateway":        {counts{"a": 5}, counts{"b": 5}, true, true},
		"a roll early in the run":    {counts{"a": 100}, counts{"a": 3, "b": 97}, true, true},
		"a spell on the fallback":    {counts{"a": 100}, counts{"a": 70, "b": 30}, true, false},
		"another pool":               {counts{"a": 9, "b": 11}, counts{"c": 10, "d": 10}, true, true},
		"not recorded in a baseline": {nil, counts{"b": 100}, false, false},
		"not recorded in a run":      {counts{"a": 100}, nil, false, false},
	} {
		if got := rolled(record.JudgeReplies{Models: c.was}, record.JudgeReplies{Models: c.now, OwnEndpoint: c.gateway}); got != c.want {
			t.Errorf("%s: rolled is %v", name, got)
		}
	}
}

func TestAGatewayRarelyRollsByChance(t *testing.T) {
	const trials = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, pool := range []int{2, 3, 20} {
		for _, replies := range []int{1, 2, 5, 6, 12, 40} {
			draw := func() record.JudgeReplies {
				side := record.JudgeReplies{Models: map[string]int{}, OwnEndpoint: true}
				for range replies {
					side.Models[strconv.Itoa(random.IntN(pool))]++
				}
				return side
			}
			alarms := 0
			for range trials {
				if rolled(draw(), draw()) {
					alarms++
				}
			}
			if alarms > trials*rollByChance {
				t.Errorf("%d models, %d replies: %d alarms in %d", pool, replies, alarms, trials)
			}
		}
	}
}

func TestAJudgesModelInADocumentWithoutProvenance(t *testing.T) {
	answeredAs := func(model string) *record.Run {
		run := &record.Run{Provenance: &record.Provenance{}, JudgeConfig: record.Config{Identities: []string{"openai/alias"}, Values: record.Values{"model": "alias"}}}
		if model != "" {
			run.JudgeConfig.Values[record.ResolvedModel] = model
		}
		return run
	}
	for _, c := range []struct {
		was, now        string
		shown, weakened bool
	}{{"", "july", false, false}, {"june", "", false, false}, {"alias", "july", true, false}, {"june", "july", true, true}} {
		result, err := Compare(answeredAs(c.now), answeredAs(c.was))
		if err != nil {
			t.Fatal(err)
		}
		if AnyDiffers(result.JudgeConfig) != c.shown || (len(result.Weakenings) > 0) != c.weakened {
			t.Errorf("%q to %q: settings %v, weakenings %v", c.was, c.now, result.JudgeConfig, result.Weakenings)
		}
	}
}
