// Package names keeps, at a data owner's side, what each token stands for.
// The table is never in git, and nothing else can resolve a token.
package names

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

const version = 1

// Kind is what sort of text a row holds. One text has a token for each kind.
type Kind string

// A Digest is a hash that could be guessed back to its text.
const (
	CaseID      Kind = "case_id"
	Group       Kind = "group"
	VerdictName Kind = "verdict_name"
	AssertionID Kind = "assertion_id"
	Path        Kind = "path"
	ConfigKey   Kind = "config_key"
	ConfigValue Kind = "config_value"
	Judge       Kind = "judge_identity"
	MetadataKey Kind = "metadata_key"
	Evidence    Kind = "evidence_id"
	Digest      Kind = "digest"
	Approver    Kind = "approver"
)

// Row is one token with what it stands for.
type Row struct {
	Token string `json:"token"`
	Kind  Kind   `json:"kind"`
	Text  string `json:"text"`
	// Elected marks the token under which a case's election is exported.
	Elected bool `json:"elected,omitzero"`
}

type header struct {
	Version int    `json:"name_table_version"`
	ID      string `json:"table"`
}

type name struct {
	kind Kind
	text string
}

// Rows is a suite's table as it was read, with what was minted or erased since.
type Rows struct {
	// ID tells this table's projections from another's.
	ID string

	file    string
	rows    []Row
	tokens  map[name]string
	changed bool
}

func fileOf(layout gitstore.Layout, extension string) string {
	return path.Join(layout.NameTable(), layout.Suite+extension)
}

// Exists reports whether the suite has a table.
func Exists(store *gitstore.Store) bool {
	data, _ := store.ReadFile(fileOf(store.Layout, ".jsonl")) // Read reports one that cannot be read
	return data != nil
}

// Read reads the table without owning it. One that does not exist is empty.
func Read(store *gitstore.Store) (*Rows, error) {
	file := fileOf(store.Layout, ".jsonl")
	data, err := store.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return &Rows{ID: ledger.NewToken(), file: file, tokens: map[name]string{}, changed: true}, nil
	}
	return parse(file, data)
}

func parse(file string, data []byte) (*Rows, error) {
	r := &Rows{file: file, tokens: map[name]string{}}
	damaged := func(line int) error {
		return fmt.Errorf("%s:%d: not a line of a name table: "+
			"restore the file from a backup, since a new table would share no token with earlier exports", file, line)
	}
	taken := map[string]bool{}
	for number, line := range register.Lines(data) {
		if record.CheckDepth(line) != nil {
			return nil, damaged(number)
		}
		if r.ID == "" {
			var h header
			if err := json.Unmarshal(line, &h); h.Version > version {
				return nil, fmt.Errorf("%s: name_table_version %d is newer than this digline's %d: %w",
					file, h.Version, version, record.ErrTooNew)
			} else if err != nil || h.Version != version || !ledger.IsToken(h.ID) {
				return nil, damaged(number)
			}
			r.ID = h.ID
			continue
		}
		var row Row
		isRow := json.Unmarshal(line, &row) == nil && ledger.IsToken(row.Token)
		if !isRow || taken[row.Token] || r.Token(row.Kind, row.Text) != "" {
			return nil, damaged(number)
		}
		taken[row.Token] = true
		r.add(row)
	}
	if r.ID == "" {
		return nil, damaged(1)
	}
	return r, nil
}

func (r *Rows) add(row Row) {
	r.rows, r.tokens[name{row.Kind, row.Text}] = append(r.rows, row), row.Token
}

// Token gives the token of a text, or "" when it has none.
func (r *Rows) Token(kind Kind, text string) string { return r.tokens[name{kind, text}] }

// Mint gives the token of a text, which is new only if it had none.
func (r *Rows) Mint(kind Kind, text string) string {
	if r.Token(kind, text) == "" {
		r.add(Row{Token: ledger.NewToken(), Kind: kind, Text: text})
		r.changed = true
	}
	return r.Token(kind, text)
}

// Scratch gives rows with the same tokens, for minting that is not to be stored.
func (r *Rows) Scratch() *Rows { return &Rows{tokens: maps.Clone(r.tokens)} }

// Lookup gives the row of a token.
func (r *Rows) Lookup(token string) (Row, bool) {
	if i := slices.IndexFunc(r.rows, func(row Row) bool { return row.Token == token }); i >= 0 {
		return r.rows[i], true
	}
	return Row{}, false
}

// All lists the rows, oldest first.
func (r *Rows) All() []Row { return r.rows }

// Erase removes a row and leaves no mark of it.
func (r *Rows) Erase(row Row) {
	r.rows = slices.DeleteFunc(r.rows, func(held Row) bool { return held == row })
	delete(r.tokens, name{row.Kind, row.Text})
	r.changed = true
}

// Edits stores what was minted or erased. It is empty when nothing was.
func (r *Rows) Edits() []gitstore.Edit {
	if !r.changed {
		return nil
	}
	return []gitstore.Edit{{Path: r.file, Content: func(w io.Writer) error {
		lines := jsontext.NewEncoder(w)
		err := json.MarshalEncode(lines, header{Version: version, ID: r.ID})
		for i := 0; err == nil && i < len(r.rows); i++ {
			err = json.MarshalEncode(lines, r.rows[i])
		}
		return err
	}}}
}
