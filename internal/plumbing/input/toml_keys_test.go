package input_test

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/plumbing/input"
)

func TestTOMLKeysAreLimited(t *testing.T) {
	for name, test := range map[string]struct {
		text    string
		refused bool
	}{
		"at the limit":     {strings.Repeat("[[a]]\nb = 1\n", 5_000), false},
		"one more":         {strings.Repeat("[[a]]\nb = 1\n", 5_000) + "c = 1", true},
		"dotted":           {strings.Repeat("[[a]]\nb.c.d = 1\n", 2_501), true},
		"inline":           {"a = [" + strings.Repeat("{b = 1},", 5_000) + "]", true},
		"a list of values": {"a = [" + strings.Repeat("'b = 1',", 50_000) + "]", false},
	} {
		_, _, err := input.TOML([]byte(test.text))
		if (err != nil) != test.refused || err != nil && !strings.Contains(err.Error(), "more than 10000 keys") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
