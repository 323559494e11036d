package projection

import (
	"bytes"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
)

func TestAJudgesRollShowsBetweenProjections(t *testing.T) {
	table, mint := ledger.NewToken(), minting()
	answeredAs := func(model string) *record.Run {
		run, err := record.Decode([]byte(strings.Replace(document, `"provenance":{`,
			`"judge_config":{"identities":["openai/alias"]},"provenance":{"expect_config":["seed"],"judges":{"openai/alias":{"models":{"`+model+`":9}}},`, 1)))
		if err == nil {
			err = Project(run, table, mint)
		}
		if err != nil {
			t.Fatal(err)
		}
		if line, _ := record.Line(run); bytes.Contains(line, []byte(model)) || bytes.Contains(line, []byte("openai/alias")) {
			t.Errorf("a name crossed: %s", line)
		}
		return run
	}
	for model, want := range map[string]int{"private-june": 0, "private-july": 1} {
		result, err := gate.Compare(answeredAs(model), answeredAs("private-june"))
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Weakenings) != want {
			t.Errorf("%s: weakenings %v", model, result.Weakenings)
		}
	}
}
