// Package decision reads architecture decision records and says which of them
// govern a change. It only reads and advises: nothing here ratifies a record.
package decision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Status is where a record stands.
type Status string

// The statuses, as adrkit names them.
const (
	Draft      Status = "draft"
	Proposed   Status = "proposed"
	Accepted   Status = "accepted"
	Rejected   Status = "rejected"
	Superseded Status = "superseded"
	Deprecated Status = "deprecated"
)

// Severity is the weight of a finding. Only an error fails a command.
type Severity string

// The severities.
const (
	Error Severity = "error"
	Warn  Severity = "warn"
	Info  Severity = "info"
)

// Finding is one thing wrong with a record or a marker.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Path     string   `json:"path"`
	Line     int      `json:"line,omitzero"`
	ID       string   `json:"id,omitzero"`
	Field    string   `json:"field,omitzero"`
	Pattern  string   `json:"pattern,omitzero"`
}

// The rules that other code tells apart.
const (
	ruleUnreadable = "file-read"
	ruleUnparsable = "frontmatter-parse"
	ruleSkipped    = "corpus-file-skipped"
	ruleOneWayDoor = "one-way-door-disallows-auto"
)

var unreadable = Finding{Rule: ruleUnreadable, Severity: Error}

func (f Finding) isError() bool { return f.Severity == Error }

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
}

// entry is one record. A record with errors is kept as far as it could be
// read, so that a slip in one field does not stop it from governing.
type entry struct {
	path, id, title, text string
	// status is empty when the file could not be read at all.
	status       Status
	supersededBy string
	links        []link
	deciders     []string
	affects      []affect
	review       reviewState
	findings     []Finding
}

// link is a record's reference to another.
type link struct {
	field, id string
	line      int
}

// affect is a path pattern that can fire.
type affect struct {
	pattern string
	globs   []string
	negate  bool
}

// reviewState is how far a proposal has come. Absent times are zero.
type reviewState struct {
	started                                    bool
	tier                                       string
	queuedAt, escalatedAt, decidedAt, reviewBy time.Time
	slaDays, quorum                            *int
	approvals                                  int
	openObjections, resolvedObjections         int
}

func (e *entry) report(f Finding, format string, args ...any) {
	f.Path, f.Message = e.path, fmt.Sprintf(format, args...)
	e.findings = append(e.findings, f)
}
