package check

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/digline/digline-go/record"
)

// numbers finds a number with its sign and its digits. A hyphen after a letter or a digit is no sign, as in "10-20".
var numbers = lazyPattern(`(?:(?:^|[^\pL\d])([-−])[$€£¥]?)?` +
	`((?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?(?:[eE][-+]?\d{1,3}\b)?|\B\.\d+)`)

// longestNumber bounds the digits that are compared, since exact arithmetic on them takes more than linear time.
const longestNumber = 1000

// lastNumber gives the last number in a text exactly, or nil.
func lastNumber(text string) *big.Rat {
	all := numbers().FindAllStringSubmatch(text, -1)
	if all == nil {
		return nil
	}
	sign, digits := all[len(all)-1][1], all[len(all)-1][2]
	if len(digits) > longestNumber {
		return nil
	}
	number, _ := new(big.Rat).SetString(strings.ReplaceAll(digits, ",", ""))
	if number != nil && sign != "" {
		number.Neg(number)
	}
	return number
}

// decimal reads a number as it was written, so that 0.3 is within 0.1 of 0.2.
func (d *draft) decimal(key string) *big.Rat {
	number, ok := d.Float(key)
	if !ok {
		return nil
	}
	if whole, isWhole := d.Values()[key].(int64); isWhole {
		return new(big.Rat).SetInt64(identify(d, key, whole))
	}
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(identify(d, key, number), 'g', -1, 64))
	return exact
}

func readNumeric(d *draft) scorer {
	d.Refuse("tolerance", "it would bound the score, and not the number: write abs_tolerance or rel_tolerance")
	value := d.decimal("value")
	if value != nil {
		d.supplies = NeedsNumber
	}
	margin := func(key string) *big.Rat {
		number := d.decimal(key)
		if number == nil {
			return new(big.Rat)
		}
		if number.Sign() < 0 {
			d.Problem(key, "%s must not be below 0", key)
		}
		return number
	}
	absolute, relative := margin("abs_tolerance"), margin("rel_tolerance")
	written := record.Compact(d.identity["value"])
	return pure(func(s subject) (outcome, error) {
		wanted, name := value, written
		if value == nil {
			wanted, name = lastNumber(formatVariable(s.Expected)), "expected"
		}
		switch {
		case value == nil && s.Expected == nil:
			return outcome{}, errNoExpected
		case wanted == nil:
			return outcome{}, errors.New("the case's expected holds no number")
		}
		found := lastNumber(s.output)
		if found == nil {
			return outcome{reason: "the answer holds no number"}, nil
		}
		gap := new(big.Rat).Sub(found, wanted)
		side := "above"
		if gap.Sign() < 0 {
			side = "below"
		}
		share := new(big.Rat).Mul(relative, new(big.Rat).Abs(wanted))
		near := gap.Abs(gap).Cmp(absolute) <= 0 || gap.Cmp(share) <= 0
		const verdict = "the answer's last number is %s %s"
		return either(near, fmt.Sprintf(verdict, "within tolerance of", name), fmt.Sprintf(verdict, side, name)), nil
	})
}
