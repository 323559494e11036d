package provider

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

// interceptor keeps a request's headers and opens no connection.
type interceptor struct{ header http.Header }

func (i *interceptor) RoundTrip(request *http.Request) (*http.Response, error) {
	i.header = request.Header
	return nil, http.ErrNotSupported
}

func TestAzureKey(t *testing.T) {
	open := func(host string, sent *interceptor) (target.Client, error) {
		return Open(t.Context(), target.Connection{
			Model:   &llm.Model{Provider: "openai", Name: "d", MaxTokens: 1},
			BaseURL: &url.URL{Scheme: "https", Host: host}, HTTP: &http.Client{Transport: sent},
		})
	}
	t.Setenv("AZURE_OPENAI_API_KEY", "azure-key")
	for host, want := range map[string]struct{ apiKey, authorization string }{
		"r.openai.azure.com":               {apiKey: "azure-key"},
		"R.CognitiveServices.Azure.com":    {apiKey: "azure-key"},
		"r.openai.azure.us":                {apiKey: "azure-key"},
		"vm.westeurope.cloudapp.azure.com": {authorization: "Bearer " + key},
	} {
		var sent interceptor
		client, err := open(host, &sent)
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Complete(t.Context(), &llm.Request{Messages: llm.Chat("", "q")})
		if !errors.Is(err, http.ErrNotSupported) || sent.header.Get("Api-Key") != want.apiKey || sent.header.Get("Authorization") != want.authorization {
			t.Errorf("%s: %v, %v", host, sent.header, err)
		}
	}
	t.Setenv("AZURE_OPENAI_API_KEY", "")
	t.Setenv("OPENAI_API_KEY", "")
	if _, err := open("r.openai.azure.com", nil); err == nil || !strings.Contains(err.Error(), "AZURE_OPENAI_API_KEY") {
		t.Errorf("without a key: %v", err)
	}
}

func TestLastingRefusals(t *testing.T) {
	for _, row := range []struct {
		provider      string
		status        int
		said, lasting string
	}{
		{"openai", 429, "project_spend_limit_exceeded", target.QuotaSpent},
		{"openai", 429, "organization_usage_limit_exceeded", target.QuotaSpent},
		{"openai", 429, "billing_not_active", target.QuotaSpent},
		{"openai", 429, "rate_limit_exceeded", ""},
		{"anthropic", 429, "enforced_spend_limit_reached", target.QuotaSpent},
		{"anthropic", 400, "You have reached your specified workspace API usage limits", target.QuotaSpent},
		{"anthropic", 429, "rate_limit_error", ""},
		{"bedrock", 400, "The provided model identifier is invalid.", target.UnknownModel},
		{"bedrock", 400, "The provided model doesn't support on-demand throughput.", target.UnknownModel},
		{"bedrock", 429, "ThrottlingException", ""},
	} {
		f := newFixture(t, row.provider)
		f.Script(mockmodel.Fault{Status: row.status, Message: row.said})
		_, err := f.ask(t)
		if row.lasting == "" {
			if err != nil || f.Requests() != 2 {
				t.Errorf("%s, %s was not waited out: %v", row.provider, row.said, err)
			}
			continue
		}
		if fault, ok := errors.AsType[*target.Fault](err); !ok || !fault.Fatal || !strings.HasSuffix(fault.Cause, row.lasting) {
			t.Errorf("%s, %s: %#v", row.provider, row.said, err)
		}
	}
}

func TestAllowTruncated(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := newFixture(t, provider)
		f.AllowTruncated = true
		if _, reply := f.exchange(t, mockmodel.Reply{Text: "yes", Truncated: true}); *reply.Output != "yes" || !reply.Truncated() {
			t.Errorf("%+v", reply)
		}
		// All was spent on thinking, or a call's arguments are cut short.
		for _, said := range []mockmodel.Reply{{Text: " "}, {Text: "so", Calls: []mockmodel.Call{{Tool: "find", Arguments: "{}"}}}} {
			said.Truncated = true
			f.Answer = func(mockmodel.Request) mockmodel.Reply { return said }
			if _, err := f.ask(t); err == nil || !strings.Contains(err.Error(), "truncated") || strings.Contains(err.Error(), "allow_truncated") {
				t.Errorf("%+v: %v", said, err)
			}
		}
	})
}
