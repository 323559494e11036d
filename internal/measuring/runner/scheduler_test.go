package runner

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// deny has a model answer with a status to the prompts that hold a word.
func (r *rig) deny(status int, denier, word string) {
	r.respond = func(_ context.Context, model, prompt string, _ int) (*target.Completion, error) {
		if model == denier && strings.Contains(prompt, word) {
			return nil, &target.Refusal{Status: status}
		}
		return usual(model, prompt), nil
	}
}

func TestAFilterErrorsOnlyTheCasesThatItBlocks(t *testing.T) {
	var blocked, others []string
	for _, line := range numbered(60) {
		if strings.Contains(line, "awful") {
			blocked = append(blocked, line)
		} else {
			others = append(others, line)
		}
	}
	cases, random := slices.Concat(blocked, others), rand.New(rand.NewPCG(1, 2))
	for _, concurrency := range []int{1, 4, 64} {
		for denier, status := range map[string]int{"app": http.StatusForbidden, "judge": http.StatusUnauthorized} {
			r := newRig(t, "", priced+judged, cases...)
			r.deny(status, denier, "awful")
			// A resumed run asks only the blocked cases, so none of its calls succeeds.
			for _, resume := range []string{"", project.Latest} {
				for _, result := range r.run(Options{Concurrency: concurrency, Resume: resume}).Results {
					n, _ := strconv.Atoi(result.ID[1:])
					equal(t, result.ID+" errored", result.Verdicts[0].Status == record.Error, n%3 == 2)
				}
			}
			equal(t, "cases answered once", r.answered["judge"], len(others))
		}
		random.Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	}
}

func TestABadKeyStopsTheRunEarly(t *testing.T) {
	for denier, callsPerCase := range map[string]int{"app": 1, "judge": 2} {
		r := newRig(t, "samples = 2\nmin_agreement = \"2/2\"", priced+judged, numbered(200)...)
		healthy := r.respond
		r.deny(http.StatusForbidden, denier, "")
		for _, concurrency := range []int{16, 1} {
			r.calls = 0
			_, err := r.try(t.Context(), Options{Concurrency: concurrency})
			_, stopped := errors.AsType[*StopError](err)
			equal(t, "stopped", stopped, true)
			wantError(t, err, "HTTP 403")
		}
		equal(t, "at most the first case and the probe cases were asked", r.calls <= (1+probeCount)*callsPerCase, true)
		if r.respond = healthy; denier == "judge" {
			equal(t, "errors after resuming", r.run(Options{Resume: project.Latest}).Tally().Errored, 0)
		}
	}
}
