package target

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// Providers makes the client of a model without calling it. It refuses when
// the environment holds no key.
type Providers func(context.Context, Connection) (Client, error)

// Connection is what a client is made from.
type Connection struct {
	Model *check.Model
	// BaseURL is nil for the maker's own service.
	BaseURL *url.URL
	// HTTP carries every request.
	HTTP *http.Client
	// Secrets must learn any credential that the client finds.
	Secrets *secret.Set
}

// Client speaks one provider's protocol. It is safe for concurrent use.
type Client interface {
	// Complete sends exactly one request. It fails with a *Refusal, an
	// *Unreadable, a *Fault, or the transport's error.
	Complete(context.Context, *Prompt) (*Completion, error)
}

// Unreadable is a successful response that holds no completion.
type Unreadable struct{ Body []byte }

func (*Unreadable) Error() string { return "is not in the provider's format" }

// The reasons for which a Refusal lasts.
const (
	BadKey       = "check the key or credentials"
	QuotaSpent   = "the quota or credit is used up"
	UnknownModel = "check the model's name and the server's address"
)

// Prompt is one user turn and what goes with it.
type Prompt struct {
	System, User, Prefill string
	ResponseFormat, Extra record.Object
	Tools                 []suite.Tool
}

// Completion is a model's reply.
type Completion struct {
	Text string
	// Model is the one that answered, if the server names it.
	Model string
	// Finish is one of the constants below, or empty if the server gave none.
	Finish string
	Calls  []Call
	Usage  *record.Tokens
}

// Call is a model's request for a tool, with its arguments as JSON text.
type Call struct{ Tool, Arguments string }

// Why a model stopped.
const (
	FinishStop     = "stop"
	FinishLength   = record.FinishLength
	FinishToolUse  = "tool_use"
	FinishFiltered = "filtered"
	FinishBroken   = "broken"
	FinishOther    = "other"
)

var baseURLVariables = map[string]string{"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL"}

// model is a provider's model, ready to be called.
type model struct {
	spec   *check.Model
	server *server
	client Client
	// target is nil for a judge.
	target *suite.ProviderTarget
}

// baseURL gives the address that stands in for the maker's service, or "", and what set it.
func baseURL(spec *check.Model) (address, source string) {
	if spec.BaseURL != "" {
		return spec.BaseURL, "base_url"
	}
	source = baseURLVariables[spec.Provider]
	return strings.TrimSpace(os.Getenv(source)), source
}

// OwnEndpoint reports whether a target is a model at another address than its maker's.
func OwnEndpoint(t suite.Target) bool { return t.Provider != nil && AtOwnEndpoint(&t.Provider.Model) }

// AtOwnEndpoint reports whether a model is at another address than its maker's.
func AtOwnEndpoint(spec *check.Model) bool {
	address, _ := baseURL(spec)
	return address != ""
}

func openModel(ctx context.Context, spec *check.Model, o Options) (*model, error) {
	name := spec.Identity()
	base, source := baseURL(spec)
	connection := Connection{Model: spec, Secrets: o.Secrets}
	var err error
	if base != "" {
		if connection.BaseURL, err = resolve(base, o.Secrets); err != nil {
			return nil, fmt.Errorf("%s of %s: %w", source, name, err)
		}
		name += " at " + check.HostOf(base)
	}
	m := &model{spec: spec, server: newServer(name, spec.Limits, o)}
	connection.HTTP = m.server.client
	if m.client, err = o.Providers(ctx, connection); err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Identity(), err)
	}
	return m, nil
}

// complete asks the model. A reply that is cut off, withheld or empty is a
// fault, because checks that look for the absence of something would pass it.
func (m *model) complete(ctx context.Context, prompt *Prompt, config record.Values) (*Reply, error) {
	var completion *Completion
	elapsed, err := m.server.call(ctx, func(ctx context.Context) (err error) {
		completion, err = m.client.Complete(ctx, prompt)
		return err
	})
	if err != nil {
		return nil, err
	}
	reply := &Reply{Config: config, Response: record.Response{
		Input: &prompt.User, Finish: completion.Finish, LatencyMS: milliseconds(elapsed),
		Usage: completion.Usage, CostUSD: cost(m.spec, completion.Usage),
		ToolCalls: make([]record.ToolCall, len(completion.Calls)),
	}}
	if err := cmp.Or(m.unusable(completion), setOutput(reply, prompt.Prefill+completion.Text)); err != nil {
		fault := misshapen(err, opening(m.server.secrets, []byte(completion.Text)))
		fault.Usage, fault.CostUSD = reply.Usage, reply.CostUSD
		return nil, fault
	}
	for i, call := range completion.Calls {
		// The model only asks for a tool; nothing runs it.
		reply.ToolCalls[i] = record.ToolCall{
			Tool: call.Tool, Arguments: &call.Arguments, Status: record.NotReported, ResultAbsence: record.NotReported,
		}
		if call.Tool == "" {
			reply.ToolCalls[i].ToolAbsence = record.NotReported
		}
	}
	reply.Tools = namesOf(reply.ToolCalls)
	if completion.Model != "" {
		config[record.ResolvedModel] = m.server.secrets.Redact(completion.Model)
	}
	return reply, nil
}

func (m *model) unusable(c *Completion) error {
	switch {
	case c.Finish == FinishLength:
		return m.truncated(c)
	case c.Finish == FinishFiltered:
		return fmt.Errorf("%s refused to answer, or a content filter stopped it", m.server.name)
	case c.Finish == FinishBroken:
		return fmt.Errorf("%s broke off its answer", m.server.name)
	case len(c.Calls) == 0 && strings.TrimSpace(c.Text) == "":
		return fmt.Errorf("%s gave an empty reply", m.server.name)
	}
	return nil
}

// truncated lets through only a target's plain text, and only where the suite allows it.
func (m *model) truncated(c *Completion) error {
	advice := "raise max_tokens"
	if m.target != nil && len(c.Calls) == 0 && strings.TrimSpace(c.Text) != "" {
		if m.target.AllowTruncated {
			return nil
		}
		advice += ", or set allow_truncated = true under [target]"
	}
	return fmt.Errorf("the answer of %s was truncated at max_tokens = %d: %s", m.server.name, m.spec.MaxTokens, advice)
}

// prompted is a template that is filled from each case and sent to a model.
type prompted struct {
	spec  *suite.ProviderTarget
	model *model
}

func openPrompt(ctx context.Context, spec *suite.ProviderTarget, o Options) (Target, error) {
	m, err := openModel(ctx, &spec.Model, o)
	if err != nil {
		return nil, err
	}
	m.target = spec
	return &prompted{spec, m}, nil
}

func (t *prompted) Close() error {
	t.model.server.close()
	return nil
}

func (t *prompted) Answer(ctx context.Context, c *check.Case) (*Reply, error) {
	user, userErr := suite.Render(t.spec.Prompt, c.Vars)
	system, systemErr := suite.Render(t.spec.System, c.Vars)
	if err := cmp.Or(userErr, systemErr); err != nil {
		return nil, raised(err.Error(), "")
	}
	return t.model.complete(ctx, &Prompt{
		System: system, User: user, Prefill: t.spec.Prefill,
		ResponseFormat: t.spec.ResponseFormat, Extra: t.spec.Extra, Tools: t.spec.Tools,
	}, Config(suite.Target{Provider: t.spec}))
}
