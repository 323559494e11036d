package migrate

import (
	"slices"

	"github.com/digline/digline-go/record"
)

// Oldest is the first schema that can be migrated.
const Oldest = 4

const bandUnbound = "the case has a calibration band, and its verdicts do not say which check it belongs to"

// Steps is every step from Oldest to the current schema, in order.
func Steps() []Step {
	document, cases := []Path{""}, []Path{"results[]"}
	return []Step{
		{
			From: 4, Nature: Adds, Domain: cases, Writes: []Path{"suspended"}, apply: fill(false, "suspended"),
			True: "no case could be suspended",
		},
		{
			From: 5, Nature: Adds, Domain: document, Writes: []Path{"aggregate"}, apply: fill([]any{}, "aggregate"),
			True: "no suite could declare an aggregate",
		},
		{
			From: 6, Nature: Adds, Domain: document, Writes: []Path{"artifacts"},
			apply:  fill(record.Object{}, "artifacts"),
			Untrue: "the run had files under test, and nothing recorded them",
		},
		{
			From: 7, Nature: Adds, Domain: document, Writes: []Path{"judge_config", "target_config"},
			apply:  fill(record.Object{}, "judge_config", "target_config"),
			Untrue: "the target and the judges had a configuration, and nothing recorded it",
		},
		{
			From: 8, Nature: Adds, Domain: []Path{"results[].verdicts[]", "aggregate[]"}, Holding: "metadata.scores[]",
			Reads: []Path{"metadata.scores"}, Writes: []Path{"sample_max", "sample_min", "samples"},
			apply: deriveSamples,
		},
		allow(9, "digline_version", "responses", "canary"),
		allow(10, "tool_calls", "resumed_at"),
		allow(11, "calibration", "judge_samples", "judged"),
		allow(12, "tool_absence", "sample_means"),
		allow(13, "usage"),
		allow(14, "thinking_tokens"),
		allow(15, "pinned"),
		{
			From: 16, Nature: Adds, Domain: cases, Holding: "calibration",
			Reads:  []Path{"calibration.check", "verdicts[].assertion", "verdicts[].assertion_id"},
			Writes: []Path{"calibration.assertion_id"}, Refusals: []string{bandUnbound}, apply: bindBand,
		},
		{
			From: 17, Nature: Adds, Domain: document, Writes: []Path{"projected"}, apply: fill(false, "projected"),
			True: "nothing could write a projection",
		},
		allow(18, "modules_unchecked"),
		allow(19, "floor_standard_errors"),
		allow(20, "every_call_seen", "every_cost_known", "error_kind"),
		allow(21, "origin", "named"),
		allow(22, "finish", "tools", "steps", "reviewed"),
		allow(23, "excluded_at_promotion"),
		allow(24, "check_type", "accepted_contradictions"),
	}
}

func allow(from int, keys ...string) Step { return Step{From: from, Nature: Adds, Allows: keys} }

func fill(value any, keys ...string) func(record.Object) string {
	return func(object record.Object) string {
		for _, key := range keys {
			add(object, key, value)
		}
		return ""
	}
}

func add(object record.Object, key string, value any) {
	if _, present := object[key]; !present {
		object[key] = value
	}
}

func deriveSamples(verdict record.Object) string {
	var scores []float64
	var samples []any
	for _, at := range Path("metadata.scores[]").find(verdict) {
		score, ok := record.Number(at.value)
		if !ok {
			return "" // a check's own use of the name, not a list of samples
		}
		scores, samples = append(scores, score), append(samples, score)
	}
	add(verdict, "samples", samples)
	add(verdict, "sample_min", slices.Min(scores))
	add(verdict, "sample_max", slices.Max(scores))
	return ""
}

func bindBand(result record.Object) string {
	band, isObject := result["calibration"].(record.Object)
	check, _ := band["check"].(string)
	var all, named []string
	for _, at := range Path("verdicts[]").find(result) {
		verdict, _ := at.value.(record.Object)
		id, _ := verdict["assertion_id"].(string)
		all = append(all, id)
		if verdict["assertion"] == check {
			named = append(named, id)
		}
	}
	for _, ids := range [][]string{all, named} {
		ids = slices.Compact(ids)
		if isObject && len(ids) == 1 && ids[0] != "" {
			add(band, "assertion_id", ids[0])
			return ""
		}
	}
	return bandUnbound
}
