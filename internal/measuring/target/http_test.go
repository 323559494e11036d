package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/record"
)

func endpointAt(address string) *suite.HTTPTarget {
	return &suite.HTTPTarget{
		URL: address, OutputPath: "answer", Limits: llm.Limits{Timeout: time.Minute},
		Body: record.Object{"q": suite.Reference{Field: "vars", Key: "text"}},
	}
}

func serve(t testing.TB, handler http.HandlerFunc) (*suite.HTTPTarget, *atomic.Int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return endpointAt(server.URL), &requests
}

func openHTTP(t testing.TB, spec *suite.HTTPTarget) Target {
	return open(t, suite.Target{HTTP: spec}, Options{Concurrency: 16})
}

func saying(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestHTTPRequest(t *testing.T) {
	t.Setenv("APP_KEY", "sk-CANARY+&")
	spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen := fmt.Sprintln(r.Method, r.URL.Query().Get("key"), r.Header.Get("X-Key"), r.Header.Get("Content-Type"), string(body))
		_, _ = io.WriteString(w, record.Compact(record.Object{"choices": []any{record.Object{"text": seen}}}))
	})
	spec.URL += "/?key=${APP_KEY}"
	spec.Headers = map[string]string{"x-key": "${APP_KEY}"}
	spec.Body = record.Object{"m": []any{spec.Body}, "id": suite.Reference{Field: "id"}}
	spec.OutputPath = "choices.0.text"
	target := openHTTP(t, spec)
	reply := answer(t, target, caseOf("a", `{{7*7}} ${APP_KEY} "<&> é`))
	body := `{"id": "a", "m": [{"q": "{{7*7}} ${APP_KEY} \"<&> \u00e9"}]}`
	if *reply.Input != body || *reply.Output != "POST sk-CANARY+& sk-CANARY+& application/json "+body+"\n" {
		t.Errorf("input %s, output %s", *reply.Input, *reply.Output)
	}
	faultOf(t, target, &check.Case{}, "no vars.text")
}

func TestHTTPFaults(t *testing.T) {
	for _, row := range []struct {
		cause    string
		handler  http.HandlerFunc
		retries  int
		requests int64
		fatal    bool
	}{
		{"HTTP 401", saying(401, "no"), 2, 1, false},
		{"HTTP 403", saying(403, "no"), 2, 1, false},
		{"HTTP 400", saying(400, "no"), 2, 1, false},
		{"HTTP 502", saying(502, "", "Retry-After", "0"), 0, 1, false},
		{"HTTP 503 Service Unavailable (3 attempts)", saying(503, "", "Retry-After", "0"), 2, 3, false},
		{"asks to wait 1h0m0s", saying(429, "", "Retry-After", "3600"), 2, 1, true},
		{"is not JSON", saying(200, "<html>"), 2, 1, false},
		{"is empty", saying(200, ""), 2, 1, false},
		{"nested more than 200", saying(200, strings.Repeat("[", 5000)), 2, 1, false},
		{`nothing at output_path "answer"`, saying(200, `{"text":"a"}`), 2, 1, false},
		{"found null", saying(200, `{"answer":null}`), 2, 1, false},
		{"broke before the answer was whole (2 attempts)", saying(200, `{"answer":"a"}`, "Content-Length", "99"), 1, 2, false},
		{"redirects to", saying(302, "", "Location", "/login"), 2, 1, false},
		{"larger than 16 MiB", saying(200, `{"answer":"`+strings.Repeat("x", record.MaxAnswerBytes+1)+`"}`), 2, 1, false},
		{"larger than 16 MiB", func(w http.ResponseWriter, r *http.Request) {
			for block := make([]byte, 1<<20); r.Context().Err() == nil; {
				_, _ = w.Write(block)
			}
		}, 2, 1, false},
	} {
		t.Run(row.cause, func(t *testing.T) {
			spec, requests := serve(t, row.handler)
			spec.URL += "/private/path"
			spec.Limits.Retries = row.retries
			fault := faultOf(t, openHTTP(t, spec), caseOf("a", ""), row.cause)
			if requests.Load() != row.requests || fault.Fatal != row.fatal || fault.Denied != (row.cause == "HTTP 401" || row.cause == "HTTP 403") ||
				strings.Contains(fault.Error(), "private") {
				t.Errorf("%d requests, %+v", requests.Load(), fault)
			}
		})
	}
}

func TestHTTPHang(t *testing.T) {
	spec, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("hang")) {
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, `{"answer":"a"}`)
	})
	spec.Limits.Retries = 2
	target := openHTTP(t, spec)
	answer(t, target, caseOf("a", ""))
	target.(*endpoint).server.limits.Timeout = 50 * time.Millisecond
	if fault := faultOf(t, target, caseOf("a", "hang"), "timed out after 50ms"); fault.Fatal || !fault.TimedOut || strings.Contains(fault.Cause, "attempts") {
		t.Error(fault)
	}
}

