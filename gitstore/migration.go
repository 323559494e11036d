package gitstore

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

// Migration is what became of one file.
type Migration struct {
	Path string
	// From is the schema it had; Before and After are its content.
	From          int
	Before, After []byte
	// Refusal names the file and says why it was left as it is.
	Refusal error
}

// MigrationTally counts the files of a Migrate.
type MigrationTally struct {
	Migrated int `json:"migrated"`
	Current  int `json:"already_current"`
	Refused  int `json:"refused"`
}

// Originals is the ignored folder that holds what each migrated file was before.
func (l Layout) Originals() string { return path.Join(l.Runs(), ".originals") }

// Migrate rewrites the suite's runs, then its baseline, in the current schema,
// and tells visit of each that was older or is refused. It renames nothing.
// A refusal stops no other file; a failure to write stops all.
func (s *Store) Migrate(dryRun bool, visit func(Migration) error) (tally MigrationTally, err error) {
	files, err := s.filesIn(s.Runs(), isDocument)
	if err != nil {
		return tally, err
	}
	for _, file := range append(files, s.Baseline()) {
		migration, _ := s.planMigration(file)
		if migration.After != nil && !dryRun {
			migration, err = s.rewrite(file)
			if err != nil {
				return tally, err
			}
		}
		switch {
		case migration.Refusal != nil:
			tally.Refused++
		case migration.After != nil:
			tally.Migrated++
		case migration.Before != nil:
			tally.Current++
			continue
		default: // there is no such file
			continue
		}
		if err := visit(migration); err != nil {
			return tally, err
		}
	}
	return tally, nil
}

// planMigration leaves After nil when there is nothing to write.
func (s *Store) planMigration(file string) (migration Migration, key string) {
	migration.Path = file
	if file != s.Baseline() && s.readSound(file) != nil {
		migration.Before = []byte{} // it is current, and nobody is shown it
		return migration, ""
	}
	migration.Before, migration.Refusal = s.ReadFile(file)
	if migration.Before == nil || migration.Refusal != nil {
		return migration, ""
	}
	if file == s.Baseline() && record.NeedsDetails(migration.Before) { // that form has had only one schema
		_, migration.Refusal = s.ReadBaseline()
		return migration, ""
	}
	upgraded, err := s.upgrade(file, migration.Before)
	switch {
	case err != nil:
		migration.Refusal = err
	case len(upgraded.Data) > record.MaxDocumentBytes:
		migration.Refusal = fmt.Errorf("%s: %w", file, errTooLarge)
	case upgraded.From != record.SchemaVersion:
		migration.From, migration.After, key = upgraded.From, upgraded.Data, upgraded.Run.Key()
	}
	return migration, key
}

// rewrite reads the file again under the lock, which a promotion or deletion may have held meanwhile.
func (s *Store) rewrite(file string) (migration Migration, err error) {
	err = s.Locked(func() error {
		var key string
		migration, key = s.planMigration(file)
		if migration.After == nil {
			return nil
		}
		// Named by its content, so that no copy replaces another.
		sum := sha256.Sum256(migration.Before)
		original := path.Join(s.Originals(), fmt.Sprintf("%s.schema%d.%x.json", key, migration.From, sum[:6]))
		if err := s.write(original, disk.Bytes(migration.Before)); err != nil {
			return err
		}
		var attributes []Edit
		if file == s.Baseline() {
			attributes, err = s.AttributeEdits()
			if err != nil {
				return err
			}
		}
		return s.Apply(append(attributes, Replace(file, migration.After))...)
	})
	return migration, err
}

// PruneOriginals removes the copies that Migrate kept, and lists them.
func (s *Store) PruneOriginals(dryRun bool) ([]string, error) {
	files, err := s.filesIn(s.Originals(), isDocument)
	if err != nil || dryRun || len(files) == 0 {
		return files, err
	}
	return files, s.Locked(func() error { return s.Apply(Removals(files)...) })
}
