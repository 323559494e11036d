package gitstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/digline/digline-go/internal/plumbing/disk"
)

// ApplyWith replaces a file outside the store and makes the edits inside it,
// all or none. The caller holds the lock, and has resolved links in file.
//
// The file is staged in the store as the first step of the intent, and moving
// it out decides the whole change. That step has no fingerprints, so whoever
// finds the intent abandons it while the staged file is there and finishes it
// once that is gone. Recovery therefore never writes outside the store.
func (s *Store) ApplyWith(file string, data []byte, edits ...Edit) error {
	if err := s.refuseIgnoredEdits(edits); err != nil {
		return err
	}
	leaving, err := s.stageLeaving(file, data)
	steps := []step{leaving}
	for i := 0; err == nil && i < len(edits); i++ {
		var staged step
		staged, err = s.stage(edits[i])
		steps = append(steps, staged)
	}
	if err == nil {
		err = s.writeIntent(steps)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("write %s: %w", file, err), s.abandon(steps))
	}
	if err := disk.Rename(s.onDisk(s.stagedFor(leaving)), s.onDisk(file)); err != nil {
		// The move may have happened all the same, which the intent can tell.
		return errors.Join(fmt.Errorf("write %s: %w", file, err), s.finishIntent())
	}
	changed, err := s.finish(steps)
	if err != nil {
		return fmt.Errorf("%w; the next digline command finishes this change", err)
	} else if changed != "" {
		return fmt.Errorf("%s is written, but another program changed %s meanwhile: look at `git status`",
			file, changed)
	}
	return nil
}

// stageLeaving gives the staged file the permissions of the one that it replaces.
func (s *Store) stageLeaving(file string, data []byte) (step, error) {
	leaving := step{Path: s.Tenant + "/runs/.leaving"}
	beside, err := s.Locate(s.fileOf(leaving))
	if err != nil {
		return leaving, err
	}
	temporary, err := disk.Stage(beside, 0o666, disk.Bytes(data))
	if err != nil {
		return leaving, err
	}
	leaving.Staged = filepath.Base(temporary)
	if old, err := os.Stat(s.onDisk(file)); err == nil {
		return leaving, os.Chmod(temporary, old.Mode().Perm())
	}
	return leaving, disk.MakeFolder(filepath.Dir(s.onDisk(file)))
}