func TestAServerThatCannotBeReachedIsFatal(t *testing.T) {
	server := httptest.NewServer(saying(200, `{"answer":"a"}`))
	t.Setenv("APP_URL", server.URL)
	seen, unseen := openHTTP(t, endpointAt("${APP_URL}/ask")), openHTTP(t, endpointAt("${APP_URL}/ask"))
	answer(t, seen, caseOf("a", ""))
	server.Close()
	faultOf(t, seen, caseOf("a", ""), "${APP_URL}") // this call may still find the old connection
	lost, never := faultOf(t, seen, caseOf("a", ""), "cannot reach ${APP_URL}"), faultOf(t, unseen, caseOf("a", ""), "cannot reach ${APP_URL}")
	if !lost.Fatal || !never.Fatal || strings.Contains(lost.Error()+never.Error(), "127.0.0.1") {
		t.Errorf("%+v\n%+v", lost, never)
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "0.5": time.Second / 2, "1e99": 24 * time.Hour, "Sun, 06 Nov 1994 08:49:37 GMT": 0,
		"": -1, "soon": -1, "-3": -1, "NaN": -1,
	} {
		if got := retryAfter(&Refusal{Header: http.Header{"Retry-After": {value}}}); (got == nil) != (want < 0) || got != nil && *got != want {
			t.Errorf("%q: %v", value, got)
		}
	}
	google := `{"error":{"details":[{"@type":"QuotaFailure"},{"@type":"RetryInfo","retryDelay":"37s"}]}}`
	if got := retryAfter(&Refusal{Body: []byte(google)}); got == nil || *got != 37*time.Second {
		t.Error(got)
	}
}

// Each wait is far longer than the deadline, so a second request means that it was skipped.
func TestWaitsHoldBackTheNextRequest(t *testing.T) {
	for name, limits := range map[string]llm.Limits{"100": {Retries: 2}, "0": {Retries: 2, RequestsPerMinute: 0.5}} {
		t.Run("Retry-After "+name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			spec, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
				time.AfterFunc(time.Second, cancel)
				saying(429, "", "Retry-After", name)(w, r)
			})
			spec.Limits = limits
			if _, err := openHTTP(t, spec).Answer(ctx, caseOf("a", "")); !errors.Is(err, context.Canceled) || requests.Load() != 1 {
				t.Errorf("%d requests, %v", requests.Load(), err)
			}
		})
	}
}

func TestEchoedSecretStaysOutOfFaults(t *testing.T) {
	const key = "sk-CANARY/CANARY+CANARY-CANARY"
	t.Setenv("APP_KEY", key)
	echoes := []string{key, url.QueryEscape(key), strings.ReplaceAll(key, "/", `\/`), key[:15] + "...",
		strings.Repeat("x", excerptLength-12) + key, strings.Repeat(" ", excerptSource-12) + key}
	for _, echo := range echoes {
		for status, cause := range map[int]string{401: "401", 200: "not JSON"} {
			spec, _ := serve(t, saying(status, echo))
			spec.Headers = map[string]string{"Authorization": "Bearer ${APP_KEY}"}
			if fault := faultOf(t, openHTTP(t, spec), caseOf("a", ""), cause); !strings.Contains(fault.Detail, secret.Mark) {
				t.Errorf("%q", fault.Detail)
			}
		}
	}
}

func TestRedirectStaysOnTheHost(t *testing.T) {
	other, reached := serve(t, saying(200, `{"answer":"other"}`))
	spec, _ := serve(t, saying(307, "", "Location", other.URL))
	faultOf(t, openHTTP(t, spec), caseOf("a", ""), "HTTP 307")
	if reached.Load() != 0 {
		t.Error("the request went to another server")
	}
	mux := http.NewServeMux()
	mux.Handle("POST /ask/", saying(200, `{"answer":"same"}`))
	mux.Handle("POST /ask", saying(307, "", "Location", "/ask/"))
	spec, _ = serve(t, mux.ServeHTTP)
	spec.URL += "/ask"
	if reply := answer(t, openHTTP(t, spec), caseOf("a", "")); *reply.Output != "same" {
		t.Error(*reply.Output)
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Setenv("BROKEN", "CANARY\nCANARY")
	for want, spec := range map[string]*suite.HTTPTarget{
		"url: the environment variable DIGLINE_UNSET":      {URL: "http://${DIGLINE_UNSET}/"},
		"header K: the environment variable DIGLINE_UNSET": {URL: "http://app.test", Headers: map[string]string{"K": "${DIGLINE_UNSET}"}},
		"header K holds a line break":                      {URL: "http://app.test", Headers: map[string]string{"K": "${BROKEN}"}},
		"starts with http://":                              {URL: "${BROKEN}"},
	} {
		_, err := Open(t.Context(), suite.Target{HTTP: spec}, Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestConnectionsAreReused(t *testing.T) {
	var connections atomic.Int64
	server := httptest.NewUnstartedServer(saying(200, `{"answer":"a"}`))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	target := openHTTP(t, endpointAt(server.URL))
	for range 30 {
		callMany(t, 16, func(ctx context.Context) error {
			_, err := target.Answer(ctx, caseOf("a", ""))
			return err
		})
	}
	if connections.Load() > 64 {
		t.Errorf("%d connections for 16 calls at a time", connections.Load())
	}
}

func callMany(t testing.TB, n int, call func(context.Context) error) {
	if err := parallel.Each(t.Context(), n, 16, func(ctx context.Context, _ int) error { return call(ctx) }); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkHTTP(b *testing.B) {
	spec, _ := serve(b, saying(200, `{"answer":"The refund takes five days."}`))
	b.Run("bare", func(b *testing.B) {
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
		callMany(b, b.N, func(context.Context) error {
			response, err := client.Post(spec.URL, "application/json", strings.NewReader(`{"q": "when?"}`))
			if err != nil {
				return err
			}
			defer response.Body.Close()
			_, err = io.ReadAll(response.Body)
			return err
		})
	})
	b.Run("target", func(b *testing.B) {
		target := openHTTP(b, spec)
		callMany(b, b.N, func(ctx context.Context) error {
			_, err := target.Answer(ctx, caseOf("a", "when?"))
			return err
		})
	})
}
