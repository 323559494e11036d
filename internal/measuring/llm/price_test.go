package llm

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/record"
)

func promptOf(bytes int) *Request { return &Request{Messages: Chat("", strings.Repeat("a", bytes))} }

func TestCost(t *testing.T) {
	listed := &Model{Provider: "openai", Name: "gpt-4o", MaxTokens: 100}
	declared := &Model{Provider: "openai", Name: "gpt-4o", Pricing: &Pricing{Input: 1, Output: 2}}
	unknown := &Model{Provider: "openai", Name: "llama3"}
	used := &record.Tokens{Input: 1e6, Output: 1e6, CacheRead: 1e6}
	if got := listed.Cost(used); *got != 13.75 {
		t.Error(*got)
	}
	if got := declared.Cost(&record.Tokens{Input: 1e6, Output: 1e6}); *got != 3 {
		t.Error(*got)
	}
	if declared.Cost(used) != nil || unknown.Cost(used) != nil || listed.Cost(nil) != nil {
		t.Error("a cost was made up")
	}
	if most, known := listed.MaxCost(promptOf(1000)); !known || most < float64(*listed.Cost(&record.Tokens{Input: 1000, Output: 100})) {
		t.Error(most, known)
	}
	tiered := &Model{Provider: "openai", Name: "gpt-6.1-terra"}
	if short, long := *tiered.Cost(&record.Tokens{Input: 250_000}), *tiered.Cost(used); short != 0.25 || long != 9.6 {
		t.Error(short, long)
	}
	if most, _ := tiered.MaxCost(promptOf(300_000)); most < 0.6 {
		t.Error(most)
	}
	if _, known := unknown.MaxCost(promptOf(1)); known {
		t.Error("an unpriced model has a bound")
	}
}
