package target

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/record"
)

// inMemory serves requests with no network, so that a test's clock can run ahead.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	time.Sleep(20 * time.Millisecond)
	m.ServeHTTP(recorder, request)
	time.Sleep(20 * time.Millisecond)
	return recorder.Result(), nil
}

func through(handler http.Handler) Options {
	transport := func(http.RoundTripper) http.RoundTripper { return inMemory{handler} }
	return Options{Concurrency: 64, FirstConcurrency: 8, Transport: transport}
}

func answeringAfter(latency time.Duration) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(latency/2 + latency*time.Duration(calls.Add(1)*7%10)/10)
		_, _ = io.WriteString(w, `{"answer":"a"}`)
	}
}

// askAll gives how long a number of cases of several sizes take.
func askAll(t *testing.T, cases int, handler http.Handler) time.Duration {
	t.Helper()
	o := through(handler)
	target := open(t, suite.Target{HTTP: endpointAt("http://app.test")}, o)
	start := time.Now()
	err := parallel.Each(t.Context(), cases, o.Concurrency, func(ctx context.Context, i int) error {
		_, err := target.Answer(ctx, caseOf("a", strings.Repeat("four", 50+i%3*50-2)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return time.Since(start)
}

func TestAQuotaCostsTimeAndNoCase(t *testing.T) {
	for _, refill := range []mockmodel.Refill{mockmodel.Steady, mockmodel.Fixed, mockmodel.Sliding} {
		for _, headers := range []string{"openai", "anthropic", "retry-after", ""} {
			for _, tokens := range []bool{false, true} {
				for _, size := range []struct{ cases, perMinute int }{{95, 50}, {700, 250}} {
					name := fmt.Sprintf("%s/%s/tokens=%t/%d", refill, headers, tokens, size.cases)
					t.Run(name, func(t *testing.T) {
						quota := &mockmodel.Quota{Period: time.Minute, Refill: refill, Headers: headers, Tokens: tokens}
						synctest.Test(t, func(t *testing.T) { holdToQuota(t, quota, size.cases, size.perMinute) })
					})
				}
			}
		}
	}
}

func holdToQuota(t *testing.T, quota *mockmodel.Quota, cases, perMinute int) {
	const latency, meanTokens = time.Second, 100
	quota.Next, quota.Limit = answeringAfter(latency), float64(perMinute)
	if quota.Tokens {
		quota.Limit *= meanTokens
	}
	// The last call cannot begin before this.
	least := time.Duration(cases-perMinute) * time.Minute / time.Duration(perMinute)
	if quota.Refill != mockmodel.Steady {
		least = time.Duration((cases-1)/perMinute) * time.Minute
	}
	ratio := float64(askAll(t, cases, quota)) / float64(least+latency)
	t.Logf("%.2f of the quota's time, %d rejected", ratio, quota.Rejected())
	if ratio > 1.2 || quota.Rejected() > 2*cases {
		t.Fail()
	}
	if paced := quota.Refill == mockmodel.Steady && quota.Headers == "openai"; paced && quota.Rejected() > cases/3 {
		t.Error("the headers were not followed")
	}
}

func TestConcurrencyGrowsToWhatAServerTakes(t *testing.T) {
	for _, allowed := range []int64{3, 30, 1000} {
		synctest.Test(t, func(t *testing.T) {
			var inFlight atomic.Int64
			answer := answeringAfter(time.Second)
			took := askAll(t, 600, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer inFlight.Add(-1)
				if inFlight.Add(1) > allowed {
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}
				answer(w, r)
			}))
			if least := 600 * time.Second / time.Duration(min(allowed, 64)); took > least*12/10+3*time.Second {
				t.Errorf("%d at once: %s, and %s would do", allowed, took, least)
			}
		})
	}
}

func TestEndlessRateLimitStopsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := open(t, suite.Target{HTTP: endpointAt("http://app.test")}, through(saying(429, "", "Retry-After", "0")))
		if fault := faultOf(t, target, caseOf("a", ""), "HTTP 429 Too Many Requests to every request for 3m"); !fault.Fatal {
			t.Error(fault)
		}
	})
}

func TestWhatIsAskedAgain(t *testing.T) {
	for name, row := range map[string]struct {
		first   http.HandlerFunc
		retries int
		again   bool
	}{
		"408":                  {saying(408, ""), 1, true},
		"409":                  {saying(409, ""), 1, true},
		"429 with no retry":    {saying(429, ""), 0, true},
		"402 with Retry-After": {saying(402, "", "Retry-After", "9"), 0, true},
		"402":                  {saying(402, ""), 1, false},
		"429 inside a 200":     {saying(200, `{"error":{"code":429}}`), 0, true},
		"502 inside a 200":     {saying(200, `{"error":{"code":502}}`), 1, true},
		"400 inside a 200":     {saying(200, `{"error":{"code":400}}`), 1, false},
		"told not to":          {saying(500, "", "X-Should-Retry", "false"), 1, false},
		"larger than a quota":  {saying(429, `{"error":{"message":"Request too large for gpt-5"}}`), 1, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			next, spec := row.first, endpointAt("http://app.test")
			spec.Limits.Retries = row.retries
			target := open(t, suite.Target{HTTP: spec}, through(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				next(w, r)
				next = saying(200, `{"answer":"a"}`)
			})))
			if _, err := target.Answer(t.Context(), caseOf("a", "")); (err == nil) != row.again {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func TestTransport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/bad" {
				w.WriteHeader(http.StatusBadRequest)
			}
			_, _ = io.Copy(w, r.Body)
		})
		quota := &mockmodel.Quota{Next: echo, Limit: 1, Period: time.Minute, Refill: mockmodel.Fixed}
		transport := NewTransport("app", llm.Limits{}, through(quota))
		defer transport.Close()
		for path, status := range map[string]int{"/a": 200, "/b": 200, "/bad": 400} {
			response, err := (&http.Client{Transport: transport}).Post("http://app.test"+path, "", strings.NewReader(path))
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if response.StatusCode != status || string(body) != path {
				t.Errorf("%s: %d %s", path, response.StatusCode, body)
			}
		}
		if quota.Rejected() == 0 {
			t.Error("the quota was never met")
		}
	})
}

func TestPromptWasCut(t *testing.T) {
	for _, row := range []struct {
		text    string
		counted int64
		cut     bool
	}{
		{strings.Repeat("word ", 20_000), 4096, true},
		{strings.Repeat("word ", 4500), 4096, true},
		{strings.Repeat("word ", 2500), 2050, true},
		{strings.Repeat("漢字", 20_000), 4096, true},
		{strings.Repeat("word ", 4090), 4096, false},
		{strings.Repeat("word ", 4500), 4400, false},
		{strings.Repeat("-", 100_000), 2048, false},
		{strings.Repeat("don't ", 4000), 4096, false},
	} {
		if promptWasCut(&llm.Request{Messages: llm.Chat("", row.text)}, &record.Tokens{Input: row.counted}) != row.cut {
			t.Errorf("%.10s, %d bytes, %d tokens", row.text, len(row.text), row.counted)
		}
	}
}
