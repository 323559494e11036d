package stats

import (
	"testing"

	"github.com/digline/digline-go/record"
)

func TestEachCaseIsCountedOnce(t *testing.T) {
	var counts Confusion
	passed := &record.Verdict{Status: record.Pass}
	for _, c := range []record.Case{{}, {Canary: true}, {Calibration: &record.Calibration{}}, {Reviewed: &record.Reviewed{}}} {
		if counted := counts.Observe(Observation{&c, passed, record.Negative}); counted != c.Ordinary() {
			t.Errorf("%+v: counted %v", c, counted)
		}
	}
	if got := counts.String(); got != "TP 0, FP 0, FN 0, TN 1; left out: 1 canary, 1 calibration, 1 reviewed" {
		t.Error(got)
	}
	if considered, total, ok := Denominator(counts.Metadata()); considered != 1 || total != 4 || !ok {
		t.Errorf("%d of %d, %v", considered, total, ok)
	}
	if _, _, ok := Denominator(`{"length":3}`); ok {
		t.Error("a check's metadata has a denominator")
	}
}
