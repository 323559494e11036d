package enforce

import (
	"slices"
	"strings"
	"testing"
)

const pushInput = "HEAD@{1 day ago} ab12 refs/heads/main 0000\r\n\n(delete) 00 refs/heads/old cd34\n" +
	"v1 ab12 refs/tags/v1 00\nwork ef56 refs/for/main cd34"

func TestOnlyRefsThatGetATipAreChecked(t *testing.T) {
	got, err := readUpdates(strings.NewReader(pushInput))
	want := []update{
		{"main", "ab12", "0000", false},
		{"refs/tags/v1", "ab12", "00", true},
		{"refs/for/main", "ef56", "cd34", false},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzReadUpdates(f *testing.F) {
	f.Add(pushInput)
	f.Add("a --all b c")
	f.Fuzz(func(t *testing.T, input string) {
		updates, _ := readUpdates(strings.NewReader(input))
		for _, u := range updates {
			if isZero(u.local) || !isID(u.local+u.remote) {
				t.Errorf("%v would be resolved as a revision", u)
			}
		}
	})
}
