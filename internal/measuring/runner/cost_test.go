package runner

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

func TestTheCapHoldsWhenThinkingPassesMaxTokens(t *testing.T) {
	r := newRig(t, "", priced+"base_url = 'http://app.test'\n"+contains, numbered(100)...)
	var bill atomic.Int64
	r.respond = func(_ context.Context, _, _ string, n int) (*target.Completion, error) {
		completion := says("good")
		completion.Usage.Output = int64(10 + n*7%10)
		bill.Add(completion.Usage.Output)
		time.Sleep(time.Millisecond)
		return completion, nil
	}
	_, err := r.try(t.Context(), Options{MaxCost: 2, Concurrency: 32})
	wantError(t, err, fmt.Sprintf("$%.2f of the $2.00 allowed is spent", float64(bill.Load())/100))
	equal(t, fmt.Sprint("a bill of ", bill.Load(), " cents is just below the cap"), bill.Load() <= 200 && bill.Load() > 150, true)
}

func TestReportedTokensArePriced(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"text":"good","usage":{"input_tokens":100000,"output_tokens":0},`+
			`"config":{"provider":"openai","model":"gpt-4o"}}`)
	}))
	defer server.Close()
	r := newRig(t, "", fmt.Sprintf("[target]\ntype = 'http'\nurl = %q\nbody = {q = 'case.id'}\noutput_path = 'text'\n"+
		"usage_path = 'usage'\nconfig_path = 'config'\n", server.URL)+contains, numbered(8)...)
	equal(t, "spend", r.run(Options{}).Usage.SpentUSD(), 2)
	_, err := r.try(t.Context(), Options{MaxCost: 1.1})
	wantError(t, err, "$1.00 of the $1.10 allowed is spent")
}

func TestTheEstimateFollowsTheCalls(t *testing.T) {
	unpricedJudge := strings.Replace(judged, ", pricing = {input_per_mtok = 0, output_per_mtok = 10000}", "", 1)
	r := newRig(t, "", priced+unpricedJudge, numbered(10)...)
	r.run(Options{})
	r.write("suite.toml", "[suite]\nname = 's'\ncases = 'cases.jsonl'\nsamples = 5\nmin_agreement = '3/5'\n"+priced+unpricedJudge)
	job, err := r.prepare(Options{})
	must(t, err)
	equal(t, "estimate", record.Round(*job.Plan.EstimateUSD), 0.5)
	equal(t, "left out", strings.Join(job.Plan.EstimateOmits, ","), "judge")
}

func TestTheSameRejectionOfEveryCallStopsTheRun(t *testing.T) {
	for _, alike := range []bool{true, false} {
		r := newRig(t, "", priced+contains, numbered(60)...)
		r.respond = func(_ context.Context, _, prompt string, n int) (*target.Completion, error) {
			if alike {
				prompt = "temperature is not supported"
			}
			body := fmt.Appendf(nil, `{"error":{"message":%q},"request_id":%d}`, prompt, n)
			return nil, &target.Refusal{Status: http.StatusBadRequest, Body: body}
		}
		_, err := r.try(t.Context(), Options{Concurrency: 1})
		equal(t, "stopped", err != nil && strings.Contains(err.Error(), "all rejected alike"), alike)
		equal(t, "early", r.calls <= 1+probeCount, alike)
	}
}

func TestConcurrencyIsFoundOnlyForHostedModels(t *testing.T) {
	const program = "[[assertions]]\ntype = 'command'\ncommand = ['true']\n"
	for _, row := range []struct {
		settings, rest string
		asked, most    int
	}{
		{"", priced + judged, 0, widestConcurrency},
		{"", priced + "base_url = 'https://models.test/v1'\n" + judged, 0, widestConcurrency},
		{"", priced + "base_url = 'http://localhost:11434/v1'\n" + judged, 0, 8},
		{"", priced + program, 0, 8},
		{"concurrency = 8", priced + judged, 0, 8},
		{"", priced + judged, 3, 3},
	} {
		job, err := newRig(t, row.settings, row.rest, numbered(1)...).prepare(Options{Concurrency: row.asked})
		must(t, err)
		equal(t, row.settings+row.rest, job.engine.Concurrency, row.most)
	}
}

// cachingModel charges as Anthropic does: a prefix can be read once a call that marked it has been answered.
type cachingModel struct {
	mu     sync.Mutex
	cached map[string]bool
}

func (m *cachingModel) Complete(_ context.Context, request *llm.Request) (*target.Completion, error) {
	var text strings.Builder
	var marked []string
	var read, written int
	m.mu.Lock()
	for i, message := range request.Messages {
		text.WriteString(message.Text())
		prefix := text.String()
		if request.CachesAfter(i) && m.cached[prefix] {
			read = len(prefix)
		}
		if request.CachesAfter(i) {
			written, marked = len(prefix), append(marked, prefix)
		}
	}
	m.mu.Unlock()
	time.Sleep(time.Second)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, prefix := range marked {
		m.cached[prefix] = true
	}
	completion := says("good")
	completion.Usage = &record.Tokens{Input: int64(text.Len() - written), CacheRead: int64(read), CacheWrite: int64(written - read)}
	return completion, nil
}

func TestEachPrefixIsWrittenToTheCacheOnce(t *testing.T) {
	const cases, samples, systemBytes, userBytes = 40, 5, 3000, len("good 00")
	lines := make([]string, cases)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"id":"c%d","vars":{"q":"good %02[1]d"}}`, i)
	}
	r := newRig(t, "samples = 5\nmin_agreement = '3/5'", "[target]\ntype = 'provider'\nprompt_file = 'prompt.txt'\nmax_tokens = 9\n"+
		"provider = 'anthropic/claude-haiku-4-5'\nsystem = '"+strings.Repeat("x", systemBytes)+"'\n"+contains, lines...)
	job, err := r.prepare(Options{Concurrency: 8})
	must(t, err)
	job.options.Providers = func(context.Context, target.Connection) (target.Client, error) {
		return &cachingModel{cached: map[string]bool{}}, nil
	}
	synctest.Test(t, func(t *testing.T) {
		closeAll, err := job.connect(t.Context())
		must(t, err)
		defer closeAll()
		start := time.Now()
		outcome, err := job.engine.Run(t.Context())
		must(t, err)
		used := outcome.Usage.Target.Tokens
		equal(t, "written", int(used.CacheWrite), systemBytes+cases*userBytes)
		equal(t, "paid in full", used.Input, 0)
		equal(t, "no slower than one call more", time.Since(start) <= (cases*samples/8+2)*time.Second, true)
	})
}
