package suite

import (
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// leastSamples is the fewest samples with which a false-alarm rate can be declared.
const leastSamples = 3

func (l *loader) readFalseAlarmRate(gate *form.Table) {
	const key = "false_alarm_rate"
	if !gate.Has(key) {
		l.requireAgreement()
		return
	}
	rate, ok := gate.Float(key)
	l.Gate.FalseAlarmRate = record.Round(record.Float(rate))
	switch {
	case !ok:
	case l.Gate.FalseAlarmRate <= 0 || l.Gate.FalseAlarmRate > record.MaxFalseAlarmRate:
		gate.Problem(key, "%s is a share of comparisons, from 0.000001 to %v: write 0.05 for one in twenty",
			key, record.MaxFalseAlarmRate)
	case l.Samples < leastSamples:
		gate.Problem(key, "%s needs %d or more samples to measure noise: set samples = 5 under [suite]",
			key, leastSamples)
	}
}

// requireAgreement applies under the row-by-row rule, where samples that disagree are an error and not noise.
func (l *loader) requireAgreement() {
	if l.Samples > 1 && !l.settings.Has("min_agreement") {
		l.settings.Problem("samples", `samples above 1 needs min_agreement, the share of samples that must agree, `+
			`such as "%d/%d", or false_alarm_rate under [gate]`, l.Samples/2+1, l.Samples)
	}
}
