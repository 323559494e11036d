package llm

import "github.com/digline/digline-go/record"

// Pricing is a price in USD per million tokens.
type Pricing struct {
	Input, Output         float64
	CacheRead, CacheWrite *float64
}

// listPrices, dated 2027-01-02, is in USD per million tokens; a zero cache rate
// is not listed. Names match exactly, because snapshots can differ in price.
var listPrices = map[string]struct {
	input, output, cacheRead, cacheWrite float64
	// tiered says that a long prompt makes the whole call dearer.
	tiered bool
}{
	"anthropic/claude-haiku-4-5":          {1, 5, 0.1, 1.25, false},
	"anthropic/claude-haiku-4-5-20251001": {1, 5, 0.1, 1.25, false},
	"anthropic/claude-sonnet-5":           {2, 10, 0.2, 2.5, false},
	"anthropic/claude-sonnet-5-5":         {2, 10, 0, 2.5, false},
	"anthropic/claude-opus-5":             {5, 25, 0.5, 6.25, false},
	"anthropic/claude-opus-5-5":           {4, 20, 0.2, 5, false},
	"anthropic/claude-fable-5":            {10, 50, 1, 12.5, false},
	"anthropic/claude-fable-5-1":          {10, 50, 0.25, 12.5, false},
	"openai/gpt-5":                        {1.25, 10, 0.125, 0, false},
	"openai/gpt-5-mini":                   {0.25, 2, 0.025, 0, false},
	"openai/gpt-5-nano":                   {0.05, 0.4, 0.005, 0, false},
	"openai/gpt-5.6-terra":                {2, 12, 0.2, 2.5, true},
	"openai/gpt-5.6-luna":                 {0.2, 1.2, 0.02, 0.25, true},
	"openai/gpt-6-luna":                   {0.1, 0.5, 0.01, 0.125, true},
	"openai/gpt-6.1-terra":                {1, 5, 0.05, 1.25, true},
	"openai/gpt-4.1":                      {2, 8, 0.5, 0, false},
	"openai/gpt-4.1-mini":                 {0.4, 1.6, 0.1, 0, false},
	"openai/gpt-4.1-nano":                 {0.1, 0.4, 0.025, 0, false},
	"openai/gpt-4o":                       {2.5, 10, 1.25, 0, false},
	"openai/gpt-4o-mini":                  {0.15, 0.6, 0.075, 0, false},
	"openai/o3":                           {2, 8, 0.5, 0, false},
	"openai/o4-mini":                      {1.1, 4.4, 0.275, 0, false},
}

// Past longPrompt tokens, a tiered model's rates are multiplied.
const (
	longPrompt                        = 272_000
	longInputFactor, longOutputFactor = 2, 1.5
)

// Price is the declared price of a model, else the built-in one for a prompt of that many tokens, else nil.
func (m *Model) Price(promptTokens int64) *Pricing {
	listed, ok := listPrices[m.Identity()]
	if m.Pricing != nil || !ok {
		return m.Pricing
	}
	in, out := 1.0, 1.0
	if listed.tiered && promptTokens > longPrompt {
		in, out = longInputFactor, longOutputFactor
	}
	price := &Pricing{Input: listed.input * in, Output: listed.output * out}
	if listed.cacheRead != 0 {
		price.CacheRead = new(listed.cacheRead * in)
	}
	if listed.cacheWrite != 0 {
		price.CacheWrite = new(listed.cacheWrite * in)
	}
	return price
}

// framingTokens covers the role markers that a server adds to a prompt.
const framingTokens = 32

// MaxCost bounds the cost of one call: no token is shorter than a byte, and
// the reply cannot pass max_tokens.
func (m *Model) MaxCost(request *Request) (usd float64, known bool) {
	promptTokens := int64(request.Bytes() + len(m.ExtraBody) + framingTokens)
	price := m.Price(promptTokens)
	if price == nil {
		return 0, false
	}
	input := max(price.Input, rateOr(price.CacheRead, 0), rateOr(price.CacheWrite, 0))
	return (float64(promptTokens)*input + float64(m.MaxTokens)*price.Output) / 1e6, true
}

// Cost is nil unless every token that was used has a price.
func (m *Model) Cost(used *record.Tokens) *record.Float {
	if used == nil {
		return nil
	}
	price := m.Price(used.Input + used.CacheRead + used.CacheWrite)
	if price == nil || used.CacheRead > 0 && price.CacheRead == nil || used.CacheWrite > 0 && price.CacheWrite == nil {
		return nil
	}
	millionths := float64(used.Input)*price.Input + float64(used.Output)*price.Output +
		float64(used.CacheRead)*rateOr(price.CacheRead, 0) + float64(used.CacheWrite)*rateOr(price.CacheWrite, 0)
	return new(record.Float(millionths / 1e6))
}

func rateOr(rate *float64, otherwise float64) float64 {
	if rate == nil {
		return otherwise
	}
	return *rate
}
