package llm

import "slices"

// Provider is all that differs between providers, except the code that builds
// a request and reads its reply: that is a file of the same name in package provider.
type Provider struct {
	Name string
	// JudgeClass enters the id of a check that the provider judges. The model never does.
	JudgeClass string
	// KeyVariables hold its credentials, and BaseURLVariable another address for it.
	KeyVariables    []string
	BaseURLVariable string
	// HeadersVariable holds more headers, one "Name: value" a line.
	HeadersVariable string
	// Settings lists those keys of a suite that it takes and some other provider does not.
	Settings []string
	// BadKey, QuotaSpent and UnknownModel are phrases in its errors after which no later call can succeed.
	BadKey, QuotaSpent, UnknownModel []string
}

// ExampleModel stands for any model in help and messages.
const ExampleModel = "openai/gpt-6-luna"

// Providers is sorted by name.
var Providers = []Provider{{
	Name:            "anthropic",
	JudgeClass:      "<AnthropicJudge>",
	KeyVariables:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
	BaseURLVariable: "ANTHROPIC_BASE_URL",
	HeadersVariable: "ANTHROPIC_CUSTOM_HEADERS",
	Settings:        []string{"prefill", "stream"},
	BadKey:          []string{"authentication_error"},
	QuotaSpent: []string{
		"billing_error", "credit balance is too low", "API usage limits", "enforced_spend_limit_reached",
	},
}, {
	Name:       "bedrock",
	JudgeClass: "<BedrockJudge>",
	KeyVariables: []string{
		"AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
	},
	Settings:     []string{"temperature", "region", "additional_request_fields"},
	BadKey:       []string{"UnrecognizedClientException", "InvalidClientTokenId", "ExpiredTokenException"},
	QuotaSpent:   []string{"ServiceQuotaExceededException", "tokens per day"},
	UnknownModel: []string{"model identifier is invalid", "on-demand throughput"},
}, {
	Name:            "gemini",
	JudgeClass:      "<GeminiJudge>",
	KeyVariables:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
	BaseURLVariable: "GOOGLE_GEMINI_BASE_URL",
	Settings:        []string{"temperature", "response_format"},
	BadKey:          []string{"API_KEY_INVALID"},
	QuotaSpent:      []string{"PerDay"},
}, {
	Name:            "openai",
	JudgeClass:      "<OpenAIJudge>",
	KeyVariables:    []string{"OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"},
	BaseURLVariable: "OPENAI_BASE_URL",
	HeadersVariable: "OPENAI_CUSTOM_HEADERS",
	Settings:        []string{"temperature", "token_param", "response_format", "api", "stream"},
	BadKey:          []string{"invalid_api_key"},
	QuotaSpent: []string{
		"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded",
		"billing_not_active",
	},
	UnknownModel: []string{"model_not_found"},
}}

// ProviderNamed gives the zero value for a name that is not known.
func ProviderNamed(name string) Provider {
	if i := slices.IndexFunc(Providers, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return Providers[i]
	}
	return Provider{}
}

// Takes reports whether a key is among the provider's Settings.
func (p Provider) Takes(key string) bool { return slices.Contains(p.Settings, key) }

// KeyVariables lists the variables that hold any provider's credentials.
func KeyVariables() (names []string) {
	for _, provider := range Providers {
		names = append(names, provider.KeyVariables...)
	}
	return names
}
