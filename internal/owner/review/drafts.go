package review

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

const draftVersion = 1

// storedDraft is a line of the drafts file. It holds its whole flag, since the
// application may have started a new file of flags by the next visit.
type storedDraft struct {
	Version   int            `json:"draft_version"`
	SourceID  string         `json:"source_id"`
	Vars      record.Values  `json:"vars"`
	Output    jsontext.Value `json:"output"`
	Verdict   string         `json:"verdict"`
	FlaggedAt time.Time      `json:"flagged_at"`
	Line      int            `json:"line"`
	Written   string         `json:"written"`
	Class     record.Label   `json:"class,omitzero"`
}

// draftsFile lies beside the name table, so that git ignores it and only the table's owner writes it.
func draftsFile(layout gitstore.Layout) string {
	return path.Join(layout.NameTable(), layout.Suite+".drafts")
}

func readDrafts(store *gitstore.Store) (map[string]*Correction, error) {
	file := draftsFile(store.Layout)
	data, err := store.ReadFile(file)
	if err != nil {
		return nil, err
	}
	drafts := map[string]*Correction{}
	for number, line := range register.Lines(data) {
		var d storedDraft
		errLine := json.Unmarshal(line, &d)
		output, errOutput := record.ParseValue(d.Output)
		if d.Version > draftVersion {
			return nil, fmt.Errorf("%s: draft_version %d is newer than this digline's %d: %w",
				file, d.Version, draftVersion, record.ErrTooNew)
		}
		err := cmp.Or(errLine, errOutput, record.CheckDepth(line))
		if err != nil || d.Version != draftVersion || len(d.Vars) == 0 {
			return nil, fmt.Errorf("%s:%d: not a draft: "+
				"copy what you need from that line, remove it, and start the page again", file, number)
		}
		vars := record.Object(d.Vars)
		flag := &Flag{
			Key: capture.ID(vars), SourceID: d.SourceID, Verdict: d.Verdict,
			Vars: vars, Output: output, FlaggedAt: d.FlaggedAt, line: d.Line,
		}
		drafts[flag.Key] = &Correction{Flag: flag, Written: d.Written, Class: d.Class}
	}
	return drafts, nil
}

// draftsEdit stores exactly these drafts. The file goes with the last one.
func draftsEdit(layout gitstore.Layout, drafts map[string]*Correction) gitstore.Edit {
	edit := gitstore.Edit{Path: draftsFile(layout)}
	if len(drafts) == 0 {
		return edit
	}
	edit.Content = func(w io.Writer) error {
		lines := jsontext.NewEncoder(w)
		for _, d := range oldestFirst(drafts) {
			err := json.MarshalEncode(lines, storedDraft{
				Version: draftVersion, SourceID: d.SourceID, Vars: record.Values(d.Vars),
				Output:  record.Style{}.Append(nil, d.Output),
				Verdict: d.Verdict, FlaggedAt: d.FlaggedAt.UTC(), Line: d.line, Written: d.Written, Class: d.Class,
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	return edit
}

// without gives a copy of the drafts, less those of these flags.
func (r *Review) without(keys ...string) map[string]*Correction {
	left := maps.Clone(r.drafts)
	for _, key := range keys {
		delete(left, key)
	}
	return left
}

// keep makes drafts the review's, once they are stored.
func (r *Review) keep(drafts map[string]*Correction) error {
	store := r.project.Store
	err := store.Locked(func() error { return store.Apply(draftsEdit(store.Layout, drafts)) })
	if err == nil {
		r.drafts = drafts
	}
	return err
}
