package record

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// columns holds many JSON objects field by field, so that what they share is written once.
// It knows no field by name, which is how a baseline keeps those of later versions.
type columns map[string]*column

// column is one field of every object.
type column struct {
	// Values holds each distinct value, in the order of first use.
	Values []jsontext.Value `json:"values"`
	// Index gives each object's value, counted from 1, or 0 where it lacks the field.
	// It is left out when all have the same value, or each has its own.
	Index []int32 `json:"index,omitempty"`

	numbers map[string]int32
}

var errColumn = errors.New("its cases are not those that its details describe")

// set gives a field of the object at row its value. Rows come in order.
func (cs columns) set(row int, field, value string) {
	c := cs[field]
	if c == nil {
		c = &column{numbers: map[string]int32{}}
		cs[field] = c
	}
	if c.numbers[value] == 0 {
		c.Values = append(c.Values, jsontext.Value(value))
		c.numbers[string(c.Values[len(c.Values)-1])] = int32(len(c.Values))
	}
	c.pad(row)
	c.Index = append(c.Index, c.numbers[value])
}

func (c *column) pad(rows int) { c.Index = append(c.Index, make([]int32, rows-len(c.Index))...) }

// finish ends the columns after the given number of objects.
func (cs columns) finish(rows int) {
	for _, c := range cs {
		c.pad(rows)
		if !slices.Contains(c.Index, 0) && (len(c.Values) == 1 || len(c.Values) == rows) {
			c.Index = nil
		}
	}
}

func (c *column) isConstant() bool { return c.Index == nil && len(c.Values) == 1 }

// check refuses columns that are not those of so many objects, or hold a value that none of them has.
func (cs columns) check(rows int) error {
	for _, c := range cs {
		if c == nil || !c.fits(rows) {
			return errColumn
		}
	}
	return nil
}

func (c *column) fits(rows int) bool {
	if len(c.Index) == 0 {
		return rows > 0 && (len(c.Values) == 1 || len(c.Values) == rows)
	}
	var used int32
	for _, number := range c.Index {
		if number < 0 || number > used+1 {
			return false
		}
		used = max(used, number)
	}
	return len(c.Index) == rows && int(used) == len(c.Values)
}

// at gives the value of the object at row, or nil. The column has been checked.
func (c *column) at(row int) jsontext.Value {
	switch {
	case len(c.Index) == 0:
		return c.Values[min(row, len(c.Values)-1)]
	case c.Index[row] == 0:
		return nil
	}
	return c.Values[c.Index[row]-1]
}

// reader gives a function that adds the fields of the object at row to another, in the order of their names.
func (cs columns) reader() func(to *objectText, row int) {
	fields := slices.Sorted(maps.Keys(cs))
	return func(to *objectText, row int) {
		for _, field := range fields {
			if value := cs[field].at(row); value != nil {
				to.add(field, string(value))
			}
		}
	}
}

// objectText is the members of a JSON object, without its braces.
type objectText []byte

func (o *objectText) add(name, value string) {
	if len(*o) > 0 {
		*o = append(*o, ',')
	}
	*o = append(append(Style{}.text(*o, name), ':'), value...)
}

func (o *objectText) addAll(object []byte) {
	for name, value := range gjson.ParseBytes(object).ForEach {
		o.add(name.Str, value.Raw)
	}
}

func (o *objectText) text() string { return "{" + string(*o) + "}" }
