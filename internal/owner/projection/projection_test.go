package projection

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
)

// textFields lists what of a type can hold text, without looking into what is dropped.
func textFields(t reflect.Type, field string, found map[string]bool) {
	switch c, kind := classes()[field], t.Kind(); {
	case t == reflect.TypeFor[record.Unknown]():
	case c.dropped || c.object != nil:
		found[field] = true
	case kind == reflect.Pointer || kind == reflect.Slice:
		textFields(t.Elem(), field, found)
	case kind == reflect.Map:
		textFields(t.Key(), field+keySuffix, found)
		textFields(t.Elem(), field, found)
	case kind == reflect.Struct:
		for member := range t.Fields() {
			textFields(member.Type, t.Name()+"."+member.Name, found)
		}
	case !slices.Contains([]reflect.Kind{reflect.Bool, reflect.Int, reflect.Int64, reflect.Float64}, kind):
		found[field] = true
	}
}

func TestEveryFieldThatCanHoldTextIsClassified(t *testing.T) {
	found := map[string]bool{}
	textFields(reflect.TypeFor[record.Run](), "", found)
	for field := range found {
		if _, classified := classes()[field]; !classified {
			t.Errorf("%s can hold text: classify it in classes.go as clear, token or dropped", field)
		}
	}
	for field := range classes() {
		if !found[field] {
			t.Errorf("%s is classified, but the document has no such field", field)
		}
	}
}

const marker = "PLANTED text"

// plant fills every string, list and map below v, as far as only accepts their field.
func plant(v reflect.Value, field string, only func(field string) bool) {
	switch v.Interface().(type) {
	case record.Unknown:
		return
	case []record.Turn: // which hold answers in their turn, without end
		if only(field) {
			v.Set(reflect.ValueOf([]record.Turn{{User: marker, Reply: record.Response{Output: new(marker)}}}))
		}
		return
	case record.Metadata, record.Values:
		object := record.Object{marker: int64(1), "model": marker, "nested": record.Object{marker: marker}, record.EvidenceKey: []any{marker}}
		if only(field) && v.Kind() == reflect.String {
			v.SetString(string(record.NewMetadata(object)))
		} else if only(field) {
			v.Set(reflect.ValueOf(record.Values(object)))
		}
		return
	}
	fresh := func(t reflect.Type, field string) reflect.Value {
		value := reflect.New(t).Elem()
		plant(value, field, only)
		return value
	}
	switch v.Kind() {
	case reflect.String:
		if only(field) {
			v.SetString(marker)
		}
	case reflect.Pointer:
		v.Set(fresh(v.Type().Elem(), field).Addr())
	case reflect.Slice:
		v.Set(reflect.Append(v, fresh(v.Type().Elem(), field)))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(fresh(v.Type().Key(), field+keySuffix), fresh(v.Type().Elem(), field))
	case reflect.Struct:
		for member, value := range v.Fields() {
			plant(value, v.Type().Name()+"."+member.Name, only)
		}
	}
}

func minting() Mint {
	tokens := map[string]string{}
	return func(kind names.Kind, text string) string {
		if tokens[string(kind)+text] == "" {
			tokens[string(kind)+text] = ledger.NewToken()
		}
		return tokens[string(kind)+text]
	}
}

func mustBeClear(field string) bool {
	return classes()[field].clear != nil && classes()[field].kind == ""
}

func TestNoPlantedTextSurvives(t *testing.T) {
	var run record.Run
	plant(reflect.ValueOf(&run).Elem(), "", func(field string) bool { return !mustBeClear(field) })
	if planted, _ := record.Line(&run); bytes.Count(planted, []byte(marker)) < 80 {
		t.Fatalf("too little was planted: %s", planted)
	}
	p, again := pass{mint: minting()}, pass{}
	p.walk(reflect.ValueOf(&run), "")
	projected, err := record.Line(&run)
	again.walk(reflect.ValueOf(&run), "")
	if err != nil || p.err != nil || again.err != nil || bytes.Contains(projected, []byte("PLANTED")) {
		t.Fatalf("%v, %v, %v: %s", err, p.err, again.err, projected)
	}
}

