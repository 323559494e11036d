package check

import (
	"maps"
	"slices"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// JudgeIdentity is the "provider/model" of the rule's judge, or "" when no model judges it.
func (r *Rule) JudgeIdentity() string {
	if r.Model == nil {
		return ""
	}
	return r.Model.Identity()
}

// VerdictSchema is the JSON Schema of what the rule's judge replies, or nil.
func (r *Rule) VerdictSchema() []byte {
	if r.question == nil {
		return nil
	}
	return []byte(r.question.schema)
}

// judgeSettings adds extra_body, which may change verdicts as much as any setting.
func judgeSettings(m *llm.Model) record.Values {
	settings := m.Settings()
	if m.ExtraBody != nil {
		settings["extra_body_digest"] = record.Hash(string(m.ExtraBody))
	}
	return settings
}

// OrderByJudge sorts, among their own places, the checks that differ only in their judge's model
// or its settings. They have one id, so only their order pairs their verdicts across runs.
func OrderByJudge(rules []*Rule) {
	for i := range rules {
		for j := i + 1; j < len(rules) && rules[i].Model != nil; j++ {
			if rules[i].ID == rules[j].ID && sortKey(rules[j].Model) < sortKey(rules[i].Model) {
				rules[i], rules[j] = rules[j], rules[i]
			}
		}
	}
}

// sortKey leaves out max_tokens, which may change without a promotion.
func sortKey(m *llm.Model) string {
	settings := judgeSettings(m)
	delete(settings, "max_tokens")
	return m.Identity() + " " + m.BaseURL + " " + record.Compact(record.Object(settings))
}

// JudgeConfig records which models judge. For a single model it also holds the settings that all its uses share.
func JudgeConfig(rules []*Rule) record.Config {
	var config record.Config
	var shared record.Object
	digests := record.Object{}
	for _, rule := range rules {
		if rule.Model == nil || !rule.Judged {
			continue
		}
		if identity := rule.JudgeIdentity(); !slices.Contains(config.Identities, identity) {
			config.Identities = append(config.Identities, identity)
		}
		digests[rule.question.digestKey] = record.Hash(rule.question.system)
		own := judgeSettings(rule.Model)
		if shared == nil {
			shared = own
		}
		maps.DeleteFunc(shared, func(key string, value any) bool { return own[key] != value })
	}
	slices.Sort(config.Identities)
	if len(config.Identities) == 1 {
		maps.Copy(shared, digests)
		config.Values = shared
	}
	return config
}
