package check

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// matchTimeout bounds one search, since a pattern can backtrack without end.
var matchTimeout = 2 * time.Second

// mostTimeouts is how often a pattern may run out of time before it is given up.
// Otherwise a large suite would wait that long for every answer.
const mostTimeouts = 5

// backtrackingSlots bounds the memory of one search. The library's default gives up on answers of some tens of kilobytes.
const backtrackingSlots = 1 << 23

// pattern is a regular expression with the meaning that Python's re gives it.
type pattern struct {
	source   string
	compiled *regexp2.Regexp
	timeouts atomic.Int32
}

func compilePattern(source string) (*pattern, error) {
	translated, err := translate(source)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp2.Compile(translated, regexp2.OptionMaxBacktrackingStackSize(backtrackingSlots))
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		// Its own message would quote the translation.
		return nil, fmt.Errorf(fault.Code.String(), fault.Args...)
	} else if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTimeout
	return &pattern{source: source, compiled: compiled}, nil
}

func (p *pattern) search(text string) (bool, error) {
	if p.timeouts.Load() >= mostTimeouts {
		return false, fmt.Errorf("the pattern %s was given up, after %d searches that took over %v: look for a repeat inside a repeat", quoted(p.source), mostTimeouts, p.compiled.MatchTimeout)
	}
	found, err := p.compiled.MatchString(text)
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		p.timeouts.Add(1)
		return false, fmt.Errorf("the pattern %s did not finish in %v: look for a repeat inside a repeat", quoted(p.source), p.compiled.MatchTimeout)
	} else if err != nil {
		return false, fmt.Errorf("the pattern %s backtracks too deeply on this answer: repeat a character class, not a group", quoted(p.source))
	}
	return found, nil
}

func readRegex(d *draft) scorer {
	source := d.parameter("pattern")
	p, err := compilePattern(source)
	if err != nil {
		d.Problem("pattern", "pattern is not a valid regular expression: %v", err)
	}
	passed, failed := "the answer matches "+quoted(source), "the answer does not match "+quoted(source)
	return pure(func(s subject) (outcome, error) {
		found, err := p.search(s.output)
		return either(found, passed, failed), err
	})
}