func TestTextInAnyOneFieldIsRefused(t *testing.T) {
	for _, field := range slices.Sorted(maps.Keys(classes())) {
		var run record.Run
		plant(reflect.ValueOf(&run).Elem(), "", func(string) bool { return true })
		// All else is made fit to cross, so that only this field can be the cause.
		clean := record.Run{}
		plant(reflect.ValueOf(&clean).Elem(), "", func(field string) bool { return !mustBeClear(field) })
		(&pass{mint: minting()}).walk(reflect.ValueOf(&clean), "")
		if !graft(reflect.ValueOf(&clean).Elem(), reflect.ValueOf(run), strings.TrimSuffix(field, keySuffix)) {
			t.Fatalf("%s was not found", field)
		}
		var verifying pass
		if verifying.walk(reflect.ValueOf(&clean), ""); verifying.err == nil {
			t.Errorf("text in %s was accepted", field)
		}
	}
}

// graft copies the first occurrence of a field from one document into another of the same shape.
func graft(into, from reflect.Value, field string) bool {
	switch into.Kind() {
	case reflect.Pointer:
		return !into.IsNil() && graft(into.Elem(), from.Elem(), field)
	case reflect.Slice:
		return into.Len() > 0 && graft(into.Index(0), from.Index(0), field)
	case reflect.Map:
		for key, held := range into.Seq2() {
			value := reflect.New(held.Type()).Elem()
			value.Set(held)
			defer into.SetMapIndex(key, value)
			return graft(value, from.MapIndex(from.MapKeys()[0]), field)
		}
	case reflect.Struct:
		for member, value := range into.Fields() {
			if into.Type().Name()+"."+member.Name == field {
				value.Set(from.FieldByIndex(member.Index))
				return true
			} else if graft(value, from.FieldByIndex(member.Index), field) {
				return true
			}
		}
	}
	return false
}

const document = `{"schema_version":25,"tenant":"acme","suite":"mail","environment":"dev","config_hash":"8a745d27d002e7dd",
"created_at":"2026-09-03T13:12:00+00:00","digline_version":"0.1.0","artifacts":{"prompt.txt":{"sha":"ab12","text":"Be brief"}},
"provenance":{"version":1,"samples":1,"aggregates":{"a":{"over":"equals","type":"f1"}}},
"results":[{"case_id":"one","recalled":true,"verdicts":[{"assertion":"equals","assertion_id":"e","reason":"differs","score":0.0,"status":"fail","threshold":1.0,"metadata":{"samples":3,"called":["refund"]}}]}]}`

func TestProject(t *testing.T) {
	for _, c := range []struct{ old, new, holds, lacks, refusal string }{
		{holds: `"config_hash":"8a745d27d002e7dd"`, lacks: "ab12"},
		{holds: `"recalled":true`, lacks: "equals"},
		{holds: `"metadata":{"samples":3}`, lacks: "refund"},
		{old: `"over"`, new: `"group":"vip","over"`, holds: `"withheld":true`, lacks: "8a745d27d002e7dd"},
		{old: `"tenant"`, new: `"note":"x","tenant"`, refusal: "Run.Unknown has a key that is not classified as clear, token or dropped: note"},
		{old: `"score"`, new: `"note":1,"score"`, refusal: "Verdict.Unknown has a key"},
		{old: `"sha"`, new: `"note":"x","sha"`, refusal: "Artifact.Unknown has a key"},
		{old: `"f1"`, new: `"my own"`, refusal: `Metric.Type holds "my own"`},
	} {
		run, err := record.Decode([]byte(strings.Replace(document, c.old, c.new, 1)))
		if err != nil {
			t.Fatal(err)
		}
		err = Project(run, ledger.NewToken(), minting())
		line, _ := record.Line(run)
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) ||
			c.refusal == "" && (err != nil || !bytes.Contains(line, []byte(c.holds)) || bytes.Contains(line, []byte(c.lacks))) {
			t.Errorf("%+v gave %v: %s", c, err, line)
		}
	}
}
