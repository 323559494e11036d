package mcp

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

const (
	defaultPage = 50
	// longestList bounds a page and any other list of the reply itself, and longestInnerList a list further in.
	longestList      = 200
	longestInnerList = 50
	longestText      = 4000
	pageBytes        = 48 << 10
	replyBytes       = 320 << 10

	clippedKey = "clipped"
)

type pageInput struct {
	Offset int `json:"offset,omitempty" jsonschema:"how many items to skip: the next_offset of the last reply"`
	Limit  int `json:"limit,omitempty" jsonschema:"the most items to return: 50 by default, 200 at most"`
}

type page struct {
	Total      int  `json:"total" jsonschema:"how many items there are on all pages"`
	NextOffset *int `json:"next_offset" jsonschema:"the offset of the next page, or null on the last"`
}

// paged gives the items of one page as replies. A page of large items ends early.
func paged[T, Reply any](all []T, in pageInput, reply func(*T) Reply) ([]Reply, page, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return nil, page{}, refusal("offset and limit cannot be negative")
	}
	rest := all[min(in.Offset, len(all)):]
	rest = rest[:min(len(rest), cmp.Or(in.Limit, defaultPage), longestList)]
	var replies []Reply
	size := 0
	for i := range rest {
		item := reply(&rest[i])
		data, err := encode(item)
		if err != nil {
			return nil, page{}, err
		}
		size += len(data)
		if size > pageBytes && i > 0 {
			break
		}
		replies = append(replies, item)
	}
	place := page{Total: len(all)}
	if next := min(in.Offset, len(all)) + len(replies); next < len(all) {
		place.NextOffset = &next
	}
	return replies, place, nil
}

func asIs[T any](item *T) T { return *item }

func encode(value any) ([]byte, error) { return json.Marshal(value, jsontext.AllowInvalidUTF8(true)) }

// bounded cuts every long text and list of a reply, whichever field it is in, and says so.
func bounded(reply any) (record.Object, error) {
	data, err := encode(reply)
	if err != nil {
		return nil, err
	}
	var object record.Object
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	var c clipper
	for key, value := range object {
		object[key] = c.clip(value, longestList)
	}
	if c.clipped {
		object[clippedKey] = true
	}
	data, err = encode(object)
	if err == nil && len(data) > replyBytes {
		err = refusef("the reply would be larger than %d KiB: ask for less, or use the command line", replyBytes>>10)
	}
	return object, err
}

type clipper struct{ clipped bool }

func (c *clipper) clip(value any, items int) any {
	switch value := value.(type) {
	case string:
		short := words.Clip(value, longestText)
		c.clipped = c.clipped || short != value
		return short
	case []any:
		c.clipped = c.clipped || len(value) > items
		value = value[:min(len(value), items)]
		for i := range value {
			value[i] = c.clip(value[i], longestInnerList)
		}
		return value
	case record.Object:
		for key := range value {
			value[key] = c.clip(value[key], longestInnerList)
		}
	}
	return value
}
