package runner

import (
	"slices"

	"github.com/digline/digline-go/record"
)

// spread is how one judge scored one answer when it was asked several times.
type spread struct {
	scores []record.Float
	asked  int
}

func (s spread) width() record.Float {
	if len(s.scores) == 0 {
		return -1
	}
	return slices.Max(s.scores) - slices.Min(s.scores)
}

func (s *sample) measure(rule int, verdicts []record.Verdict) {
	measured := spread{asked: len(verdicts)}
	for _, verdict := range verdicts {
		if verdict.Score != nil {
			measured.scores = append(measured.scores, *verdict.Score)
		}
	}
	if s.spreads == nil {
		s.spreads = map[int]spread{}
	}
	s.spreads[rule] = measured
}

// noteSpread adds to a verdict the widest range that its judge gave any one answer.
func noteSpread(verdict *record.Verdict, samples []*sample, rule int) {
	widest, measured := samples[0].spreads[rule]
	if !measured {
		return
	}
	var unscored int
	for _, s := range samples {
		next := s.spreads[rule]
		unscored += next.asked - len(next.scores)
		if next.width() > widest.width() {
			widest = next
		}
	}
	metadata := verdict.Metadata.Object()
	metadata["judge_samples"], metadata["judge_errored"] = int64(widest.asked), int64(unscored)
	if len(widest.scores) > 0 {
		metadata["judge_min"] = float64(slices.Min(widest.scores))
		metadata["judge_max"] = float64(slices.Max(widest.scores))
	}
	verdict.Metadata = record.NewMetadata(metadata)
}

// Spread is a judge's range of scores for one answer.
type Spread struct {
	CaseID string       `json:"case_id"`
	Check  string       `json:"check"`
	Min    record.Float `json:"min"`
	Max    record.Float `json:"max"`
}

// WidestSpread finds where a judge disagreed most with itself in a run that
// was rejudged with judge samples. It is nil for any other run.
func WidestSpread(run *record.Run) *Spread {
	if run.JudgeSamples == 0 {
		return nil
	}
	var widest *Spread
	for _, result := range run.Results {
		for _, verdict := range result.Verdicts {
			metadata := verdict.Metadata.Object()
			low, measured := record.Number(metadata["judge_min"])
			high, _ := record.Number(metadata["judge_max"])
			if measured && (widest == nil || record.Float(high-low) > widest.Max-widest.Min) {
				widest = &Spread{result.ID, verdict.Assertion, record.Float(low), record.Float(high)}
			}
		}
	}
	return widest
}
