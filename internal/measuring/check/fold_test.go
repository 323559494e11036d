package check

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/gating/stats"
	"github.com/digline/digline-go/internal/measuring/llm"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

// folded judges samples of one case with the given scores in turn; a negative one is out of range, so an error.
func folded(t testing.TB, r *Rule, minAgreement float64, scores ...float64) record.Verdict {
	judge := &script{}
	for _, score := range scores {
		judge.replies = append(judge.replies, fmt.Sprintf(`{"score":%v,"reason":"private"}`, score))
	}
	samples := make([]record.Verdict, len(scores)/r.Repeats)
	for i := range samples {
		samples[i] = r.Judge(t.Context(), judge, &Case{}, text("answer"))
	}
	return r.Fold(samples, minAgreement)
}

const repeatedRubric = `type="repeated", samples=3, min_agreement="2/3", inner={` + rubric + `}`

func TestFolding(t *testing.T) {
	r := rule(t, rubric+", floor_standard_errors=2")
	if v := folded(t, r, 1, 0.8); v.Samples != nil || v.Reason != "private" || v.FloorStandardErrors != 2 {
		t.Errorf("one sample: %+v", v)
	}
	v := folded(t, r, 0.666667, 0.8, 0.8, 0.2)
	expect(t, "the mean decides, not the vote", v, fail, "mean of 3 samples (0.8, 0.8, 0.2)")
	if want := `{"agreement":0.666667,"errored_samples":0,"samples":3,"scores":[0.8,0.8,0.2],"spread":0.6}`; string(v.Metadata) != want || *v.Score != 0.6 || v.SampleMeans {
		t.Errorf("%+v", v)
	}
	expectScore(t, "an error has no score", folded(t, r, 2.0/3, 1, -1, 0.8), 0.9)
	for cause, v := range map[string]record.Verdict{
		"1 passed, 1 failed and 1 errored": folded(t, r, 2.0/3, 1, -1, 0),
		"2 passed, 0 failed and 1 errored": folded(t, r, 1, 1, -1, 1),
		"no min_agreement allows":          folded(t, r, 0, 1, -1, 1),
		"none of 2 samples":                folded(t, r, 0, -1, -1),
		"no answer":                        r.Fold(nil, 0),
	} {
		if expect(t, cause, v, errored, cause); strings.Contains(v.PublicReason(), "private") {
			t.Errorf("public reason %q", v.PublicReason())
		}
	}
	v = folded(t, sampled(t, repeatedRubric, 2), 0.5, 1, 1, 0.7, 0.4, 0.5, 0.6)
	if expectScore(t, "folds of folds", v, 0.7); !v.SampleMeans || !slices.Equal(v.Samples, []record.Float{0.9, 0.5}) {
		t.Errorf("%+v", v)
	}
}

func TestFoldingMetadata(t *testing.T) {
	r := rule(t, `type="cost_budget", max_usd=1, tolerance=0`)
	samples := make([]record.Verdict, 2)
	for i := range samples {
		samples[i] = r.Judge(t.Context(), nil, &Case{}, text("a"))
		samples[i].Score, samples[i].Status = new(record.Float(1)), pass
		samples[i].Metadata = record.NewMetadata(record.Object{"cost_usd": 0.25 * float64(i+1), "same": "a", "other": fmt.Sprint(i), fmt.Sprint("only", i): 1})
	}
	want := `{"agreement":1.0,"cost_usd":0.375,"errored_samples":0,"same":"a","samples":2,"scores":[1.0,1.0],"spread":0.0,"total_cost_usd":0.75}`
	if got := r.Fold(samples, 1).Metadata; string(got) != want {
		t.Errorf("metadata %s", got)
	}
}

func TestAtLeast(t *testing.T) {
	plain := sampled(t, rubric+`, at_least="2/3", floor_standard_errors=2`, 3)
	v := folded(t, plain, 0, 0.8, 0.8, 0.2)
	if expect(t, "the vote decides", v, pass, "2 of 3 judgements passed"); v.Threshold != 0.666667 || v.FloorStandardErrors != 0 || plain.Errored("a").Threshold != v.Threshold {
		t.Errorf("%+v", v)
	}
	if plain.Bar.Threshold != 0.7 || plain.Bar.AtLeast != "2/3" || plain.ID != rule(t, rubric).ID {
		t.Errorf("%+v", plain.Bar)
	}
	expectScore(t, "an error is no passing judgement", folded(t, plain, 1.0/3, 1, -1, -1), 0.333333)
	expectScore(t, "repeats", folded(t, rule(t, repeatedRubric+`, at_least="3/3"`), 0, 1, 1, 0.6), 0.666667)
	v = folded(t, sampled(t, repeatedRubric+`, at_least="4/6"`, 2), 0.5, 1, 1, 1, 1, 0, -1)
	if expectScore(t, "judgements of a sample that disagreed still count", v, 0.666667); !slices.Equal(v.Samples, []record.Float{1, 0.333333}) {
		t.Errorf("samples %v", v.Samples)
	}
}

type interrupted struct {
	script
	stop context.CancelFunc
}

func (i *interrupted) Ask(ctx context.Context, judge *llm.Model, system, user string) (string, error) {
	if len(i.requests) == 2 {
		i.stop()
		return "", ctx.Err()
	}
	return i.script.Ask(ctx, judge, system, user)
}

