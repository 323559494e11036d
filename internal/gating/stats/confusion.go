// Package stats holds the arithmetic of the gate: confusion matrices with their
// metrics, and permutation tests.
package stats

import (
	"fmt"
	"strings"

	"github.com/digline/digline-go/record"
)

// Observation is what one case says to an aggregate.
type Observation struct {
	Case *record.Case
	// Verdict is that of the check being counted, or nil. A pass means that the answer agreed with the label.
	Verdict *record.Verdict
	Label   record.Label
}

// exclusions lists every reason to leave a case out. The first that applies takes the case.
var exclusions = [...]struct {
	name       string
	omitAtZero bool
	applies    func(Observation) bool
}{
	{"canary", false, func(o Observation) bool { return o.Case.Canary }},
	{"calibration", true, func(o Observation) bool { return o.Case.Calibration != nil }},
	{"reviewed", true, func(o Observation) bool { return o.Case.Reviewed != nil }},
	{"recalled", true, func(o Observation) bool { return o.Case.Recalled }},
	{"suspended", false, func(o Observation) bool { return o.Verdict == nil }},
	{"errored", false, func(o Observation) bool { return o.Verdict.Status == record.Error }},
	{"unlabelled", false, func(o Observation) bool { return o.Label == "" }},
}

const (
	excludedSuffix = "_excluded"
	consideredKey  = "considered"
)

// Confusion counts each case once: in a cell, or under the reason it was left out for.
type Confusion struct {
	TruePositive, FalseNegative, TrueNegative, FalsePositive int

	excluded [len(exclusions)]int
}

// Observe counts a case, and reports whether it entered a cell.
func (c *Confusion) Observe(o Observation) bool {
	for i := range exclusions {
		if exclusions[i].applies(o) {
			c.excluded[i]++
			return false
		}
	}
	c.Count(o.Label, o.Verdict.Status == record.Pass)
	return true
}

// Count adds one to the cell for an answer that did or did not agree with its label.
func (c *Confusion) Count(label record.Label, agreed bool) {
	switch {
	case label == record.Positive && agreed:
		c.TruePositive++
	case label == record.Positive:
		c.FalseNegative++
	case agreed:
		c.TrueNegative++
	default:
		c.FalsePositive++
	}
}

// Considered is the sum of the four cells.
func (c *Confusion) Considered() int {
	return c.TruePositive + c.FalseNegative + c.TrueNegative + c.FalsePositive
}

// Ratio gives the two terms of "precision", "recall", "accuracy" or "f1".
// The denominator is zero when the metric is undefined or unknown.
func (c *Confusion) Ratio(metric string) (numerator, denominator int) {
	switch metric {
	case "precision":
		return c.TruePositive, c.TruePositive + c.FalsePositive
	case "recall":
		return c.TruePositive, c.TruePositive + c.FalseNegative
	case "accuracy":
		return c.TruePositive + c.TrueNegative, c.Considered()
	case "f1":
		return 2 * c.TruePositive, 2*c.TruePositive + c.FalsePositive + c.FalseNegative
	}
	return 0, 0
}

// String formats the cells and each exclusion that occurred.
func (c *Confusion) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "TP %d, FP %d, FN %d, TN %d", c.TruePositive, c.FalsePositive, c.FalseNegative, c.TrueNegative)
	separator := "; left out: "
	for i, count := range c.excluded {
		if count > 0 {
			fmt.Fprintf(&text, "%s%d %s", separator, count, exclusions[i].name)
			separator = ", "
		}
	}
	return text.String()
}

// Metadata is the counts as an aggregate's verdict stores them.
func (c *Confusion) Metadata() record.Metadata {
	counts := record.Object{
		"true_positive": c.TruePositive, "false_negative": c.FalseNegative,
		"true_negative": c.TrueNegative, "false_positive": c.FalsePositive,
		consideredKey: c.Considered(),
	}
	for i, count := range c.excluded {
		if count > 0 || !exclusions[i].omitAtZero {
			counts[exclusions[i].name+excludedSuffix] = count
		}
	}
	return record.NewMetadata(counts)
}

// Denominator reads how many cases an aggregate counted, and how many it saw.
// Exclusions are known by their suffix, so another version's reasons add up too.
func Denominator(m record.Metadata) (considered, total int, ok bool) {
	counts := m.Object()
	counted, ok := record.Number(counts[consideredKey])
	if !ok {
		return 0, 0, false
	}
	seen := counted
	for key, value := range counts {
		if count, isNumber := record.Number(value); isNumber && strings.HasSuffix(key, excludedSuffix) {
			seen += count
		}
	}
	return int(counted), int(seen), true
}

// Leverage says how much a metric gains when one more positive case passes,
// and when one more negative case does, on a scale whose top is 8.
func (c *Confusion) Leverage(metric string) (positive, negative int) {
	positive, negative = 1, 1
	switch metric {
	case "precision":
		positive, negative = c.FalsePositive, c.TruePositive
	case "recall":
		negative = 0
	case "f1":
		positive, negative = c.TruePositive+c.FalseNegative+c.FalsePositive, c.TruePositive
	}
	top := max(positive, negative, 1)
	return (8*positive + top - 1) / top, (8*negative + top - 1) / top
}
