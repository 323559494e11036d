package record

import (
	"maps"
	"slices"
)

// ResolvedModel is the setting that holds what a server called the model that answered.
const ResolvedModel = "resolved_model"

// JudgeReplies is which models answered for one judge. A gateway may use several.
type JudgeReplies struct {
	// Echoed says that a reply only repeated the requested name, which identifies nothing.
	Echoed bool `json:"echoed,omitzero"`
	// Models counts the replies by the model that they named.
	Models map[string]int `json:"models"`
	// OwnEndpoint says that the judge was not reached at its maker's service.
	OwnEndpoint bool    `json:"own_endpoint,omitzero"`
	Unknown     Unknown `json:",embed"`
}

// Names lists the models in order.
func (j JudgeReplies) Names() []string { return slices.Sorted(maps.Keys(j.Models)) }

// Judges holds the replies of each judge, by "provider/model".
type Judges map[string]JudgeReplies

// Add takes in more replies of one judge.
func (j Judges) Add(judge string, more JudgeReplies) {
	sum := j[judge]
	if sum.Models == nil {
		sum.Models = map[string]int{}
	}
	for model, replies := range more.Models {
		sum.Models[model] += replies
	}
	sum.Echoed, sum.OwnEndpoint = sum.Echoed || more.Echoed, sum.OwnEndpoint || more.OwnEndpoint
	j[judge] = sum
}

// RepliesOf tells which models answered for one of the run's judges. It names
// none when that was not recorded.
func (r *Run) RepliesOf(judge string) JudgeReplies {
	if len(r.provenance().Judges) > 0 {
		return r.Provenance.Judges[judge]
	}
	// The Python digline names the model of a sole judge, and counts no replies.
	config := &r.JudgeConfig
	model, _ := config.Values[ResolvedModel].(string)
	if model == "" || !slices.Equal(config.Identities, []string{judge}) {
		return JudgeReplies{}
	}
	echoed := model == judge || model == config.Values["model"]
	return JudgeReplies{Models: map[string]int{model: 1}, Echoed: echoed, OwnEndpoint: config.hasBaseURL()}
}
