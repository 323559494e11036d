package record

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func TestOnlyEqualVerdictsAreShared(t *testing.T) {
	var lists VerdictLists
	list := func(change func(*Verdict)) []Verdict {
		verdicts := sampleRun(1).Results[0].Verdicts
		change(&verdicts[1])
		return lists.Share(verdicts)
	}
	first := list(func(*Verdict) {})
	if again := list(func(*Verdict) {}); &again[0] != &first[0] {
		t.Error("an equal list was kept twice")
	}
	for name, change := range map[string]func(*Verdict){
		"score":   func(v *Verdict) { v.Score = new(Float(math.Copysign(0, -1))) },
		"unknown": func(v *Verdict) { v.Unknown = Unknown(`{"later":1}`) },
	} {
		if other := list(change); &other[0] == &first[0] {
			t.Errorf("a list with another %s was taken for the same", name)
		}
	}
}

func TestAStreamedRunIsTheDecodedOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := anyRun().Draw(t, "run")
		for i := range run.Results {
			run.Results[i].Verdicts[0].Unknown = nil
		}
		var data, again bytes.Buffer
		_ = Encode(&data, run)
		read := ReadSound(bytes.NewReader(data.Bytes()))
		if read == nil || Encode(&again, read) != nil || again.String() != data.String() {
			t.Fatalf("wrote %s\nread %s", &data, &again)
		}
	})
	sound := string(encoded(t, sampleRun(2)))
	for _, edit := range [][2]string{{`"pass"`, `"fail"`}, {": 25", ": 24"}, {"{", `{"later":1,`}, {"\n}\n", "}}"}} {
		if ReadSound(strings.NewReader(strings.Replace(sound, edit[0], edit[1], 1))) != nil {
			t.Errorf("%s was not left to Decode", edit[1])
		}
	}
}

func TestSomeCasesAreReadAsAllWouldBe(t *testing.T) {
	data := encoded(t, sampleRun(3))
	whole := ReadSound(bytes.NewReader(data))
	wanted := map[string]bool{whole.Results[1].ID: true, "absent": true}
	some := ReadSome(bytes.NewReader(data), wanted)
	if some == nil || some.Key() != whole.Key() || !reflect.DeepEqual(some.Results, whole.Results[1:2]) {
		t.Errorf("got %+v, want the second case alone", some)
	}
	contradicted := bytes.ReplaceAll(data, []byte(`"pass"`), []byte(`"fail"`))
	for _, damaged := range [][]byte{contradicted, data[:len(data)/2]} {
		if ReadSome(bytes.NewReader(damaged), wanted) != nil {
			t.Errorf("%s was not left to Decode", damaged)
		}
	}
}

func TestTheHeadIsReadWithoutTheCases(t *testing.T) {
	file, _ := filesOf(t, sampleRun(1000))
	tooFar := errors.New("it read on")
	for _, document := range [][]byte{file, append([]byte(byteOrderMark), encoded(t, sampleRun(1000))...)} {
		head, err := ReadHead(io.MultiReader(bytes.NewReader(document[:len(document)*2/3]), iotest.ErrReader(tooFar)))
		if err != nil || gjson.GetBytes(head, "provenance.suite_path").Str != "suite.toml" {
			t.Errorf("got %.200s, %v", head, err)
		}
	}
	if _, err := ReadHead(io.MultiReader(bytes.NewReader(file[:50]), iotest.ErrReader(tooFar))); !errors.Is(err, tooFar) {
		t.Errorf("a failure to read gave %v", err)
	}
}