func TestAnInterruptedRepeatIsNotOutvoted(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	expect(t, "interrupted", rule(t, repeatedRubric).Judge(ctx, &interrupted{*says(one), stop}, &Case{}, text("a")), errored, "canceled")
}

func TestAFoldPassesOnlyIfAJudgementDid(t *testing.T) {
	rules := []*Rule{sampled(t, rubric, 6), sampled(t, rubric+`, at_least="1/6"`, 6), sampled(t, repeatedRubric, 2), sampled(t, repeatedRubric+`, at_least="1/6"`, 2)}
	rapid.Check(t, func(rt *rapid.T) {
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, -1, 0, 0.699999, 0.7, 1}), 6, 6).Draw(rt, "scores")
		v := folded(t, rapid.SampledFrom(rules).Draw(rt, "rule"), rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(rt, "agreement"), scores...)
		if storable(t, v); v.Status == pass && slices.Max(scores) < 0.7 {
			rt.Fatalf("passed: %s", v.Reason)
		}
	})
}

func TestAggregates(t *testing.T) {
	r := sampled(t, rubric, 2)
	labels, groups := map[string]record.Label{}, map[string]string{}
	var results []record.Case
	add := func(c record.Case, label record.Label, group string, scores ...float64) {
		c.ID = fmt.Sprint(len(results))
		if scores != nil {
			c.Verdicts = []record.Verdict{folded(t, r, 0.5, scores...)}
		}
		results, labels[c.ID], groups[c.ID] = append(results, c), label, group
	}
	add(record.Case{}, record.Positive, "b", 1, 1)
	add(record.Case{}, record.Positive, "b", 1, 1)
	add(record.Case{}, record.Positive, "b", 1, 0)
	add(record.Case{}, record.Negative, "a", 1, 1)
	add(record.Case{}, record.Negative, "", 0, 0)
	add(record.Case{}, record.Negative, "", 1, 0)
	add(record.Case{}, record.Positive, "", -1, -1)
	add(record.Case{}, "", "", 1, 1)
	add(record.Case{Suspended: true}, record.Positive, "")
	add(record.Case{Canary: true}, record.Positive, "", -1, -1)
	aggregate := func(metric string) *Aggregate {
		return ParseAggregate(table(t, `over="llm_rubric", threshold="1/2", tolerance=0, by_group=true, type="`+metric+`"`))
	}
	for metric, score := range map[string]record.Float{"precision": 0.5, "recall": 0.666667, "accuracy": 0.5, "f1": 0.571429} {
		expectScore(t, metric, aggregate(metric).Verdict(NewPopulation(results, labels, groups)), score)
	}
	all := aggregate("precision").Expand([]string{"b", "a", "b"})
	v := all[0].Verdict(NewPopulation(results, labels, groups))
	want := `{"canary_excluded":1,"considered":6,"errored_excluded":1,"false_negative":1,"false_positive":2,"suspended_excluded":1,"true_negative":1,"true_positive":2,"unlabelled_excluded":1}`
	if considered, total, _ := stats.Denominator(v.Metadata); string(v.Metadata) != want || considered != 6 || total != len(results) {
		t.Errorf("%d of %d in %s", considered, total, v.Metadata)
	}
	if !slices.Equal(v.Samples, []record.Float{0.75, 0.5}) {
		t.Errorf("interval %v", v.Samples)
	}
	id := record.Hash(record.Object{"__type__": "Precision", "name": "precision[group=a]", "over": "llm_rubric"})
	if len(all) != 3 || !reflect.DeepEqual(all[1].Bar, record.Bar{AssertionID: id, Threshold: 0.5, Tolerance: 0.0}) {
		t.Fatalf("%+v", all[1])
	}
	expect(t, "group a", all[1].Verdict(NewPopulation(results, labels, groups)), errored, "undefined")
	expectScore(t, "group b", all[2].Verdict(NewPopulation(results, labels, groups)), 1)
	add(record.Case{}, record.Positive, "", 1, -1)
	if v := all[0].Verdict(NewPopulation(results, labels, groups)); v.Samples != nil {
		t.Errorf("an interval %v over samples that do not line up", v.Samples)
	}
}

func TestAnAnswerThatABuiltInCheckCannotReadScoresZeroAmongSamples(t *testing.T) {
	r := rule(t, `type="json_schema", schema={type="object"}`)
	var samples []record.Verdict
	for _, answer := range []string{"{}", "Sure!", "{}", "{}"} {
		samples = append(samples, r.Judge(t.Context(), nil, &Case{}, text(answer)))
	}
	expect(t, "allowed", r.Fold(samples, 0.75), fail, "mean of 4 samples (1.0, 0.0, 1.0, 1.0); lowest: the answer is not valid JSON")
	expect(t, "too many", r.Fold(samples, 1), errored, "3 passed, 0 failed and 1 errored")
	expect(t, "no allowance", r.Fold(samples, 0), errored, "no min_agreement allows")
}

func TestSamplesThatAgreeGiveTheirReasonAlone(t *testing.T) {
	r := rule(t, `type="contains", needle="yes"`)
	one := r.Judge(t.Context(), nil, &Case{}, text("no"))
	if v := r.Fold([]record.Verdict{one, one, one}, 0); v.Reason != one.Reason || len(v.Samples) != 3 {
		t.Errorf("got %+v", v)
	}
}
