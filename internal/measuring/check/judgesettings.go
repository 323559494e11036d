package check

import (
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// JudgeSettingsDigest covers what makes one model another grader: its server, temperature and extra_body.
func (r *Rule) JudgeSettingsDigest() string {
	m := r.Model
	settings := record.Object{"judge": m.Identity(), "host": llm.HostOf(m.BaseURL), "extra_body": string(m.ExtraBody)}
	if m.Temperature != nil {
		settings["temperature"] = *m.Temperature
	}
	return record.Hash(settings)
}
