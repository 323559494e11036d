package check

import (
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/plumbing/form"
)

const (
	defaultRetries        = 2
	defaultModelTimeout   = 2 * time.Minute
	defaultProgramTimeout = time.Minute
	longestTimeout        = 24 * time.Hour
)

var providers = []string{"anthropic", "bedrock", "openai"}

// ParseModel reads "provider/model" at coordinateKey, and the keys that targets
// and judges share. Problems go to t, whose other keys are left to the caller.
func ParseModel(t *form.Table, coordinateKey string) *Model {
	m := parseCoordinate(t, coordinateKey)
	m.MaxTokens = t.Int("max_tokens", 0, 1)
	if temperature, ok := t.Float("temperature"); ok {
		if m.Temperature = &temperature; temperature < 0 || temperature > 2 {
			t.Problem("temperature", "temperature must be from 0 to 2")
		}
	}
	m.BaseURL, m.Region = t.Text("base_url", ""), t.Text("region", "")
	m.TokenParam = t.Choice("token_param", m.TokenParam, "auto", "max_tokens", "max_completion_tokens")
	m.Pricing = parsePricing(t.Table("pricing"))
	m.Limits = ParseLimits(t, defaultModelTimeout)
	t.Refuse("api_key", "a key in the suite would be committed; set it in the environment")
	if m.Provider == "" {
		return m
	}
	if m.Provider != "bedrock" {
		t.Refuse("region", "only bedrock has regions")
	}
	if m.Provider != "openai" {
		t.Refuse("token_param", "only openai has two names for the token limit")
	}
	if m.Provider == "anthropic" {
		t.Refuse("temperature", "anthropic's models take no sampling parameters")
	}
	return m
}

// parseCoordinate gives a model with default settings, and no provider if the coordinate is refused.
func parseCoordinate(t *form.Table, key string) *Model {
	m := &Model{TokenParam: "auto", Limits: Limits{Timeout: defaultModelTimeout, Retries: defaultRetries}}
	t.Require(key)
	coordinate := t.Text(key, "")
	switch provider, name, _ := strings.Cut(coordinate, "/"); {
	case coordinate == "":
	case name == "":
		t.Problem(key, `%s must be "provider/model", such as "openai/gpt-6-luna"`, key)
	case !slices.Contains(providers, provider):
		t.Problem(key, `unknown provider %q%s: use %s; a compatible server is "openai/MODEL" with base_url`,
			provider, form.Suggest(provider, providers), strings.Join(providers, ", "))
	default:
		m.Provider, m.Name = provider, name
	}
	return m
}

func parsePricing(t *form.Table) *Pricing {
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
	return Limits{Timeout: parseTimeout(t, timeout), Retries: t.Int("retries", defaultRetries, 0), RequestsPerMinute: rate}
}

func parseTimeout(t *form.Table, fallback time.Duration) time.Duration {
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

// ParseProgram reads command, protocol and timeout. Problems go to t, whose other keys are left to the caller.
func ParseProgram(t *form.Table) *Program {
	program := &Program{Timeout: parseTimeout(t, defaultProgramTimeout), Workers: t.Choice("protocol", "", "jsonl") == "jsonl"}
	t.Require("command")
	if _, isText := t.Values()["command"].(string); isText {
		t.Problem("command", `command runs without a shell, so it is a list of words, such as ["python3", "app.py"]`)
		return program
	}
	program.Command = t.Strings("command")
	if program.Command != nil && (len(program.Command) == 0 || program.Command[0] == "") {
		t.Problem("command", "command must begin with the program to run")
	}
	return program
}
