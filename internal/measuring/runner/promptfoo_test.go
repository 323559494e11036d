package runner

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

func TestDoubleBracesAreRefusedForAVariableOfAnyCase(t *testing.T) {
	s := &suite.Suite{Cases: make([]suite.Case, 3)}
	s.Cases[2].Vars = record.Object{"last": "x"}
	if err := refuseDoubleBraces(s, "p.txt", "{{ other }} {last}"); err != nil {
		t.Error(err)
	}
	if err := refuseDoubleBraces(s, "p.txt", "{{ other }} {{ last }}"); err == nil || !strings.Contains(err.Error(), "write {last} for {{ last }}") {
		t.Errorf("got %v", err)
	}
}
