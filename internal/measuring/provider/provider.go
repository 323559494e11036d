// Package provider speaks to each of llm.Providers through its SDK.
// Each call is exactly one request: package target paces, retries and words faults.
package provider

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// clients holds what opens each provider. The provider's own file adds it.
var clients = map[string]func(context.Context, *wire) (target.Client, error){}

// Open is the target.Providers of the product.
func Open(ctx context.Context, c target.Connection) (target.Client, error) {
	w := &wire{Connection: c, provider: llm.ProviderNamed(c.Model.Provider), extra: c.Model.ExtraBody}
	return clients[c.Model.Provider](ctx, w)
}

// variable forgives the line break that a pasted key often ends with.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// key reads the variable that the suite names, or else the first of the usual ones that is set.
func (w *wire) key(required bool, usual ...string) (string, error) {
	if w.Model.KeyVariable != "" {
		required, usual = true, []string{w.Model.KeyVariable}
	}
	for _, name := range usual {
		if key := variable(name); key != "" {
			return key, nil
		}
	}
	if required && w.Dummy != nil {
		return w.Dummy(usual[0]), nil
	}
	if required {
		return "", fmt.Errorf("no API key: type export %s=KEY", usual[0])
	}
	return "", nil
}

// isAt reports whether requests go to the provider's own host.
func (w *wire) isAt(host string) bool { return w.BaseURL == nil || w.BaseURL.Host == host }

// partsOf gives a message's text as one part, unless files stand in it. Providers refuse a blank part.
func partsOf(message llm.Message) []llm.Part {
	if len(message.Parts) == 0 { // it holds only tool calls, or their results
		return nil
	}
	if message.Role != llm.User || !message.HasFile() {
		return []llm.Part{{Text: message.Text()}}
	}
	return slices.DeleteFunc(slices.Clone(message.Parts), func(part llm.Part) bool {
		return part.File == nil && strings.TrimSpace(part.Text) == ""
	})
}

func base64Of(file *llm.File) string { return base64.StdEncoding.EncodeToString(file.Data) }

// decode reads a reply into an SDK's type. The SDKs take a value of the wrong type for empty
// or for text, so the fields that make up the answer are then checked with isText and isList.
func decode(body []byte, into interface{ UnmarshalJSON([]byte) error }) bool {
	return gjson.ValidBytes(body) && into.UnmarshalJSON(body) == nil
}

func isText(raw string) bool { return strings.HasPrefix(raw, `"`) }
func isList(raw string) bool { return strings.HasPrefix(raw, "[") }

func ifSent(count int64, sent bool) *int64 {
	if !sent {
		return nil
	}
	return &count
}

// counted is nil for counts that are missing or impossible, so that the cost
// is unknown rather than zero.
func counted(t record.Tokens) *record.Tokens {
	impossible := min(t.Input, t.Output, t.CacheRead, t.CacheWrite) < 0
	if impossible || max(t.Input, t.Output, t.CacheRead, t.CacheWrite) == 0 {
		return nil
	}
	return &t
}
