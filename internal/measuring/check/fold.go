package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/record"
)

// PassMarkKey is the metadata entry in which an at_least verdict keeps the score that one judgement needs.
const PassMarkKey = "judgement_threshold"

// Fold makes a case's verdict out of those on its samples, then applies
// at_least. With a minAgreement of 0 the samples may disagree, but none may
// be an error, since nothing else would keep one score from outvoting the rest.
func (r *Rule) Fold(samples []record.Verdict, minAgreement float64) record.Verdict {
	var v record.Verdict
	switch len(samples) {
	case 0:
		return r.Errored("no answer was judged")
	case 1:
		v = samples[0]
	default:
		v = r.average(samples, minAgreement)
		at := slices.IndexFunc(samples, func(sample record.Verdict) bool { return sample.Status == record.Error })
		if minAgreement == 0 && at >= 0 && v.Status != record.Error {
			const cause = "a sample could not be judged, and no min_agreement allows for that: "
			return r.Errored(cause + samples[at].Reason)
		}
	}
	if r.judgements == 0 || v.Status == record.Error {
		return v
	}
	return r.count(v, samples)
}

// FoldFirst is Fold for the first few of the planned samples. at_least then
// counts out of the judgements that were made.
func (r *Rule) FoldFirst(samples []record.Verdict) record.Verdict {
	first := *r
	first.judgements = min(r.judgements, len(samples)*r.Repeats)
	v := first.Fold(samples, 0)
	if len(samples) == 1 { // the repeats of one answer are no samples of the case
		v.Samples, v.SampleMin, v.SampleMax, v.SampleMeans = nil, nil, nil, false
	}
	return v
}

// average scores the mean of the samples. Errored ones count against agreement.
// A judge or a program may be to blame for one, so it is left out of the mean.
// A check that calls nothing can fail only on the answer, which then scores 0.
func (r *Rule) average(samples []record.Verdict, minAgreement float64) record.Verdict {
	var scored []*record.Verdict
	var scores []record.Float
	var lowest, errored *record.Verdict
	passes, sum := 0, 0.0
	for i := range samples {
		sample := &samples[i]
		if sample.Status == record.Error {
			if errored == nil {
				errored = sample
			}
			if !r.MakesCalls() {
				scores = append(scores, 0)
			}
			continue
		}
		scored, scores, sum = append(scored, sample), append(scores, *sample.Score), sum+float64(*sample.Score)
		if sample.Status == record.Pass {
			passes++
		}
		if lowest == nil || *sample.Score < *lowest.Score {
			lowest = sample
		}
	}
	if len(scored) == 0 {
		return r.Errored(fmt.Sprintf("none of %d samples could be judged: %s", len(samples), errored.Reason))
	}
	fails, errors := len(scored)-passes, len(samples)-len(scored)
	agreement := float64(max(passes, fails)) / float64(len(samples))
	metadata := sharedMetadata(scored)
	metadata["samples"], metadata["errored_samples"], metadata["agreement"] = len(samples), errors, agreement
	metadata["scores"], metadata["spread"] = scoreList(scores), slices.Max(scores)-slices.Min(scores)

	v := r.blank(r.passMark)
	if record.Round(agreement) < record.Round(minAgreement) {
		v = r.Errored(fmt.Sprintf("the samples disagree: %d passed, %d failed and %d errored, and min_agreement is %v",
			passes, fails, errors, record.Float(minAgreement)))
		if errored != nil {
			v.Reason += "; first error: " + errored.Reason
		}
	} else {
		setScore(&v, sum/float64(len(scores)))
		setSamples(&v, scores)
		v.SampleMeans = len(lowest.Samples) > 0
		if len(scores) > len(scored) {
			lowest = errored
		}
		v.Reason = lowest.Reason
		if errors > 0 || *v.SampleMin != *v.SampleMax { // a list of equal scores would only bury the reason
			listed := formatSamples(scores, len(samples)-len(scores))
			v.Reason = fmt.Sprintf("mean of %s; lowest: %s", listed, lowest.Reason)
		}
	}
	v.Metadata = record.NewMetadata(metadata)
	return v
}

