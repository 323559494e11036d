package names

import (
	"strings"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

// A data owner has no commit to sign an election. The export takes its place,
// and until then a file holds the time of the oldest election that is waiting.

func unexportedFile(layout gitstore.Layout) string { return fileOf(layout, ".unexported") }

// UnexportedSince gives the time of the oldest election that no export holds, or zero.
func UnexportedSince(store *gitstore.Store) (time.Time, error) {
	data, err := store.ReadFile(unexportedFile(store.Layout))
	if data == nil {
		return time.Time{}, err
	}
	since, err := record.ParseTime(strings.TrimSpace(string(data)))
	if err != nil {
		return since, remedy.Errorf("%s holds no time: type %s, which removes it",
			unexportedFile(store.Layout), remedy.Export.With("--out", "FILE"))
	}
	return since, nil
}

// NoteElection gives the edits that go with an election made at now.
func NoteElection(store *gitstore.Store, now time.Time) ([]gitstore.Edit, error) {
	if since, err := UnexportedSince(store); err != nil || !since.IsZero() {
		return nil, err
	}
	return []gitstore.Edit{gitstore.Replace(unexportedFile(store.Layout), []byte(record.FormatTime(now)+"\n"))}, nil
}

// NoteExport is the edit that follows an export of every election.
func NoteExport(layout gitstore.Layout) gitstore.Edit {
	return gitstore.Edit{Path: unexportedFile(layout)}
}
