package mcp

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

func TestANewFieldStaysOut(t *testing.T) {
	type note struct{ Text string }
	type grown struct {
		record.Verdict
		Text   string
		Link   *string
		Bytes  []byte
		Notes  []*note
		Keys   map[string]int
		Any    any
		Number int
	}
	const private = "private"
	value := grown{
		Verdict: record.Verdict{Assertion: "contains", Reason: private, Metadata: `{"private":1}`},
		Text:    private, Link: new(private), Bytes: []byte(private), Notes: []*note{{private}, nil},
		Keys: map[string]int{private: 1}, Any: private, Number: 7,
	}
	eraser{}.erase(reflect.ValueOf(&value), false)
	if left := fmt.Sprint(value, *value.Link, string(value.Bytes), *value.Notes[0]); strings.Contains(left, private) {
		t.Errorf("text is left in %s", left)
	}
	if value.Assertion != "contains" || value.Number != 7 || len(value.Notes) != 2 {
		t.Errorf("a listed field, a number or a list's length was lost: %+v", value)
	}
}

func TestEveryShownFieldExists(t *testing.T) {
	for of, names := range shownText {
		for name := range strings.FieldsSeq(names) {
			if _, found := of.FieldByName(name); !found {
				t.Errorf("%v has no field %s", of, name)
			}
		}
	}
}

func TestAnErrorKeepsItsKindAndLosesItsText(t *testing.T) {
	verdict := record.Verdict{Status: record.Error, Reason: "private", Metadata: `{"misnamed":true,"private":true}`}
	run := &record.Run{
		Results:      []record.Case{{ID: "a", ErrorKind: record.ErrorRaised, Verdicts: []record.Verdict{verdict}}},
		TargetConfig: record.Config{Values: record.Values{"model": "m", "base_url": "private"}},
		Provenance:   &record.Provenance{},
	}
	result, err := gate.Compare(run, nil)
	if err == nil {
		err = withhold(result)
	}
	got := run.Results[0].Verdicts[0]
	if err != nil || got.Reason != errorPhrases[record.ErrorRaised] || got.Metadata.Object()["misnamed"] != true {
		t.Errorf("got %+v, %v", got, err)
	}
	if left := fmt.Sprint(*run); strings.Contains(left, "private") || run.TargetConfig.Values["model"] != "m" {
		t.Errorf("the run holds %s", left)
	}
}
