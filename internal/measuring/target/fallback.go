package target

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/replay"
	"github.com/digline/digline-go/record"
)

// fallback is a change to the requests that digline makes when a server rejects its first choice by name.
// What the user asked for is never changed.
type fallback struct {
	// applies says whether a request has what may be rejected, and phrases mark that rejection.
	applies func(*model, *llm.Request) bool
	phrases []string
	change  func(*model, *llm.Request)
}

var formatPhrases = []string{
	"response_format", "json_object", "schema", "Schema", "text.format", "output_config", "outputConfig",
	"JSON mode", "structured output",
}

var fallbacks = []fallback{{
	// Some models answer, or call tools, only over the Responses API.
	applies: func(m *model, r *llm.Request) bool { return m.spec.API == "" && !r.Responses },
	phrases: []string{"v1/responses"},
	change:  func(_ *model, r *llm.Request) { r.Responses = true },
}, {
	applies: func(_ *model, r *llm.Request) bool { return r.CacheAfter != nil },
	phrases: []string{"cache", "caching"},
	change:  func(_ *model, r *llm.Request) { r.CacheAfter = nil },
}, {
	applies: func(m *model, r *llm.Request) bool { return m.target == nil && r.Schema() != nil },
	phrases: formatPhrases,
	change:  func(m *model, r *llm.Request) { r.ResponseFormat = m.spec.JSONFormat(nil) },
}, {
	applies: func(m *model, r *llm.Request) bool { return m.target == nil && r.ResponseFormat != nil },
	phrases: formatPhrases,
	change:  func(_ *model, r *llm.Request) { r.ResponseFormat = nil },
}}

// send gets a completion, and says how long the request took that gave it.
func (m *model) send(ctx context.Context, request llm.Request) (*Completion, time.Duration, error) {
	var completion *Completion
	request.Responses = m.spec.API == llm.ResponsesAPI || m.spec.API == "" && m.spec.Facts().ResponsesOnly
	if replay.SessionOf(ctx) != nil {
		completion, elapsed, err := m.recorded(ctx, request, 0)
		if completion != nil || err != nil {
			return completion, elapsed, err
		}
	}
	for {
		for i, f := range fallbacks {
			if m.fallbacks.Load()&(1<<i) != 0 && f.applies(m, &request) {
				f.change(m, &request)
			}
		}
		elapsed, err := m.server.call(ctx, func(ctx context.Context) (err error) {
			completion, err = m.client.Complete(ctx, &request)
			return err
		})
		fault, ok := errors.AsType[*Fault](err)
		if !ok || fault.Kind != record.ErrorRaised || fault.Denied {
			return completion, elapsed, err
		}
		mentioned := func(phrase string) bool { return strings.Contains(fault.Detail, phrase) }
		next := slices.IndexFunc(fallbacks, func(f fallback) bool {
			return f.applies(m, &request) && slices.ContainsFunc(f.phrases, mentioned)
		})
		if next < 0 {
			return nil, 0, err
		}
		m.fallbacks.Or(1 << next)
	}
}
