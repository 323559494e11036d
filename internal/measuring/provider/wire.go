package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// wire sends an SDK's requests. It takes refusals before the SDK sees them,
// because an SDK loses the status of an error that is not in its maker's format.
type wire struct {
	target.Connection
	provider llm.Provider
	// extra is merged into each body.
	extra []byte
}

// broken is a failure of the exchange, as opposed to one inside the SDK.
type broken struct{ error }

func (w *wire) Do(request *http.Request) (*http.Response, error) {
	if w.BaseURL != nil {
		// The SDKs drop the query of a base URL, where Azure's api-version is.
		request.URL.RawQuery = w.BaseURL.RawQuery
	}
	sent, err := io.ReadAll(request.Body)
	if err == nil {
		sent, err = merge(sent, w.extra)
	}
	if err = errors.Join(err, request.Body.Close()); err != nil {
		return nil, err
	}
	// net/http sends the headers in a packet of their own unless it can tell that the body is in memory.
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sent)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(sent)), int64(len(sent))
	maps.Copy(request.Header, w.Header)
	response, err := w.HTTP.Do(request)
	if err != nil {
		return nil, broken{err}
	}
	if refusal := target.Refused(response); refusal != nil {
		refusal.Lasting = w.lasting(refusal)
		return nil, broken{refusal}
	}
	if w.Model.Stream && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, broken{err}
	}
	if err := record.CheckDepth(body); err != nil {
		return nil, broken{&target.Fault{Cause: "the response's " + err.Error(), Kind: record.ErrorShape}}
	}
	if refusal := target.ErrorInBody(response.Header, body); refusal != nil {
		refusal.Lasting = w.lasting(refusal)
		return nil, broken{refusal}
	}
	if w.Model.Stream {
		return nil, broken{&target.Unreadable{Body: body}}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (w *wire) lasting(r *target.Refusal) string {
	said := r.Header.Get("X-Amzn-Errortype") + string(r.Body)
	mentions := func(phrase string) bool { return r.Status/100 == 4 && strings.Contains(said, phrase) }
	switch {
	case slices.ContainsFunc(w.provider.QuotaSpent, mentions):
		return target.QuotaSpent
	case slices.ContainsFunc(w.provider.BadKey, mentions):
		return target.BadKey
	case r.Status == http.StatusNotFound || slices.ContainsFunc(w.provider.UnknownModel, mentions):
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

// streamFailure tells why a stream gave no whole answer, if it did not.
func (w *wire) streamFailure(err error, ended bool) error {
	_, inExchange := errors.AsType[broken](err)
	switch {
	case err == nil && ended:
		return nil
	case err == nil:
		return io.ErrUnexpectedEOF
	case inExchange:
		return w.failure(err)
	}
	if event, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return errorInStream(string(event.Event.Data))
	}
	if event, ok := errors.AsType[*anthropic.Error](err); ok {
		return errorInStream(event.RawJSON())
	}
	return err
}

func errorInStream(event string) error {
	if refusal := target.ErrorInBody(nil, []byte(event)); refusal != nil {
		return refusal
	}
	return &target.Unreadable{Body: []byte(event)}
}

// merge adds the keys of one JSON object to another, in their order. Objects under the same key are merged too.
func merge(body, extra []byte) (_ []byte, err error) {
	for key, value := range gjson.ParseBytes(extra).ForEach {
		path, raw := gjson.Escape(key.Str), []byte(value.Raw)
		if present := gjson.GetBytes(body, path); present.IsObject() && value.IsObject() {
			raw, err = merge([]byte(present.Raw), raw)
			if err != nil {
				return nil, err
			}
		}
		body, err = sjson.SetRawBytes(body, ":"+path, raw) // the colon keeps a number a key
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}
