package mcp

import (
	"cmp"
	"slices"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

const withheld = "(withheld)"

var shownSettings = []string{"judge", "provider", "model", "max_tokens", "temperature", "top_p", "top_k", "seed", "json_mode"}

// isShown reports whether an agent may see the value of a target's setting. What a private
// server calls its model can name a deployment or a file.
func isShown(field string, runs ...*record.Run) bool {
	if field == record.ResolvedModel {
		return !slices.ContainsFunc(runs, (*record.Run).OwnEndpoint)
	}
	return slices.Contains(shownSettings, field)
}

var errorPhrases = map[record.ErrorKind]string{
	record.ErrorRaised: "the target gave no answer",
	record.ErrorShape:  "the target's answer could not be used",
}

// withhold empties a result of the text that a rendering could pick up, once
// the gate has seen it whole. Even the public cause of an error can name a server.
func withhold(result *gate.Result) {
	erase := func(verdicts []record.Verdict, cause string) {
		for i := range verdicts {
			if verdicts[i].Reason = ""; verdicts[i].Status == record.Error {
				verdicts[i].Reason = cmp.Or(cause, "a check could give no score")
			}
		}
	}
	baseline := cmp.Or(result.Baseline, &record.Run{})
	for _, run := range []*record.Run{result.Run, baseline} {
		erase(run.Aggregate, "")
		for i := range run.Results {
			c := &run.Results[i]
			c.Responses, c.SuspendedReason = nil, ""
			erase(c.Verdicts, errorPhrases[c.ErrorKind])
		}
	}
	for i := range result.Artifacts {
		result.Artifacts[i].Before, result.Artifacts[i].After = "", ""
	}
	for i := range result.Evidence {
		result.Evidence[i].Before, result.Evidence[i].After = "", ""
	}
	withholdSettings(result.TargetConfig, func(field string) bool { return isShown(field, result.Run, baseline) })
	withholdSettings(result.JudgeConfig, func(field string) bool { return slices.Contains(shownSettings, field) })
}

func withholdSettings(changes []gate.ConfigChange, shown func(field string) bool) {
	for i := range changes {
		if change := &changes[i]; !shown(change.Field) {
			change.Before, change.After, change.Withheld = withheld, withheld, true
		}
	}
}
