package target

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/digline/digline-go/internal/measuring/llm"
)

// Transport gives plain HTTP requests the pacing and retries of a run's calls. One serves one quota.
//
// A response is returned as soon as its headers have come, so streams pass through.
// When retries are over, the server's own refusal is returned, with the start of its body.
type Transport struct{ server *server }

// NewTransport makes a Transport. Messages call the server by the name. Limits.Timeout is not applied.
func NewTransport(name string, limits llm.Limits, o Options) *Transport {
	limits.Timeout = 0
	return &Transport{newServer(name, limits, o.complete())}
}

// RoundTrip fails with a *Fault when the server cannot be reached.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body bytes.Buffer
	if request.Body != nil {
		defer request.Body.Close()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return nil, err
		}
	}
	var response *http.Response
	_, err := t.server.call(request.Context(), func(ctx context.Context) (err error) {
		// The body is read after the attempt's own context has ended.
		attempt := request.Clone(context.WithValue(request.Context(), ticketKey{}, ctx.Value(ticketKey{})))
		attempt.Body, attempt.ContentLength = io.NopCloser(bytes.NewReader(body.Bytes())), int64(body.Len())
		response, err = t.server.send(attempt) //nolint:bodyclose // the caller does
		if err != nil {
			return err
		}
		refusal := Refused(response)
		if refusal == nil {
			return nil
		}
		response.Header.Del("Content-Length")
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(refusal.Body)), int64(len(refusal.Body))
		return refusal
	})
	if response != nil && request.Context().Err() == nil {
		return response, nil
	}
	if response != nil {
		_ = response.Body.Close()
	}
	return nil, cmp.Or(err, request.Context().Err())
}

// Close ends the idle connections.
func (t *Transport) Close() { t.server.close() }