func formatSamples(scores []record.Float, errors int) string {
	parts := make([]string, len(scores), len(scores)+1)
	for i, score := range scores {
		parts[i] = score.String()
	}
	if errors > 0 {
		parts = append(parts, fmt.Sprintf("%d errored", errors))
	}
	return fmt.Sprintf("%d samples (%s)", len(scores)+errors, strings.Join(parts, ", "))
}

func scoreList(scores []record.Float) []any {
	list := make([]any, len(scores))
	for i, score := range scores {
		list[i] = score
	}
	return list
}

// sharedMetadata keeps what all the samples say: numbers averaged, anything else if identical.
func sharedMetadata(samples []*record.Verdict) record.Object {
	shared := samples[0].Metadata.Object()
	sums := map[string]float64{}
	for _, sample := range samples {
		own := sample.Metadata.Object()
		for key, first := range shared {
			value, present := own[key]
			_, firstIsNumber := record.Number(first)
			if number, isNumber := record.Number(value); isNumber && firstIsNumber {
				sums[key] += number
			} else if !present || !sameValue(first, value) {
				delete(shared, key)
				delete(sums, key)
			}
		}
	}
	for key, sum := range sums {
		shared[key] = sum / float64(len(samples))
	}
	if total, ok := sums["cost_usd"]; ok {
		shared["total_cost_usd"] = total
	}
	return shared
}

// count turns a folded verdict into the share of all judgements that passed.
// Its samples become shares too, so that they stay on the scale of its threshold.
func (r *Rule) count(folded record.Verdict, samples []record.Verdict) record.Verdict {
	var shares []record.Float
	passes := 0
	for i := range samples {
		scores := judgementsOf(&samples[i], r.Repeats)
		own := r.passing(scores)
		for j := 0; len(samples) == 1 && j < len(scores); j++ {
			shares = append(shares, record.Float(r.passing(scores[j:j+1])))
		}
		if len(samples) > 1 && len(scores) > 0 {
			shares = append(shares, record.Round(record.Float(own)/record.Float(r.Repeats)))
		}
		passes += own
	}
	asked := max(r.judgements, len(samples)*r.Repeats)
	v := r.blank(r.Threshold)
	setScore(&v, float64(passes)/float64(asked))
	setSamples(&v, shares)
	v.SampleMeans = folded.SampleMeans
	v.Reason = fmt.Sprintf("%d of %d judgements passed, and at least %s must; %s",
		passes, asked, r.Bar.AtLeast, folded.Reason)
	metadata := folded.Metadata.Object()
	metadata["at_least"], metadata[PassMarkKey], metadata["mean_score"] = r.Bar.AtLeast, r.passMark, *folded.Score
	v.Metadata = record.NewMetadata(metadata)
	return v
}

// SampleScore is what the verdict on one answer adds to a folded verdict's
// samples. It is false for an answer that could not be judged.
func (r *Rule) SampleScore(sample *record.Verdict) (record.Float, bool) {
	if sample.Score == nil {
		return 0, false
	}
	if r.judgements == 0 {
		return *sample.Score, true
	}
	return record.Round(record.Float(r.passing(judgementsOf(sample, r.Repeats))) / record.Float(r.Repeats)), true
}

func (r *Rule) passing(scores []record.Float) (count int) {
	for _, score := range scores {
		if record.StatusOf(score, r.passMark) == record.Pass {
			count++
		}
	}
	return count
}

// judgementsOf lists the scores given to one answer, also when they disagreed too much to be averaged.
func judgementsOf(v *record.Verdict, repeats int) []record.Float {
	if repeats == 1 && v.Score != nil {
		return []record.Float{*v.Score}
	}
	listed, _ := v.Metadata.Object()["scores"].([]any)
	scores := make([]record.Float, len(listed))
	for i, item := range listed {
		score, _ := record.Number(item)
		scores[i] = record.Float(score)
	}
	return scores
}
