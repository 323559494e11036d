package enforce

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

func TestRunsThatShareRecordingsCountOnce(t *testing.T) {
	// A run is w or f, for worse or fine, then a letter for the recordings of each of two cases, if it has any.
	for runs, want := range map[string]gate.Exit{
		"wab wab fcd":         gate.Fine,  // one live run clears an alarm
		"wab wcd fef":         gate.Worse, // but not two
		"wab wcd fef fef fef": gate.Worse,
		"wab wcd fef faf":     gate.Worse, // a mix of earlier recordings shows nothing new
		"wab fab":             gate.Fine,
		"wab wab fab":         gate.Worse, // the application varies by itself
		"w w f":               gate.Worse,
	} {
		worse, fine := &gate.Result{}, &gate.Result{}
		counted := tally{newest: fine, newestWorse: worse}
		for run := range strings.FieldsSeq(runs) {
			v := vote{exit: map[byte]gate.Exit{'w': gate.Worse, 'f': gate.Fine}[run[0]]}
			if len(run) > 1 {
				v.calls = record.Calls{"one": {run[1:2]}, "two": {run[2:3]}}
			}
			counted.votes = append(counted.votes, v)
		}
		if isWorse := counted.deciding() == worse; isWorse != (want == gate.Worse) {
			t.Errorf("%s: worse is %t", runs, isWorse)
		}
	}
}
