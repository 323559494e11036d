package record

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
)

// Hash is 16 hex digits of the SHA-256 of a value in the given style.
func (s Style) Hash(value any) string {
	sum := sha256.Sum256(s.Append(make([]byte, 0, 256), value))
	return hex.EncodeToString(sum[:8])
}

// Hash fingerprints a value as the Python digline does.
func Hash(value any) string { return Style{ASCII: true, Rounded: true}.Hash(value) }

// AssertionID pairs a check's verdicts across runs. class is the check's name
// in the Python digline; fields are its parameters, defaults included, without
// the threshold, the tolerance, the floor and at_least.
func AssertionID(class string, fields Object) string {
	identity := Object{"__type__": class}
	maps.Copy(identity, fields)
	return Hash(identity)
}

// Bar is what one check or aggregate puts into the config hash.
type Bar struct {
	AssertionID string
	// Threshold, Tolerance and Floor are int64 or float64, as the suite wrote
	// them: 1 and 1.0 hash differently. Floor is nil when it is not declared.
	Threshold, Tolerance, Floor any
	// AtLeast is "k/n", or empty.
	AtLeast string
}

// Rules is everything that the config hash covers.
type Rules struct {
	Checks, Aggregates []Bar
	Samples            int
	MinAgreement       *float64
	// PriceDigest is the Hash of the target's declared price, or empty.
	PriceDigest string
}

// ConfigHash fingerprints the rules that a run was judged by.
func (r Rules) ConfigHash() string {
	var agreement any
	if r.MinAgreement != nil {
		agreement = *r.MinAgreement
	}
	limits := func(b Bar) []any { return []any{rounded(b.Threshold), rounded(b.Tolerance)} }
	parts := []any{rows(r.Checks, limits), r.Samples, agreement, rows(r.Aggregates, limits)}
	if r.PriceDigest != "" {
		parts = append(parts, r.PriceDigest)
	}
	floors := slices.DeleteFunc(slices.Clone(r.Checks), func(b Bar) bool { return b.Floor == nil })
	if len(floors) > 0 {
		floorOf := func(b Bar) []any { return []any{rounded(b.Floor)} }
		parts = append(parts, Object{"floor_standard_errors": rows(floors, floorOf)})
	}
	quorums := slices.DeleteFunc(slices.Clone(r.Checks), func(b Bar) bool { return b.AtLeast == "" })
	if len(quorums) > 0 {
		parts = append(parts, Object{"at_least": rows(quorums, func(b Bar) []any { return []any{b.AtLeast} })})
	}
	// Unrounded, because min_agreement enters with all its digits.
	return Style{ASCII: true}.Hash(parts)
}

func rounded(number any) any {
	if x, ok := number.(float64); ok {
		return Round(x)
	}
	return number
}

// rows gives one sorted row per bar: its id, then its cells.
func rows(bars []Bar, cells func(Bar) []any) []any {
	table := make([]any, len(bars))
	for i, bar := range bars {
		table[i] = append([]any{bar.AssertionID}, cells(bar)...)
	}
	slices.SortStableFunc(table, func(a, b any) int { return slices.CompareFunc(a.([]any), b.([]any), compareCells) })
	return table
}

func compareCells(a, b any) int {
	if text, ok := a.(string); ok {
		return cmp.Compare(text, b.(string))
	}
	x, _ := Number(a)
	y, _ := Number(b)
	return cmp.Compare(x, y)
}

// NewArtifact records the text of a file under test.
func NewArtifact(text string) Artifact {
	sum := sha256.Sum256([]byte(text))
	return Artifact{SHA: hex.EncodeToString(sum[:]), Text: &text}
}
