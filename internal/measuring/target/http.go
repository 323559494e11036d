package target

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
)

// endpoint is an application behind an HTTP address.
type endpoint struct {
	spec    *suite.HTTPTarget
	server  *server
	address *url.URL
	header  http.Header
}

func openEndpoint(spec *suite.HTTPTarget, o Options) (Target, error) {
	address, err := resolve(spec.URL, o.Secrets)
	if err != nil {
		return nil, fmt.Errorf("the target's url: %w", err)
	}
	header := http.Header{"User-Agent": {"digline"}}
	if spec.Body != nil {
		header.Set("Content-Type", "application/json")
	}
	if err := addHeaders(header, spec.Headers, o.Secrets); err != nil {
		return nil, fmt.Errorf("the target's %w", err)
	}
	return &endpoint{spec, newServer(llm.HostOf(spec.URL), spec.Limits, o), address, header}, nil
}

func (e *endpoint) Close() error {
	e.server.close()
	return nil
}

func (e *endpoint) Answer(ctx context.Context, c *check.Case) (*Reply, error) {
	sent, err := e.requestFor(c.WithDataURLs())
	if err != nil {
		return nil, raised(err.Error(), "")
	}
	var reply *Reply
	_, err = e.server.call(ctx, func(ctx context.Context) (err error) {
		reply, err = e.attempt(ctx, sent)
		return err
	})
	if err != nil {
		return nil, err
	}
	reply.Input = new(e.inputOf(c, sent))
	return reply, nil
}

func (e *endpoint) attempt(ctx context.Context, sent *request) (*Reply, error) {
	built, err := sent.build(ctx)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	response, err := e.server.client.Do(built)
	if err != nil {
		return nil, err
	}
	if refusal := Refused(response); refusal != nil {
		return nil, refusal
	}
	defer response.Body.Close()
	reply := &Reply{}
	if format := cmp.Or(e.spec.Stream, streamFormat(response)); format != "" {
		events, err := e.readStream(response, format)
		if err != nil {
			return nil, err
		}
		reply.LatencyMS = milliseconds(time.Since(start))
		if !events.firstToken.IsZero() {
			reply.FirstTokenMS = milliseconds(events.firstToken.Sub(start))
		}
		if err := e.readParts(events.find, reply); err != nil {
			return nil, misshapen(err, "")
		}
		return reply, nil
	}
	said, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	reply.LatencyMS = milliseconds(time.Since(start))
	if err := e.read(said, reply); err != nil {
		if refusal := ErrorInBody(response.Header, said); refusal != nil {
			return nil, refusal
		}
		return nil, misshapen(err, opening(e.server.secrets, said))
	}
	return reply, nil
}

func (e *endpoint) read(said []byte, reply *Reply) error {
	document, err := parse(said)
	if err != nil {
		return fmt.Errorf("the response of %s %w", e.server.name, err)
	}
	return e.readParts(func(path string) (any, bool) { return lookup(document, path) }, reply)
}

// responsePart is something that a response holds at a path, which one key of the suite gives.
type responsePart struct {
	key, path string
	set       func(*Reply, any) error
}

// parts lists the answer first.
func (e *endpoint) parts() []responsePart {
	return []responsePart{
		{"output_path", e.spec.OutputPath, setOutput},
		{"cost_path", e.spec.CostPath, setCost},
		{"latency_from_response", e.spec.LatencyPath, setLatency},
		{"usage_path", e.spec.UsagePath, setUsage},
		{"config_path", e.spec.ConfigPath, setConfig},
		{"tools_path", e.spec.ToolsPath, setTools},
		{"tool_calls_path", e.spec.ToolCallsPath, setToolCalls},
		{"context_path", e.spec.ContextPath, setContext},
	}
}

func (e *endpoint) readParts(find func(path string) (any, bool), reply *Reply) error {
	for i, part := range e.parts() {
		if part.path == "" && i > 0 {
			continue
		}
		value, found := find(part.path)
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

// lookup follows a dotted path, whose steps are keys or array indexes. A dot alone has no step.
func lookup(value any, path string) (_ any, found bool) {
	if path == "." {
		return value, true
	}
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
