package target

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// endpoint is an application behind a JSON POST.
type endpoint struct {
	spec    *suite.HTTPTarget
	server  *server
	address string
	header  http.Header
}

func openEndpoint(spec *suite.HTTPTarget, o Options) (Target, error) {
	address, err := resolve(spec.URL, o.Secrets)
	if err != nil {
		return nil, fmt.Errorf("the target's url: %w", err)
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"digline"}}
	if err := addHeaders(header, spec.Headers, o.Secrets); err != nil {
		return nil, fmt.Errorf("the target's %w", err)
	}
	return &endpoint{spec, newServer(llm.HostOf(spec.URL), spec.Limits, o), address.String(), header}, nil
}

func (e *endpoint) Close() error {
	e.server.close()
	return nil
}

func (e *endpoint) Answer(ctx context.Context, c *check.Case) (*Reply, error) {
	filled, err := fill(e.spec.Body, c)
	if err != nil {
		return nil, raised(err.Error(), "")
	}
	body := record.Style{Spaced: true, ASCII: true}.Append(nil, filled)
	var said []byte
	elapsed, err := e.server.call(ctx, func(ctx context.Context) (err error) {
		said, err = e.post(ctx, body)
		return err
	})
	if err != nil {
		return nil, err
	}
	reply := &Reply{Response: record.Response{Input: new(string(body)), LatencyMS: milliseconds(elapsed)}}
	if err := e.read(said, reply); err != nil {
		return nil, misshapen(err, opening(e.server.secrets, said))
	}
	return reply, nil
}

func (e *endpoint) post(ctx context.Context, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = e.header
	if host := e.header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := e.server.client.Do(request)
	if err != nil {
		return nil, err
	}
	if refusal := Refused(response); refusal != nil {
		return nil, refusal
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// fill copies a body, putting the case's values in the place of references.
func fill(value any, c *check.Case) (_ any, err error) {
	switch v := value.(type) {
	case suite.Reference:
		return v.Value(c)
	case record.Object:
		filled := make(record.Object, len(v))
		for key, item := range v {
			filled[key], err = fill(item, c)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	case []any:
		filled := make([]any, len(v))
		for i, item := range v {
			filled[i], err = fill(item, c)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return value, nil
}

func (e *endpoint) read(said []byte, reply *Reply) error {
	document, err := parse(said)
	if err != nil {
		return fmt.Errorf("the response of %s %w", e.server.name, err)
	}
	for _, part := range [...]struct {
		key, path string
		set       func(*Reply, any) error
	}{
		{"output_path", e.spec.OutputPath, setOutput},
		{"cost_path", e.spec.CostPath, setCost},
		{"latency_from_response", e.spec.LatencyPath, setLatency},
		{"usage_path", e.spec.UsagePath, setUsage},
		{"config_path", e.spec.ConfigPath, setConfig},
		{"tools_path", e.spec.ToolsPath, setTools},
		{"tool_calls_path", e.spec.ToolCallsPath, setToolCalls},
	} {
		if part.path == "" {
			continue
		}
		value, found := lookup(document, part.path)
		if !found {
			return fmt.Errorf("the response of %s has nothing at %s %q", e.server.name, part.key, part.path)
		}
		if err := part.set(reply, value); err != nil {
			return fmt.Errorf("%s %q: %w", part.key, part.path, err)
		}
	}
	if err := expectConfig(e.spec.ExpectConfig, reply.Config); err != nil {
		return err
	}
	redactConfig(e.server.secrets, reply.Config)
	return nil
}

// lookup follows a dotted path, whose steps are keys or array indexes.
func lookup(value any, path string) (_ any, found bool) {
	for step := range strings.SplitSeq(path, ".") {
		value, found = memberAt(value, step)
		if !found {
			break
		}
	}
	return value, found
}

func memberAt(value any, step string) (_ any, found bool) {
	holder, ok := value.(rawJSON)
	if !ok {
		return nil, false
	}
	index := 0
	for name, member := range holder.members() {
		if holder.isArray() {
			name = strconv.Itoa(index)
		}
		index++
		if name == step {
			return member, true
		}
	}
	return nil, false
}
