// Package provider speaks to each of llm.Providers through its SDK.
// Each call is exactly one request: package target paces, retries and words faults.
package provider

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// clients holds what opens each provider. The provider's own file adds it.
var clients = map[string]func(context.Context, *wire) (target.Client, error){}

// Open is the target.Providers of the product.
func Open(ctx context.Context, c target.Connection) (target.Client, error) {
	return clients[c.Model.Provider](ctx, &wire{Connection: c, provider: llm.ProviderNamed(c.Model.Provider)})
}

// variable forgives the line break that a pasted key often ends with.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func missingKey(name string) error { return fmt.Errorf("no API key: type export %s=KEY", name) }

// counted is nil for counts that are missing or impossible, so that the cost
// is unknown rather than zero.
func counted(t record.Tokens) *record.Tokens {
	impossible := min(t.Input, t.Output, t.CacheRead, t.CacheWrite) < 0
	if impossible || max(t.Input, t.Output, t.CacheRead, t.CacheWrite) == 0 {
		return nil
	}
	return &t
}
