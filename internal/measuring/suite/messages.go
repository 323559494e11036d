package suite

import (
	"cmp"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/plumbing/form"
)

func (l *loader) readPrompts(t *form.Table, target *ProviderTarget) {
	target.PromptFile, target.SystemFile = l.path(t, "prompt_file"), l.path(t, "system_file")
	target.System = t.String("system", "")
	if target.PromptFile != "" {
		target.Prompt = l.readArtifact(t, "prompt_file", target.PromptFile)
	}
	if target.SystemFile != "" {
		if t.Has("system") {
			t.Problem("system", "set system or system_file, not both")
		}
		target.System = l.readArtifact(t, "system_file", target.SystemFile)
	}
}

// Messages fills the templates from a case.
func (p *ProviderTarget) Messages(c *check.Case) ([]llm.Message, error) {
	user, userErr := Render(p.Prompt, c.Vars)
	system, systemErr := Render(p.System, c.Vars)
	return llm.Chat(system, user), cmp.Or(userErr, systemErr)
}
