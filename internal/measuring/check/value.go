package check

import (
	"maps"
	"math/big"
	"slices"

	"github.com/digline/digline-go/record"
)

// sameValue is deep equality of JSON values. 1 equals 1.0, but true is not a number.
func sameValue(a, b any) bool {
	switch x := a.(type) {
	case record.Object:
		y, ok := b.(record.Object)
		return ok && maps.EqualFunc(x, y, sameValue)
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, sameValue)
	}
	if a == b {
		return true
	}
	x, y := exactly(a), exactly(b)
	return x != nil && y != nil && x.Cmp(y) == 0
}

// exactly gives a number without loss, since long ids differ in digits that a float drops; or nil.
func exactly(value any) *big.Rat {
	switch number := value.(type) {
	case int64:
		return new(big.Rat).SetInt64(number)
	case float64:
		return new(big.Rat).SetFloat64(number)
	case record.BigInt:
		// Beyond the range of a float it can equal only its own digits.
		if _, ok := record.Number(number); ok {
			exact, _ := new(big.Rat).SetString(string(number))
			return exact
		}
	}
	return nil
}

// isData reports whether a value of the suite is one that JSON can hold, as a date is not.
func isData(value any) bool {
	switch v := value.(type) {
	case nil, bool, string, record.BigInt:
		return true
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isData(item) })
	case record.Object:
		return isData(slices.Collect(maps.Values(v)))
	}
	return exactly(value) != nil
}

// data reads a required table of the user's that enters the id, or gives nil.
func (d *draft) data(key string) record.Object {
	d.Require(key)
	object := d.Object(key)
	if !isData(object) {
		d.Problem(key, "%s holds a date, a time, inf or nan, which JSON cannot hold: put it in quotes", key)
		return nil
	}
	return identify(d, key, object)
}
