package llm

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/digline/digline-go/record"
)

// Model is a provider's model and how it is called, as a target or as a judge.
type Model struct {
	// Provider is the name of one of Providers.
	Provider, Name string
	MaxTokens      int
	// Temperature is nil unless the user set it.
	Temperature *float64
	// BaseURL may hold ${NAME}.
	BaseURL string
	Region  string
	// TokenParam is "auto", "max_tokens" or "max_completion_tokens".
	TokenParam string
	// API is ChatAPI or ResponsesAPI, or empty to have it chosen.
	API    string
	Stream bool
	// KeyVariable, if set, is the only variable that the key is read from.
	KeyVariable string
	// The values of Headers may hold ${NAME}.
	Headers map[string]string
	// ExtraBody is a JSON object whose keys join each request, or nil.
	ExtraBody jsontext.Value
	// Pricing is nil unless the user declared it.
	Pricing *Pricing
	Limits  Limits
}

// OpenAI's APIs.
const (
	ChatAPI      = "chat"
	ResponsesAPI = "responses"
)

// Limits bounds the calls to a server.
type Limits struct {
	// Timeout is for one attempt.
	Timeout time.Duration
	Retries int
	// RequestsPerMinute is zero when there is no limit.
	RequestsPerMinute float64
}

// Identity is "provider/model".
func (m *Model) Identity() string { return m.Provider + "/" + m.Name }

// Key is the same for two models exactly when all their settings are.
func (m *Model) Key() string {
	text, _ := json.Marshal(m) // every field has a JSON form
	return string(text)
}

// Address gives the base URL that stands in for the provider's own, or "", and the key or variable that set it.
func (m *Model) Address() (address, source string) {
	if m.BaseURL != "" {
		return m.BaseURL, "base_url"
	}
	source = ProviderNamed(m.Provider).BaseURLVariable
	return strings.TrimSpace(os.Getenv(source)), source
}

// AtOwnEndpoint reports whether the model is at another address than its provider's.
func (m *Model) AtOwnEndpoint() bool {
	address, _ := m.Address()
	return address != ""
}

// Hosted reports whether the model runs at a service, and not on a machine nearby.
func (m *Model) Hosted() bool {
	address, _ := m.Address()
	parsed, err := url.Parse(os.ExpandEnv(address))
	if address == "" || err != nil {
		return address == ""
	}
	host := parsed.Hostname()
	return parsed.Scheme == "https" && strings.Contains(host, ".") && net.ParseIP(host) == nil
}

// JSONFormat asks for a reply in JSON, held to the schema if there is one. It is nil where the model cannot.
func (m *Model) JSONFormat(schema jsontext.Value) jsontext.Value {
	const withSchema = `{"type":"json_schema","json_schema":{"name":"verdict","strict":%t,"schema":%s}}`
	// Where the provider has the setting, its servers are tried whatever the catalog says.
	hasSetting := ProviderNamed(m.Provider).Takes("response_format")
	switch {
	case schema != nil && (hasSetting || m.Facts().Schema):
		// OpenAI holds a reply to a schema only in its strict mode, which allows no optional key.
		strict := m.Provider == "openai" && !m.AtOwnEndpoint()
		if strict {
			schema, _ = sjson.SetRawBytes(schema, "required", []byte(gjson.GetBytes(schema, "properties.@keys").Raw))
		}
		return fmt.Appendf(nil, withSchema, strict, schema)
	case hasSetting:
		return jsontext.Value(`{"type":"json_object"}`)
	}
	return nil
}

// Settings is what a run records of a model, as a target or as a judge.
func (m *Model) Settings() record.Values {
	config := record.Values{"provider": m.Provider, "model": m.Name, "max_tokens": int64(m.MaxTokens)}
	if m.Temperature != nil {
		config["temperature"] = *m.Temperature
	}
	if m.API == ResponsesAPI {
		config["api"] = m.API
	}
	if m.Region != "" {
		config["region"] = m.Region
	}
	if host := HostOf(m.BaseURL); host != "" && !strings.Contains(host, "${") {
		config["base_url"] = host
	}
	return config
}

// HostOf gives the host[:port] of an address that may still hold ${NAME}. The rest may hold a secret.
func HostOf(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	return address[strings.LastIndex(address, "@")+1:]
}
