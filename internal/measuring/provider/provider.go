// Package provider speaks to OpenAI, Anthropic and Bedrock through their SDKs.
// Each call is exactly one request: package target paces, retries and words faults.
package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// Open is the target.Providers of the product.
func Open(ctx context.Context, c target.Connection) (target.Client, error) {
	switch c.Model.Provider {
	case "openai":
		return openOpenAI(c)
	case "anthropic":
		return openAnthropic(c)
	case "bedrock":
		return openBedrock(ctx, c)
	}
	return nil, errors.New("the provider is not openai, anthropic or bedrock")
}

// variable forgives the line break that a pasted key often ends with.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func missingKey(name string) error { return fmt.Errorf("no API key: type export %s=KEY", name) }

// wire sends an SDK's requests. It takes refusals before the SDK sees them,
// because an SDK loses the status of an error that is not in its maker's format.
type wire struct {
	target.Connection
	// badKey, spent and unknown are phrases that mark a refused key, a used-up quota and an unknown model.
	badKey, spent, unknown []string
}

// broken is a failure of the exchange, as opposed to one inside the SDK.
type broken struct{ error }

func (w *wire) Do(request *http.Request) (*http.Response, error) {
	if w.BaseURL != nil {
		// The SDKs drop the query of a base URL, where Azure's api-version is.
		request.URL.RawQuery = w.BaseURL.RawQuery
	}
	if request.Body != nil {
		// net/http sends the headers in a packet of their own unless it can tell that the body is in memory.
		body, err := io.ReadAll(request.Body)
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := w.HTTP.Do(request)
	if err != nil {
		return nil, broken{err}
	}
	if refusal := target.Refused(response); refusal != nil {
		refusal.Lasting = w.lasting(refusal)
		return nil, broken{refusal}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, broken{err}
	}
	if err := record.CheckDepth(body); err != nil {
		return nil, broken{&target.Fault{Cause: "the response's " + err.Error(), Kind: record.ErrorShape}}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (w *wire) lasting(r *target.Refusal) string {
	said := r.Header.Get("X-Amzn-Errortype") + string(r.Body)
	mentions := func(phrase string) bool { return r.Status/100 == 4 && strings.Contains(said, phrase) }
	switch {
	case slices.ContainsFunc(w.spent, mentions):
		return target.QuotaSpent
	case slices.ContainsFunc(w.badKey, mentions):
		return target.BadKey
	case r.Status == http.StatusNotFound || slices.ContainsFunc(w.unknown, mentions):
		return target.UnknownModel
	}
	return ""
}

// failure unwraps what the SDK made of an error.
func (w *wire) failure(err error) error {
	if exchange, ok := errors.AsType[broken](err); ok {
		return exchange.error
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return &target.Fault{
		Cause:  "the request to " + w.Model.Identity() + " could not be made",
		Detail: w.Secrets.Scrub(err.Error()), Kind: record.ErrorRaised,
	}
}

// decode reads a response strictly. The SDKs' own decoders turn a field of the
// wrong type into a zero value, which would then be judged.
func decode(body []byte, into any, complete func() bool) error {
	if err := jsonv2.Unmarshal(body, into, jsontext.AllowInvalidUTF8(true)); err != nil || !complete() {
		return &target.Unreadable{Body: body}
	}
	return nil
}

// raw hands users' own JSON to an SDK, spelled as digline spells it.
func raw(value any) json.RawMessage { return json.RawMessage(record.Compact(value)) }

// schemaOf gives a tool without parameters the empty schema that providers require.
func schemaOf(parameters record.Object) record.Object {
	if len(parameters) == 0 {
		return record.Object{"type": "object", "properties": record.Object{}}
	}
	return parameters
}

// finish translates a provider's reason for stopping.
func finish(reason string) string {
	switch reason {
	case "":
		return ""
	case "stop", "end_turn", "stop_sequence":
		return target.FinishStop
	case "length", "max_tokens", "model_context_window_exceeded":
		return target.FinishLength
	case "tool_calls", "tool_use":
		return target.FinishToolUse
	case "content_filter", "refusal", "content_filtered", "guardrail_intervened":
		return target.FinishFiltered
	case "error", "malformed_model_output", "malformed_tool_use", "pause_turn":
		return target.FinishBroken
	}
	return target.FinishOther
}

// counted is nil for counts that are missing or impossible, so that the cost
// is unknown rather than zero.
func counted(t record.Tokens) *record.Tokens {
	if min(t.Input, t.Output, t.CacheRead, t.CacheWrite) < 0 || max(t.Input, t.Output, t.CacheRead, t.CacheWrite) == 0 {
		return nil
	}
	return &t
}
