package input

import "strings"

// withHint adds, to a syntax error, a likely cause that is hard to see in an
// editor. It looks at the line blamed and the one before, as parsers run on.
func withHint(fault *Error, text string) *Error {
	var above, blamed string
	number := 0
	for line := range strings.Lines(text) {
		if number++; number > fault.Line {
			break
		}
		above, blamed = blamed, line
	}
	return hintFrom(fault, above+blamed)
}

func hintFrom(fault *Error, near string) *Error {
	switch {
	case strings.HasPrefix(near, "```") || strings.Contains(near, "\n```"):
		fault.Cause += "; remove the ``` lines around the text"
	case strings.Contains(near, "\u00a0"):
		fault.Cause += "; there is a no-break space here or just above: retype it as a plain one"
	case strings.ContainsAny(near, "“”"):
		fault.Cause += `; there are curly quotes here or just above: use " around text`
	}
	return fault
}
