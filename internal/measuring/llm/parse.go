package llm

import (
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/digline/digline-go/internal/plumbing/form"
)

const (
	defaultRetries = 2
	defaultTimeout = 2 * time.Minute
	longestTimeout = 24 * time.Hour
)

// ParseModel reads "provider/model" at nameKey, and the keys that targets
// and judges share. Problems go to t, whose other keys are left to the caller.
func ParseModel(t *form.Table, nameKey string) *Model {
	m := ParseName(t, nameKey)
	m.MaxTokens = t.Int("max_tokens", 0, 1)
	m.BaseURL = t.Text("base_url", "")
	m.Pricing = ParsePricing(t.Table("pricing"))
	m.Limits = ParseLimits(t, defaultTimeout)
	t.Refuse("api_key", "a key in the suite would be committed; set it in the environment, and name it in api_key_env")
	if m.Accepts(t, "temperature") {
		temperature, _ := t.Float("temperature")
		if temperature < 0 || temperature > 2 {
			t.Problem("temperature", "temperature must be from 0 to 2")
		}
		m.Temperature = &temperature
	}
	if m.Accepts(t, "region") {
		m.Region = t.Text("region", "")
	}
	if m.Accepts(t, "token_param") {
		m.TokenParam = t.Choice("token_param", m.TokenParam, "auto", "max_tokens", "max_completion_tokens")
	}
	if m.Accepts(t, "api") {
		m.API = t.Choice("api", "", ChatAPI, ResponsesAPI)
	}
	m.Stream = m.Accepts(t, "stream") && t.Bool("stream", false)
	m.KeyVariable = parseKeyVariable(t)
	m.Headers = ParseHeaders(t.Table("headers"))
	m.ExtraBody = m.parseExtraBody(t)
	return m
}

// parseKeyVariable never quotes the value, which may be the key itself.
func parseKeyVariable(t *form.Table) string {
	name := t.Text("api_key_env", "")
	notInName := func(r rune) bool { return r != '_' && !unicode.IsUpper(r) && !unicode.IsDigit(r) }
	if strings.ContainsFunc(name, notInName) {
		t.Problem("api_key_env", `api_key_env is the name of a variable, in capitals, such as "GROQ_API_KEY"`)
	}
	return name
}

func (m *Model) parseExtraBody(t *form.Table) jsontext.Value {
	extra := t.JSON("extra_body")
	for _, key := range []string{"model", "stream"} {
		if value := gjson.GetBytes(extra, key); value.Exists() && value.Type != gjson.False {
			t.Problem("extra_body", "extra_body must not hold %s, which is a setting of its own", key)
		}
	}
	if !m.Accepts(t, "additional_request_fields") {
		return extra
	}
	if fields := t.JSON("additional_request_fields"); fields != nil {
		extra, _ = sjson.SetRawBytes(extra, "additionalModelRequestFields", fields) // both are valid
	}
	return extra
}

// Accepts reports whether t has a key that the model's provider takes. One that only others take is a problem.
func (m *Model) Accepts(t *form.Table, key string) bool {
	if !t.Has(key) || m.Provider == "" {
		return false
	}
	if ProviderNamed(m.Provider).Takes(key) {
		return true
	}
	others := providerNames(func(p Provider) bool { return p.Takes(key) })
	t.Problem(key, "%s is for %s, not %s", key, strings.Join(others, " or "), m.Provider)
	return false
}

func providerNames(keep func(Provider) bool) (names []string) {
	for _, provider := range Providers {
		if keep(provider) {
			names = append(names, provider.Name)
		}
	}
	return names
}

// ParseName reads "provider/model", and gives it default settings. The provider is empty if the name is refused.
func ParseName(t *form.Table, key string) *Model {
	m := &Model{TokenParam: "auto", Limits: Limits{Timeout: defaultTimeout, Retries: defaultRetries}}
	t.Require(key)
	whole := t.Text(key, "")
	provider, name, _ := strings.Cut(whole, "/")
	switch {
	case whole == "":
	case name == "":
		t.Problem(key, `%s must be "provider/model", such as %q`, key, ExampleModel)
	case ProviderNamed(provider).Name == "":
		known := providerNames(func(Provider) bool { return true })
		t.Problem(key, `unknown provider %q%s: use %s; a compatible server is "openai/MODEL" with base_url`,
			provider, form.Suggest(provider, known), strings.Join(known, ", "))
	default:
		m.Provider, m.Name = provider, name
	}
	if _, err := catalog(); err != nil {
		t.Problem(key, "%v", err)
	}
	return m
}

// ParsePricing reads a table of prices, which may be nil.
func ParsePricing(t *form.Table) *Pricing {
	if t == nil {
		return nil
	}
	defer t.Done()
	rate := func(key string) *float64 {
		number, ok := t.Float(key)
		if !ok {
			return nil
		}
		if number < 0 {
			t.Problem(key, "%s must not be below 0", key)
		}
		return &number
	}
	t.Require("input_per_mtok", "output_per_mtok")
	input, output := rate("input_per_mtok"), rate("output_per_mtok")
	pricing := &Pricing{CacheRead: rate("cache_read_per_mtok"), CacheWrite: rate("cache_write_per_mtok")}
	if input == nil || output == nil {
		return nil
	}
	pricing.Input, pricing.Output = *input, *output
	return pricing
}

// ParseLimits reads timeout (in seconds), retries and requests_per_minute.
func ParseLimits(t *form.Table, timeout time.Duration) Limits {
	rate, _ := t.Positive("requests_per_minute")
	retries := t.Int("retries", defaultRetries, 0)
	return Limits{Timeout: ParseTimeout(t, timeout), Retries: retries, RequestsPerMinute: rate}
}

// ParseTimeout reads timeout, in seconds.
func ParseTimeout(t *form.Table, fallback time.Duration) time.Duration {
	seconds, ok := t.Positive("timeout")
	if !ok {
		return fallback
	}
	if seconds > longestTimeout.Seconds() {
		t.Problem("timeout", "timeout is in seconds, and must be at most %.0f", longestTimeout.Seconds())
		return fallback
	}
	// Never zero, which callers could take for no limit.
	return max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
}
