package form

import (
	"cmp"
	"maps"
	"slices"

	"github.com/digline/digline-go/record"
)

// InOrder tells the table where each value is written, which JSON needs.
func (t *Table) InOrder(position func(Path) int64) *Table {
	t.position = position
	return t
}

// JSON reads a table of the user's own data as compact JSON, with its keys in the order in which they were written.
func (t *Table) JSON(key string) []byte {
	object := t.Object(key)
	if object == nil {
		return nil
	}
	return t.appendJSON(nil, object, t.at(key))
}

// Written is the whole table as JSON gives a part of it. It reads no key.
func (t *Table) Written() []byte { return t.appendJSON(nil, t.values, slices.Clip(t.path)) }

func (t *Table) appendJSON(text []byte, value any, at Path) []byte {
	switch v := value.(type) {
	case []any:
		text = append(text, '[')
		for i, item := range v {
			text = t.appendJSON(comma(text, i), item, append(at, i))
		}
		return append(text, ']')
	case record.Object:
		keys := slices.Sorted(maps.Keys(v))
		if t.position != nil {
			positions := make(map[string]int64, len(keys))
			for _, key := range keys {
				positions[key] = t.position(append(at, key))
			}
			slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(positions[a], positions[b]) })
		}
		text = append(text, '{')
		for i, key := range keys {
			text = append(record.Style{}.Append(comma(text, i), key), ':')
			text = t.appendJSON(text, v[key], append(at, key))
		}
		return append(text, '}')
	}
	return record.Style{}.Append(text, value)
}

func comma(text []byte, index int) []byte {
	if index == 0 {
		return text
	}
	return append(text, ',')
}
