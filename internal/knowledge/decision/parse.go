package decision

import (
	"errors"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/input"
)

const maxRecordBytes = 1 << 20

// parse reads a record in any dialect. Front matter wins over the prose.
func parse(file string, data []byte) *entry {
	e := &entry{path: file, id: idOfFile(file)}
	if len(data) > maxRecordBytes {
		e.report(unreadable, "larger than the limit of %d MiB for a record", maxRecordBytes>>20)
		return e
	}
	page, err := input.ReadPage(data)
	if fault, ok := errors.AsType[*input.Error](err); ok {
		e.report(Finding{Rule: ruleUnparsable, Severity: Error, Line: fault.Line}, "%s", fault.Cause)
		return e
	} else if err != nil {
		e.report(unreadable, "%v", err)
		return e
	}
	e.text = page.Text
	e.readFrontMatter(page.Front)
	if e.title == "" || e.status == "" {
		e.readProse(page.Body, 1+strings.Count(page.Text[:len(page.Text)-len(page.Body)], "\n"))
	}
	if e.status == "" {
		e.status = Proposed
		e.report(Finding{Rule: "status-unknown", Severity: Warn, Field: "status"},
			"no status is recognised, so the record counts as proposed; write one of %s", statusNames)
	}
	if e.title == "" {
		e.report(Finding{Rule: "title-missing", Severity: Warn, Field: "title"},
			"no title; start the text with a # heading")
	}
	e.title = clip(e.title)
	return e
}
