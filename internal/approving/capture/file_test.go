package capture

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/plumbing/input"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func TestAppendingKeepsWhatTheFileHeld(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := rapid.SampledFrom([]string{"", " ", "\n", "\r\n"})
		name, kept, want := "cases.jsonl", rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark"), 1
		isList, end := rapid.Bool().Draw(t, "list"), space.Draw(t, "end")
		if isList {
			name, kept, end = "cases.json", kept+"[", end+"]"+space.Draw(t, "after")
		}
		if rapid.Bool().Draw(t, "has a case") {
			kept, want = kept+space.Draw(t, "before")+`{ "id" : "own]"}`, 2
		}
		item := record.Object{"id": rapid.String().Draw(t, "text")}
		data := appendLine([]byte(kept+end), record.Compact(item))
		if isList {
			data = appendItem([]byte(kept+end), item)
		}
		var ids []any
		for row, err := range input.Rows(name, bytes.NewReader(data), input.Layout{}) {
			if err != nil {
				t.Fatalf("%q: %v", data, err)
			}
			ids = append(ids, row.Values["id"])
		}
		if len(ids) != want || ids[want-1] != item["id"] || !bytes.HasPrefix(data, []byte(kept)) {
			t.Fatalf("got %q", data)
		}
	})
}
