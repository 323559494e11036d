package names

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/gofrs/flock"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/disk"
)

// Table is the right to change a suite's name table, which one process has at a time.
type Table struct {
	store *gitstore.Store
	owner *flock.Flock
}

// Own takes the table until Close, or refuses because another process has it.
func Own(store *gitstore.Store) (*Table, error) {
	if err := store.Locked(func() error { return prepare(store) }); err != nil {
		return nil, err
	}
	file, err := store.Locate(fileOf(store.Layout, ".lock"))
	if err != nil {
		return nil, err
	}
	t := &Table{store: store, owner: flock.New(file, flock.SetPermissions(0o666))}
	switch owned, err := t.owner.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the name table: %w", err)
	case !owned:
		return nil, fmt.Errorf("another digline owns the name table of suite %s: "+
			"stop its review page with Ctrl-C (saved drafts are kept), or let its export end, and try again",
			store.Suite)
	}
	return t, nil
}

// prepare hides the folder from git before it holds a name, and removes the
// copies that a crash left, in which an erased row would live on.
func prepare(store *gitstore.Store) error {
	const everything = "*\n"
	ignore := path.Join(store.NameTable(), ".gitignore")
	current, err := store.ReadFile(ignore)
	if err == nil && string(current) != everything {
		err = store.Apply(gitstore.Replace(ignore, []byte(everything)))
	}
	if err != nil {
		return err
	}
	entries, err := store.ReadFolder(store.NameTable())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), disk.TemporaryPrefix) {
			err = errors.Join(err, store.Apply(gitstore.Edit{Path: path.Join(store.NameTable(), entry.Name())}))
		}
	}
	return err
}

// Close gives the table up.
func (t *Table) Close() error { return t.owner.Close() }

// Update runs change on the stored rows, under the store's lock. change
// applies their Edits, together with whatever else names the new tokens.
func (t *Table) Update(change func(*Rows) error) error {
	return t.store.Locked(func() error {
		rows, err := Read(t.store)
		if err != nil {
			return err
		}
		return change(rows)
	})
}
