// Package exchange carries elections and scores from a data owner, who keeps
// the text, to a repository that may hold only tokens.
package exchange

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/owner/projection"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

const (
	version    = 1
	versionKey = "export_version"
)

// header is the first line. Its counts show a file that was cut short.
type header struct {
	Version     int    `json:"export_version"`
	Tenant      string `json:"tenant"`
	Suite       string `json:"suite"`
	NameTable   string `json:"name_table"`
	Elections   int    `json:"elections"`
	Projections int    `json:"projections"`

	Approver ledger.Approver `json:"approver,omitzero"`
}

// Bundle is all that is exported at once.
type Bundle struct {
	Tenant, Suite, NameTable string
	// Elections is in the order they were made, so that branches which import them agree line by line.
	Elections []ledger.Election
	// Projection is nil while the owner has no baseline.
	Projection *record.Run
	// Approver is zero unless the projection is a baseline that was approved at the review page.
	Approver ledger.Approver
}

// IsBaseline reports whether the owner approved the projection.
func (b *Bundle) IsBaseline() bool { return b.Projection != nil && b.Projection.PromotedAt != "" }

func (b *Bundle) write(w io.Writer) error {
	h := &header{Version: version, Tenant: b.Tenant, Suite: b.Suite, NameTable: b.NameTable, Approver: b.Approver}
	h.Elections = len(b.Elections)
	entries := []any{h}
	for _, election := range b.Elections {
		entries = append(entries, election)
	}
	if b.Projection != nil {
		h.Projections, entries = 1, append(entries, b.Projection)
	}
	for _, entry := range entries {
		line, err := record.Line(entry)
		if err != nil {
			return err
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// Read reads the export in a file.
func Read(file string) (*Bundle, error) {
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > record.MaxDocumentBytes) {
		return nil, fmt.Errorf("%s is not a file of at most 1 GiB; %s", file, exportAgain)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return Parse(file, data)
}

// Parse reads an export, which errors call file, and refuses one that is not text-free.
func Parse(file string, data []byte) (*Bundle, error) {
	var h header
	var b Bundle
	for number, line := range register.Lines(data) {
		var err error
		switch {
		case h.Version == 0:
			h, err = parseHeader(line)
			b.Tenant, b.Suite, b.NameTable, b.Approver = h.Tenant, h.Suite, h.NameTable, h.Approver
		case len(b.Elections) < h.Elections:
			err = b.parseElection(line)
		case b.Projection == nil && h.Projections == 1:
			err = b.parseProjection(line)
		default:
			err = errors.New("the export should have ended before this line")
		}
		if errors.Is(err, record.ErrTooNew) {
			return nil, fmt.Errorf("%s:%d: %w", file, number, err)
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w; %s", file, number, err, exportAgain)
		}
	}
	if h.Version == 0 || len(b.Elections) != h.Elections || b.Projection == nil && h.Projections != 0 {
		return nil, fmt.Errorf("%s is cut short; %s", file, exportAgain)
	}
	return &b, nil
}

var exportAgain = fmt.Sprintf("nothing was imported: ask the data owner for the file that %s writes", remedy.Export)

func parseHeader(line []byte) (h header, err error) {
	if found := gjson.GetBytes(line, versionKey); found.Num > version {
		return h, fmt.Errorf("%s %v is newer than this digline's %d: %w",
			versionKey, found.Num, version, record.ErrTooNew)
	}
	err = json.Unmarshal(line, &h, json.RejectUnknownMembers(true))
	named := record.IsName(h.Tenant) && record.IsName(h.Suite) && ledger.IsToken(h.NameTable)
	if err != nil || h.Version != version || !named {
		return h, errors.New("not the first line of an export")
	}
	return h, h.Approver.Validate()
}

func (b *Bundle) parseElection(line []byte) error {
	election, err := ledger.ParseLine[ledger.Election](line)
	if err == nil && !election.Imported() {
		err = errors.New("case_id must be a token")
	}
	if err != nil {
		return fmt.Errorf("the election is not text-free: %w", err)
	}
	b.Elections = append(b.Elections, election)
	return nil
}

func (b *Bundle) parseProjection(line []byte) (err error) {
	b.Projection, err = record.Decode(line)
	if err != nil {
		return fmt.Errorf("the projection cannot be read: %w", err)
	}
	if err := projection.Verify(b.Projection); err != nil {
		return fmt.Errorf("the projection is not text-free: %w", err)
	}
	switch run := b.Projection; {
	case run.Tenant != b.Tenant || run.Suite != b.Suite || run.NameTable() != b.NameTable:
		return errors.New("the projection is of another suite or name table than the first line says")
	case b.IsBaseline() && (run.IsPartial() || run.RejudgedFrom != ""):
		return errors.New("a partial or rejudged run cannot be a baseline")
	}
	return nil
}
