package suite

import (
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

func (l *loader) readProviderTarget(t *form.Table) *ProviderTarget {
	t.Require("prompt_file", "max_tokens")
	t.Refuse("model", `write it with its provider, as provider = "openai/gpt-6-luna"`)
	t.Refuse("client", "to reach another server, set base_url")
	target := &ProviderTarget{
		Model:      *check.ParseModel(t, "provider"),
		PromptFile: l.path(t, "prompt_file"), SystemFile: l.path(t, "system_file"),
		System: t.String("system", ""), Tools: readTools(t),
	}
	// One token leaves no room to stop, so every such answer is cut off.
	target.AllowTruncated = t.Bool("allow_truncated", target.Model.MaxTokens == 1)
	if target.PromptFile != "" {
		target.Prompt = l.readArtifact(t, "prompt_file", target.PromptFile)
	}
	if target.SystemFile != "" {
		if t.Has("system") {
			t.Problem("system", "set system or system_file, not both")
		}
		target.System = l.readArtifact(t, "system_file", target.SystemFile)
	}
	only := func(provider, key string) bool {
		if t.Has(key) && target.Model.Provider != provider && target.Model.Provider != "" {
			t.Problem(key, "%s is for %s, not %s", key, provider, target.Model.Provider)
		}
		return target.Model.Provider == provider && t.Has(key)
	}
	if only("anthropic", "prefill") {
		target.Prefill = t.String("prefill", "")
	}
	if only("openai", "response_format") {
		target.ResponseFormat = t.Object("response_format")
	}
	if only("openai", "extra_body") {
		target.Extra = t.Object("extra_body")
	}
	if only("bedrock", "additional_request_fields") {
		target.Extra = t.Object("additional_request_fields")
	}
	return target
}

func readTools(target *form.Table) []Tool {
	var tools []Tool
	seen := map[string]bool{}
	for _, t := range target.Tables("tools") {
		t.Require("name")
		tool := Tool{Name: t.Text("name", ""), Description: t.String("description", ""), Parameters: t.Object("parameters")}
		if tool.Parameters == nil {
			tool.Parameters = record.Object{"type": "object", "properties": record.Object{}}
		}
		if tool.Name != "" && seen[tool.Name] {
			t.Problem("name", "two tools are named %q", tool.Name)
		}
		t.Done()
		tools, seen[tool.Name] = append(tools, tool), true
	}
	return tools
}
