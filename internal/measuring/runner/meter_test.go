package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/digline/digline-go/internal/measuring/project"
)

func TestTheCapCountsCallsInFlightAndEarlierLegs(t *testing.T) {
	r := newRig(t, "max_cost = 0.1", priced+judged, numbered(20)...)
	_, err := r.try(t.Context(), Options{Concurrency: 16})
	wantError(t, err, "$0.10 of the $0.10 allowed is spent")
	equal(t, "calls", r.calls, 10)

	_, err = r.try(t.Context(), resumed)
	keyOf(t, err)
	equal(t, "calls under the same cap", r.calls, 10)

	run := r.run(Options{Resume: project.Latest, MaxCost: 0.4, Concurrency: 16})
	equal(t, "calls in all", r.calls, 40)
	equal(t, "errored", run.Tally().Errored, 0)
	equal(t, "spend", run.Usage.Target.SpentUSD+run.Usage.Judge.SpentUSD, 0.4)
}

func TestTheCapLearnsWhatATargetCosts(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprint(w, `{"text":"good","usd":0.25}`)
	}))
	defer server.Close()
	r := newRig(t, "", fmt.Sprintf("[target]\ntype = \"http\"\nurl = %q\nbody = {q = \"case.id\"}\noutput_path = \"text\"\ncost_path = \"usd\"\n", server.URL)+contains, numbered(40)...)
	_, err := r.try(t.Context(), Options{MaxCost: 1.1, Concurrency: 32})
	keyOf(t, err)
	equal(t, "calls", calls.Load(), 4)
}

func TestAnUnpricedModelIsRefusedOnlyWhenItsCostMatters(t *testing.T) {
	const price = "pricing = {input_per_mtok = 0, output_per_mtok = 10000}"
	unpriced, unpricedJudge := strings.Replace(priced, price, "", 1), strings.Replace(judged, ", "+price, "", 1)
	const budget = "[[assertions]]\ntype = \"cost_budget\"\nmax_usd = 1.0\ntolerance = 0.1\n"
	for _, test := range []struct {
		suite   string
		maxCost float64
		refusal string
	}{
		{unpriced + unpricedJudge, 0, ""},
		{priced + unpricedJudge + budget, 0, ""},
		{unpriced + contains, 1, "a cap on cost needs the price of openai/app"},
		{priced + unpricedJudge, 1, "a cap on cost needs the price of openai/judge"},
		{unpriced + budget, 0, `check "cost_budget" needs the price of openai/app`},
	} {
		r := newRig(t, "", test.suite, numbered(1)...)
		if _, err := r.try(t.Context(), Options{MaxCost: test.maxCost}); test.refusal == "" {
			must(t, err)
		} else {
			wantError(t, err, test.refusal)
			equal(t, "calls", r.calls, 0)
		}
	}
}
