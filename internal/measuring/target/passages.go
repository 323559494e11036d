package target

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/digline/digline-go/record"
)

// setContext reads what an application retrieved: a list of passages, or one text.
func setContext(reply *Reply, value any) error {
	items, _ := value.(rawJSON)
	text, isText := value.(string)
	if !isText && !items.isArray() {
		return wrongType(value, "an array of passages")
	}
	reply.Context = []record.Passage{}
	if isText {
		if text != "" {
			reply.Context = append(reply.Context, record.Passage{Text: text})
		}
		return nil
	}
	for _, item := range items.members() {
		passage, err := readPassage(item)
		if err != nil {
			return fmt.Errorf("passage %d: %w", len(reply.Context)+1, err)
		}
		reply.Context = append(reply.Context, passage)
	}
	return nil
}

// readPassage takes a retriever's document as it comes, and passes over its other keys.
func readPassage(item any) (record.Passage, error) {
	if text, isText := item.(string); isText {
		return record.Passage{Text: text}, nil
	}
	if object, _ := item.(rawJSON); !object.isObject() {
		return record.Passage{}, wrongType(item, "a string or an object")
	}
	first := func(paths ...string) (text *string) {
		for _, path := range paths {
			value, _ := lookup(item, path)
			text = cmp.Or(text, asText(value))
		}
		return text
	}
	text := first("text", "content", "page_content", "pageContent")
	if text == nil {
		return record.Passage{}, errors.New("text is missing")
	}
	// A store's own id is often random, so a source comes first.
	return record.Passage{Text: *text, ID: *cmp.Or(first("source", "metadata.source", "id"), new(""))}, nil
}
