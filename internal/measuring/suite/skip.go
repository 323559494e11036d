package suite

import "errors"

// ErrSkipped is a Source's answer for a file of cases that is to be left out of the suite.
var ErrSkipped = errors.New("it was not read")
