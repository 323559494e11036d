package check

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

func rubricWithKey(t *testing.T, line string) (*Rule, []form.Problem) {
	var values record.Object
	text := "type = 'llm_rubric'\nrubric = 'Polite.'\njudge = 'openai/m'\nthreshold = 0.5\ntolerance = 0.1\n" + line
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	table := form.New(values)
	return Parse(table, 1), table.Problems()
}

func TestEachChoiceOfEvidenceIsAnotherCheck(t *testing.T) {
	seen := map[string]string{}
	for _, line := range []string{"", "evidence.ids = ['a', 'b']", "evidence.tags = ['a', 'b']", "evidence.top = 2", "evidence = { tags = ['a', 'b'], top = 2 }"} {
		rule, _ := rubricWithKey(t, line)
		if other, taken := seen[rule.ID]; taken {
			t.Errorf("%q and %q share an id", line, other)
		}
		seen[rule.ID] = line
	}
	if reordered, _ := rubricWithKey(t, "evidence.ids = ['b', 'a']"); seen[reordered.ID] != "evidence.ids = ['a', 'b']" {
		t.Error("the order of ids changes the check's id")
	}
}

func TestAChoiceOfNoEvidenceIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"evidence = {}":        "needs ids, tags or top",
		"evidence.ids = []":    "at least one name",
		"evidence.top = 0":     "top must be between 1",
		"evidence.top = 101":   "at most 100",
		"evidence.tag = ['a']": `did you mean "tags"`,
		"evidence = ['a']":     "must be a table",
	} {
		if rule, problems := rubricWithKey(t, line); rule != nil || len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: %v", line, problems)
		}
	}
}
