// Package seeded makes the property tests that import it draw the same values
// on every run, unless RAPID_SEED or -rapid.seed asks for others.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // it defines the flag
)

func init() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // it takes any number
	}
}
