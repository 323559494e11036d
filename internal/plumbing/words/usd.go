package words

import (
	"strconv"
	"strings"
)

// USD gives "$1.50", with more decimals for a sum that cents would hide.
func USD[F ~float64](amount F) string {
	decimals := 6
	if amount >= 1 {
		decimals = 2
	} else if amount >= 0.01 {
		decimals = 4
	}
	digits := strconv.FormatFloat(float64(amount), 'f', decimals, 64)
	cents := len(digits) - decimals + 2
	return "$" + digits[:cents] + strings.TrimRight(digits[cents:], "0")
}
