package record

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Float is a number that is stored with six decimals and always as a float.
type Float float64

// MarshalJSONTo writes the rounded number.
func (f Float) MarshalJSONTo(enc *jsontext.Encoder) error {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return errors.New("not a finite number")
	}
	return enc.WriteValue(appendFloat(enc.AvailableBuffer(), float64(Round(f))))
}

// String formats the rounded number as a document does.
func (f Float) String() string { return string(appendFloat(nil, float64(Round(f)))) }

// Round rounds to six decimals by the exact decimal value, as Python does.
// Scaling by a million would round some halves the other way.
func Round[F ~float64](number F) F {
	x := float64(number)
	if math.Abs(x) < 1e9 && math.Round(x*1e6)/1e6 == x {
		return number
	}
	var digits [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], x, 'f', 6, 64)), 64)
	return F(rounded)
}

// appendFloat formats a finite x as Python's repr does.
func appendFloat(dst []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, x, 'f', -1, 64)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
