package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/digline/digline-go/record"
)

// Score formats a score with all the digits that the gate compares.
func Score(score *record.Float) string {
	if score == nil {
		return "error"
	}
	return strconv.FormatFloat(float64(record.Round(*score)), 'f', -1, 64)
}

// Rounded formats a score for people. It has three decimals, or as many more as it
// takes to tell it from each number beside it, and from 0 and 1.
func Rounded(score *record.Float, beside ...record.Float) string {
	if score == nil {
		return Score(nil)
	}
	exact := record.Round(*score)
	for scale := 1e3; scale < 1e6; scale *= 10 {
		round := func(x record.Float) record.Float { return record.Float(math.Round(float64(x)*scale) / scale) }
		confused := func(other record.Float) bool {
			return record.Round(other) != exact && round(other) == round(exact)
		}
		if !confused(0) && !confused(1) && !slices.ContainsFunc(beside, confused) {
			return Score(new(round(exact)))
		}
	}
	return Score(score)
}
