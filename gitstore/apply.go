package gitstore

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

// Edit is a change to one file of the store.
type Edit struct {
	Path string
	// Content writes the new file. Nil removes it.
	Content func(io.Writer) error
}

// Replace is the Edit that gives a file these bytes.
func Replace(file string, data []byte) Edit { return Edit{Path: file, Content: disk.Bytes(data)} }

// step is an Edit whose content is already on disk.
type step struct {
	// Path starts from the store's folder, wherever that is opened from.
	Path string `json:"path"`
	// Staged names the temporary file beside Path; it is empty for a removal.
	Staged string `json:"staged,omitzero"`
	// Before and After are the SHA-256 of the file's old and new content.
	Before []byte `json:"before,omitzero"`
	After  []byte `json:"after,omitzero"`
}

func (s *Store) intentFile() string { return s.inTenant("runs", ".intent") }

func (s *Store) fileOf(next step) string { return path.Join(s.folder(), next.Path) }

func (s *Store) stagedFor(next step) string {
	return path.Join(path.Dir(s.fileOf(next)), next.Staged)
}

// Apply makes all the edits, in order, or none. The caller holds the lock.
//
// The new files are staged, then the list of steps is stored. From there on,
// whoever next opens the store finishes what a crash left undone.
func (s *Store) Apply(edits ...Edit) error {
	if err := s.refuseIgnoredEdits(edits); err != nil {
		return err
	}
	switch {
	case len(edits) == 0:
		return nil
	case len(edits) == 1 && edits[0].Content != nil: // one rename is atomic by itself
		return s.write(edits[0].Path, edits[0].Content)
	}
	steps := make([]step, 0, len(edits))
	for _, edit := range edits {
		staged, err := s.stage(edit)
		steps = append(steps, staged)
		if err != nil {
			return errors.Join(fmt.Errorf("write %s: %w", edit.Path, err), s.discard(steps))
		}
	}
	if err := s.writeIntent(steps); err != nil {
		return errors.Join(err, s.abandon(steps))
	}
	changed, err := s.finish(steps)
	if err != nil {
		return fmt.Errorf("%w; the next digline command finishes this change", err)
	} else if changed != "" {
		return fmt.Errorf("another program changed %s meanwhile: look at `git status`, and try again", changed)
	}
	return nil
}

func (s *Store) refuseIgnoredEdits(edits []Edit) error {
	var files []string
	for _, edit := range edits {
		if edit.Content != nil && !IsPrivate(edit.Path) {
			files = append(files, edit.Path)
		}
	}
	return s.RefuseIgnored(files...)
}

func (s *Store) stage(edit Edit) (step, error) {
	staged := step{Path: strings.TrimPrefix(path.Clean(edit.Path), s.folder()+"/")}
	full, err := s.Locate(edit.Path)
	if err != nil || edit.Content == nil {
		return staged, err
	}
	staged.Before, err = s.fingerprint(edit.Path)
	if err != nil {
		return staged, err
	}
	sum := sha256.New()
	hashing := func(w io.Writer) error { return edit.Content(io.MultiWriter(w, sum)) }
	temporary, err := disk.Stage(full, modeOf(edit.Path), hashing)
	if err != nil {
		return staged, err
	}
	staged.Staged, staged.After = filepath.Base(temporary), sum.Sum(nil)
	return staged, disk.SyncFolder(filepath.Dir(full))
}

func (s *Store) fingerprint(file string) ([]byte, error) {
	data, err := s.readDisk(file)
	sum := sha256.Sum256(data)
	return sum[:], err
}

func (s *Store) writeIntent(steps []step) error {
	return s.write(s.intentFile(), func(w io.Writer) error { return json.MarshalWrite(w, steps) })
}

func (s *Store) finishIntent() error {
	intent, err := s.ReadFile(s.intentFile())
	if err != nil || intent == nil {
		return err
	}
	var steps []step
	if err := json.Unmarshal(intent, &steps); err != nil {
		advice := "delete it and type " + remedy.Doctor.String()
		return &DamageError{Path: s.intentFile(), Cause: fmt.Errorf("it is damaged (%w)", err), Remedy: advice}
	}
	_, err = s.finish(steps)
	return err
}

// finish takes the steps. It stops at a file that changed since it was staged,
// as by a checkout, and names it: the user's content wins.
func (s *Store) finish(steps []step) (changed string, err error) {
	for i, next := range steps {
		applies, err := s.take(next)
		if err != nil {
			return "", fmt.Errorf("write %s: %w", s.fileOf(next), err)
		} else if !applies {
			return s.fileOf(next), s.abandon(steps[i:])
		}
	}
	return "", s.remove(s.intentFile())
}

// take performs a step, unless it was taken before or no longer applies.
func (s *Store) take(next step) (applies bool, err error) {
	if next.Staged == "" {
		return true, s.remove(s.fileOf(next))
	}
	from, errFrom := s.Locate(s.stagedFor(next))
	to, errTo := s.Locate(s.fileOf(next))
	current, errCurrent := s.fingerprint(s.fileOf(next))
	if err := errors.Join(errFrom, errTo, errCurrent); err != nil {
		return false, err
	}
	old, done := bytes.Equal(current, next.Before), bytes.Equal(current, next.After)
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		// Renamed already, unless something like `git clean` took the staged file.
		if old && !done {
			return false, nil
		}
		// The rename must be durable before any later step is.
		return true, disk.SyncFolder(filepath.Dir(to))
	}
	if !old && !done {
		return false, nil
	}
	return true, disk.Rename(from, to)
}

// abandon removes the intent first: while it stands, its staged files are needed.
func (s *Store) abandon(steps []step) error {
	if err := s.remove(s.intentFile()); err != nil {
		return err
	}
	return s.discard(steps)
}

func (s *Store) discard(steps []step) (err error) {
	for _, unused := range steps {
		if unused.Staged != "" {
			err = errors.Join(err, s.remove(s.stagedFor(unused)))
		}
	}
	return err
}

func (s *Store) remove(file string) error {
	full, err := s.Locate(file)
	if err != nil {
		return err
	}
	return disk.Remove(full)
}
