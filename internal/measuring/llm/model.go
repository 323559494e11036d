package llm

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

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
	// ExtraBody is a JSON object whose keys join each request, or nil.
	ExtraBody jsontext.Value
	// Pricing is nil unless the user declared it.
	Pricing *Pricing
	Limits  Limits
}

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

// Settings is what a run records of a model, as a target or as a judge.
func (m *Model) Settings() record.Values {
	config := record.Values{"provider": m.Provider, "model": m.Name, "max_tokens": int64(m.MaxTokens)}
	if m.Temperature != nil {
		config["temperature"] = *m.Temperature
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
