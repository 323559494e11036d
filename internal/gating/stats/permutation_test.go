package stats

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func passes(passed, of int) []record.Float {
	return slices.Concat(slices.Repeat([]record.Float{1}, passed), make([]record.Float, of-passed))
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within*want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestKnownChances(t *testing.T) {
	near(t, "Fisher's tea tasting", Test{Ranked(passes(3, 4), passes(1, 4), 0)}.P(), 17.0/70, 1e-9)
	near(t, "a broken case with one stray pass", Test{Ranked(passes(5, 5), passes(1, 20), 0)}.P(), 6.0/53130, 1e-9)
	near(t, "Mann and Whitney's U = 1", Test{Ranked([]record.Float{0.3, 0.5, 0.6}, []record.Float{0.1, 0.2, 0.4}, 0)}.P(), 2.0/20, 1e-9)
	near(t, "a sign test", slices.Repeat(Test{Scaled(passes(5, 5), passes(4, 5))}, 6).P(), 1.0/64, 1e-9)
	near(t, "Student's t", studentQuantile(0.025, 8), 2.306, 1e-3)
}

// dealings lists the sum of the baseline's side for every way to choose it.
func dealings(s Stratum) (sums []int) {
	for set := range uint(1) << len(s.values) {
		total := 0
		for i, value := range s.values {
			total += value * int(set>>i&1)
		}
		if bits.OnesCount(set) == s.before {
			sums = append(sums, total)
		}
	}
	return sums
}

func TestPIsTheShareOfAllDealings(t *testing.T) {
	side := rapid.SliceOfN(rapid.SampledFrom([]record.Float{0, 0.1, 0.5, 0.55, 1}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		a, b := Ranked(side.Draw(t, "a"), side.Draw(t, "a'"), 0), Scaled(side.Draw(t, "b"), side.Draw(t, "b'"))
		seen, highest := sum(a.values[:a.before])+sum(b.values[:b.before]), slices.Max(dealings(a))+slices.Max(dealings(b))
		var all, asLow, lowest float64
		for _, x := range dealings(a) {
			for _, y := range dealings(b) {
				if all++; x+y >= seen {
					asLow++
				}
				if x+y == highest {
					lowest++
				}
			}
		}
		if test := (Test{a, b}); math.Abs(test.P()-asLow/all) > 1e-9 || math.Abs(test.LeastP()-lowest/all) > 1e-9 {
			t.Fatalf("P %v and LeastP %v, want %v and %v", test.P(), test.LeastP(), asLow/all, lowest/all)
		}
	})
}

// Cases that failed once are the worst for the normal curve: all ties, and skewed when the sides differ in size.
func TestTheApproximationErrsOnTheSafeSide(t *testing.T) {
	for _, sides := range [][2]int{{5, 5}, {20, 3}, {3, 20}} {
		before, after := sides[0], sides[1]
		for inRun := range 61 {
			test := slices.Concat(
				slices.Repeat(Test{Passing(passes(before, before), passes(after-1, after), 1, 1)}, inRun),
				slices.Repeat(Test{Passing(passes(before-1, before), passes(after, after), 1, 1)}, 60-inRun))
			if exact := test.P(); exact < 0.05 && exact > 1e-5 && test.approximateP() < 0.97*exact {
				t.Errorf("%v, %d failures in the run: %v for %v", sides, inRun, test.approximateP(), exact)
			}
		}
	}
}

func TestShareSkipsTestsThatCannotReject(t *testing.T) {
	level, spent := Share(0.05, []float64{0.5, 0.5, 0.04, 0.004, 0.004})
	near(t, "level", level, 0.025, 1e-9)
	near(t, "spent", spent, 0.05, 1e-9)
	if _, spent := Share(0.05, slices.Repeat([]float64{0.004}, 13)); spent != 0 {
		t.Errorf("13 tests that each need 0.004 spend %v", spent)
	}
}

func TestChange(t *testing.T) {
	var change Change
	change.Add([]record.Float{0.7, 0.8, 0.9}, []record.Float{0.5, 0.6, 0.7})
	near(t, "Welch's margin", change.Margin(0.025), 2.776*math.Sqrt(0.02/3), 1e-3)
	near(t, "smallest drop", change.SmallestDrop(0.025, 1), 2.802*math.Sqrt(0.02/3), 1e-3)
	near(t, "samples to halve it", float64(change.SamplesToHalve(0.025)), 12, 0)
}
