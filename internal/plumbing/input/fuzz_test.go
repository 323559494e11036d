package input_test

import (
	"bytes"
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/record"
)

func FuzzCSV(f *testing.F)   { fuzzRows(f, ".csv") }
func FuzzJSON(f *testing.F)  { fuzzRows(f, ".json") }
func FuzzJSONL(f *testing.F) { fuzzRows(f, ".jsonl") }
func FuzzYAML(f *testing.F)  { fuzzRows(f, ".yaml") }

func fuzzRows(f *testing.F, extension string) {
	for _, file := range files {
		if path.Ext(file.name) == extension {
			f.Add([]byte(file.text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for row, err := range input.Rows(extension, bytes.NewReader(data), layout) {
			checkRow(t, row, err)
		}
		text, err := input.Text(data)
		if err != nil || strings.HasPrefix(text, "\uFEFF") {
			return
		}
		windows := "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
		if got, want := describe(extension, strings.NewReader(windows)), describe(extension, bytes.NewReader(data)); got != want {
			t.Errorf("saved on Windows it gives\n%s\nnot\n%s", got, want)
		}
	})
}

func FuzzTOML(f *testing.F) {
	f.Add([]byte("[suite]\nname = 'a'\n[[assertions]]\nx.y = [1, {z = 2024-01-02}]\n[assertions.inner]\nn = inf\n"))
	f.Add([]byte("[[a.b]]\n[[a.b.c]]\n[[a.b]]\n\"\" = [[], [[]]]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		row, _, err := input.TOML(data)
		checkRow(t, row, err)
	})
}

// checkRow wants a fault of the file, or values that JSON can hold and that know their lines.
func checkRow(t *testing.T, row input.Row, err error) {
	if err != nil {
		if _, ok := errors.AsType[*input.Error](err); !ok {
			t.Errorf("%v is no *input.Error", err)
		}
		return
	}
	if _, err := record.ParseValue([]byte(record.Compact(row.Values))); err != nil && !errors.Is(err, record.ErrTooDeep) {
		t.Errorf("the row is not JSON: %v", err)
	}
	for key := range row.Values {
		if line := row.LineOf(form.Path{key, 0, key}); row.Line < 1 || line < row.Line {
			t.Errorf("%q is on line %d of a row that starts on line %d", key, line, row.Line)
		}
	}
}
