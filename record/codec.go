package record

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// MaxDocumentBytes is the largest document that is read or written.
const MaxDocumentBytes = 1 << 30

// ErrTooNew is wrapped when a later digline wrote a document.
var ErrTooNew = errors.New("upgrade digline")

// VersionError refuses a document of another schema.
type VersionError struct {
	Found int
	// Run is the document, not validated, if it fits today's types.
	Run *Run
}

// TooNew reports whether a later digline wrote the document.
func (e *VersionError) TooNew() bool { return e.Found > SchemaVersion }

// Is makes a later schema match ErrTooNew.
func (e *VersionError) Is(target error) bool { return target == ErrTooNew && e.TooNew() }

func (e *VersionError) Error() string {
	if e.TooNew() {
		return fmt.Sprintf("schema %d is newer than this digline's %d: %v", e.Found, SchemaVersion, ErrTooNew)
	}
	return fmt.Sprintf("schema %d is older than %d", e.Found, SchemaVersion)
}

// Decode reads and validates a document of the current schema. Any other
// schema gives a *VersionError. The run's Provenance is never nil.
func Decode(data []byte) (*Run, error) {
	var run Run
	err := json.Unmarshal(data, &run)
	// The known keys bound their own depth, so as a rule no second pass is needed.
	if err != nil || hasUnknown(reflect.ValueOf(&run)) {
		if at := tooDeepAt(data, MaxDepth); at >= 0 {
			return nil, fmt.Errorf("line %d: %w", LineAt(data, int64(at)), ErrTooDeep)
		}
	}
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); err != nil && !isSyntax {
		// Another schema may give a key another type.
		version, _ := strconv.Atoi(gjson.GetBytes(data, "schema_version").Raw)
		if version != 0 && version != SchemaVersion {
			return nil, &VersionError{Found: version}
		}
	}
	if err != nil {
		return nil, located(data, err)
	}
	unversioned := run.Provenance != nil && run.Provenance.IsZero()
	run.Provenance = run.provenance()
	if run.SchemaVersion != SchemaVersion {
		return nil, &VersionError{Found: run.SchemaVersion, Run: &run}
	}
	if unversioned {
		return nil, errNoProvenanceVersion
	}
	if err := run.Validate(); err != nil {
		return nil, err
	}
	return &run, nil
}

// located gives an error of the JSON library the line of data that it is about.
func located(data []byte, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: not valid JSON: %w", LineAt(data, syntax.ByteOffset), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case semantic.JSONPointer == "":
		return errNotAnObject
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("line %d: %q does not belong there", LineAt(data, semantic.ByteOffset), semantic.JSONPointer)
	}
	return fmt.Errorf("line %d: %q has the wrong type", LineAt(data, semantic.ByteOffset), semantic.JSONPointer)
}

var verdictLists = sync.Pool{New: func() any { return new([]Verdict) }}

// UnmarshalJSONFrom reads the verdicts into a list that is used again, and keeps
// a copy of just their size: to grow a list for each case doubles a run's memory.
func (c *Case) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type fields Case
	list := verdictLists.Get().(*[]Verdict)
	defer verdictLists.Put(list)
	c.Verdicts = (*list)[:0]
	err := json.UnmarshalDecode(dec, (*fields)(c))
	if len(c.Verdicts) > 0 {
		*list = c.Verdicts
	}
	c.Verdicts = append([]Verdict{}, c.Verdicts...)
	return err
}

// LineAt is the line, counted from 1, on which a byte offset of data lies.
func LineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}
