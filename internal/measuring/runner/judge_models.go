package runner

import (
	"strings"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// namedModel is the model that a judge's reply named.
type namedModel struct {
	Judge       string `json:"judge"`
	Model       string `json:"model"`
	Echoed      bool   `json:"echoed,omitzero"`
	OwnEndpoint bool   `json:"own_endpoint,omitzero"`
}

// namedIn gives nil for a reply that names no model.
func namedIn(reply *target.Reply, judge *llm.Model) *namedModel {
	model, _ := reply.Config[record.ResolvedModel].(string)
	if judge == nil || model == "" {
		return nil
	}
	model = strings.ToValidUTF8(model, "\uFFFD")
	echoed := model == judge.Name || model == judge.Identity()
	return &namedModel{Judge: judge.Identity(), Model: model, Echoed: echoed, OwnEndpoint: judge.AtOwnEndpoint()}
}

// recordJudges notes which models answered, for a sole judge also among its settings.
func recordJudges(run *record.Run, judges record.Judges) {
	run.Provenance.Judges = judges
	if config := &run.JudgeConfig; len(config.Identities) == 1 {
		if names := judges[config.Identities[0]].Names(); len(names) > 0 {
			config.Values[record.ResolvedModel] = words.Some(names)
		}
	}
}
