package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// maxBadRows is how many bad rows are named before reading stops.
const maxBadRows = 10

// tail watches a log go by, to know a last line that has no end yet.
type tail struct {
	source   io.Reader
	newlines int
	ended    bool
}

func (t *tail) Read(p []byte) (int, error) {
	n, err := t.source.Read(p)
	t.newlines += bytes.Count(p[:n], []byte("\n"))
	t.ended = errors.Is(err, io.EOF)
	return n, err
}

func (t *tail) isOpen(line int) bool { return t.ended && line == t.newlines+1 }

// ReadLog streams the rows of a log that may be growing. An error from visit
// makes that row a bad one, and bad rows come back together, named by line. A
// last line that is still being written is skipped, and torn then says so.
// labels lists all that the label may be, or is nil if it is free text.
func ReadLog(
	name string, source io.Reader, fields *suite.Fields, labels []string, visit func(input.Row) error,
) (torn string, _ error) {
	log := &tail{source: source}
	isTable := input.IsTable(name)
	var bad []string
	anyGood := false
	for row, err := range input.Rows(name, log, layoutOf(fields)) {
		if mayBeCutShort(row, fields, labels) {
			torn = fmt.Sprintf("%s:%d: skipped the last row, whose %s may be cut short: "+
				"if it is whole, end the file with a line break", name, row.Line, words.Line(row.Unended))
			continue
		}
		// A row of a table can be cut short and still parse.
		line, mayBeCut := row.Line, isTable
		if fault, ok := errors.AsType[*input.Error](err); ok {
			line, mayBeCut, err = fault.Line, isTable || input.IsLines(name), errors.New(fault.Cause)
		} else if err == nil {
			err = visit(row)
		}
		if err == nil {
			anyGood = true
			continue
		}
		place, cause := name, words.Line(words.Clip(err.Error(), 400))
		if line > 0 {
			place = fmt.Sprintf("%s:%d", name, line)
		}
		if mayBeCut && anyGood && log.isOpen(line) {
			torn = fmt.Sprintf("%s: skipped the last line, which seems to be still being written (%s)", place, cause)
			continue
		}
		bad = append(bad, place+": "+cause)
		if len(bad) == maxBadRows {
			bad = append(bad, "the rest of the log was not read")
			break
		}
	}
	if bad != nil {
		return "", errors.New(strings.Join(bad, "\n"))
	}
	return torn, nil
}

// mayBeCutShort reports whether a table ends in a cell that is read, and that could be the start of a longer one.
func mayBeCutShort(row input.Row, fields *suite.Fields, labels []string) bool {
	column := row.Unended
	if column == "" {
		return false
	}
	if column == fields.Label {
		cell := strings.ToLower(Text(row.Values[column]))
		continues := func(label string) bool {
			rest, starts := strings.CutPrefix(strings.ToLower(label), cell)
			return starts && rest != ""
		}
		return labels == nil || slices.ContainsFunc(labels, continues)
	}
	vars, _ := ReadVars(row.Values, fields, true) // reading the row reports its faults
	_, isVariable := vars[strings.TrimPrefix(column, "vars.")]
	return isVariable || slices.Contains(layoutOf(fields).Columns, column)
}
