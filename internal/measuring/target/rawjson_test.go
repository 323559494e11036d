package target

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/record"
)

func FuzzAReplyIsReadAsATreeWouldBe(f *testing.F) {
	for _, seed := range []string{
		`{"b": [1.0, 1e2, -0, 12345678901234567890123, {}], "a": {"z": ",", "\u00e9": null, "y": [[], {"2": 1, "10": true}]}, "": "\ud83d\ude00\n"}`,
		`{"\uffff":1,"\ud83d\ude00":2,"a\"":3,"a":4}`, `[ ]`, `"a\/"`, "[\"\xff\"]", `7`, `[1e999]`, `{"a":1,"a":2}`, `[1] 2`, `[1,]`, `{1:2}`, `[`,
		strings.Repeat("[", record.MaxDepth) + strings.Repeat("]", record.MaxDepth),
		strings.Repeat("[", record.MaxDepth+1) + strings.Repeat("]", record.MaxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, said []byte) {
		tree, wantErr := record.ParseValue(bytes.TrimSpace(bytes.TrimPrefix(said, []byte("\ufeff"))), jsontext.AllowInvalidUTF8(true))
		value, err := parse(said)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("the error is %v, and a tree's is %v", err, wantErr)
		}
		same := func(got, want any) {
			if got, want := asText(got), asText(want); (got == nil) != (want == nil) || got != nil && *got != *want {
				t.Errorf("%s is not read as %s", said, record.Compact(tree))
			}
		}
		same(value, tree)
		object, _ := tree.(record.Object)
		for name, want := range object {
			got, _ := memberAt(value, name)
			same(got, want)
		}
	})
}

func TestAnEnvelopeCountsContent(t *testing.T) {
	const reply, content = "{ \"a\":\t[\"\\u00e9 \\\"\\\\\", 1] }\n", `{"a":["e qb",1]}`
	for cut := range len(reply) {
		read := func(room int) error {
			parts := io.MultiReader(strings.NewReader(reply[:cut]), strings.NewReader(reply[cut:]))
			_, err := io.ReadAll(&limitedJSON{ReadCloser: io.NopCloser(parts), content: maxContentBytes - room})
			return err
		}
		if err := read(len(content)); err != nil {
			t.Errorf("cut at %d, at the limit: %v", cut, err)
		}
		if err := read(len(content) - 1); !errors.Is(err, errReplyTooLarge) {
			t.Errorf("cut at %d, past the limit: %v", cut, err)
		}
	}
	blank := &limitedJSON{ReadCloser: io.NopCloser(strings.NewReader("  ")), read: maxSentBytes - 1}
	if _, err := io.ReadAll(blank); !errors.Is(err, errReplyTooLarge) {
		t.Errorf("space without end: %v", err)
	}
}
