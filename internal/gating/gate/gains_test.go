package gate_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/record"
)

func TestAFixInANoisySuiteMustBeProven(t *testing.T) {
	rule := rubric(t, nil)
	for name, c := range map[string]struct {
		before, after []string
		gains         int
	}{
		"a steady check":            {[]string{"00000", "11111"}, []string{"11111", "11111"}, 1},
		"one sample a side":         {[]string{"0", "1"}, []string{"1", "1"}, 0},
		"many cases, a sample each": {times(12, "0"), times(12, "1"), 12},
		"a flaky case":              {[]string{"01000", "11111"}, []string{"11111", "11111"}, 0},
		"moves that cancel out":     {was("00000"), now("11111"), 0},
		"many flaky cases":          {times(8, "01000"), times(8, "11111"), 8},
		"further samples":           {was("00000"), now("11111+" + strings.Repeat("1", 15)), 1},
		"one of them fails":         {was("00000"), now("11111+11111011111111111111"), 0},
		"many samples":              {was("0000000000"), now("1111111111"), 1},
	} {
		if gains := compare(t, noisyRun(rule, c.before...), noisyRun(rule, c.after...)).Gains(); len(gains) != c.gains {
			t.Errorf("%s: %d gains, want %d", name, len(gains), c.gains)
		}
	}
}

func TestChanceNextToNeverAsksForAPromotion(t *testing.T) {
	const comparisons = 400
	rule, random := rubric(t, nil), rand.New(rand.NewPCG(1, 2))
	draw := func(cases int) *record.Run {
		texts := make([]string, cases)
		for i := range texts {
			for range 5 {
				texts[i] += string(rune('0' + random.IntN(2)))
			}
		}
		return noisyRun(rule, texts...)
	}
	for _, cases := range []int{1, 5, 30} {
		asked := 0
		for range comparisons {
			if len(compare(t, draw(cases), draw(cases)).Gains()) > 0 {
				asked++
			}
		}
		if asked > comparisons/100 {
			t.Errorf("%d cases: %d of %d comparisons found a gain", cases, asked, comparisons)
		}
	}
}

func TestANewCaseThatFailsOneCheckIsNoGain(t *testing.T) {
	one, other := rubric(t, nil), rubric(t, record.Object{"name": "other", "rubric": "another"})
	old := answered("old", scored(one, 1), scored(other, 1))
	gains := compare(t, runOf(old), runOf(old,
		answered("half", scored(one, 1), scored(other, 0)),
		answered("whole", scored(one, 1), scored(other, 1)),
	)).Gains()
	var ids []string
	for _, row := range gains {
		ids = append(ids, row.CaseID)
	}
	if !slices.Equal(ids, []string{"whole", "whole"}) {
		t.Errorf("gains in %v", ids)
	}
}
