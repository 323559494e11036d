package gate

import (
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/record"
)

// passMarks reads the score that one judgement needs. Under at_least that is in
// the verdict's metadata, since its threshold is k/n. It maps each form of
// the entry to its value, so that few verdicts of a large run are parsed.
type passMarks map[string]record.Float

func (m passMarks) of(v *record.Verdict) (mark record.Float, counted bool) {
	_, rest, found := strings.Cut(string(v.Metadata), check.PassMarkKey+`"`)
	if !found {
		return record.Round(v.Threshold), false
	}
	formatted := rest[:max(0, strings.IndexAny(rest, ",}"))]
	if mark, known := m[formatted]; known {
		return mark, true
	}
	number, ok := record.Number(v.Metadata.Object()[check.PassMarkKey])
	if !ok {
		return record.Round(v.Threshold), false
	}
	m[formatted] = rounded(number)
	return m[formatted], true
}

func (m passMarks) compare(rule RuleChange, row *Row, add func(RuleChange)) {
	before, counted := m.of(row.Before)
	if after, _ := m.of(row.After); counted && before != after {
		add(moved(rule, check.PassMarkKey, before, after, after < before))
	}
}

// rescaled reports whether at_least came or went, so that one score is a mean and the other a share
// of votes. A baseline that is not recorded may count judgements without saying so.
func (r *Result) rescaled(before, after *record.Verdict) bool {
	counts := func(v *record.Verdict) bool {
		return len(v.Samples) > 0 && strings.Contains(string(v.Metadata), check.PassMarkKey+`"`)
	}
	return r.Baseline.HasProvenance() && before.Score != nil && after.Score != nil && counts(before) != counts(after)
}
