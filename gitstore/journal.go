package gitstore

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

// JournalInfo describes the journal of a run that was not stored, or that lacks some answers.
type JournalInfo struct {
	Key string
	// Files is one file for each attempt, oldest first, then its lock if it has one.
	Files []string
	// Live says that a process is writing it now. Otherwise it was abandoned.
	Live bool
}

func (l Layout) pending() string { return path.Join(l.Runs(), ".pending") }

func (l Layout) attempt(key string, number int) string {
	return path.Join(l.pending(), key+"."+strconv.Itoa(number)+".jsonl")
}

// The lock is a file of its own, because Windows lets nobody read a locked one.
func (l Layout) journalLock(key string) string { return path.Join(l.pending(), key+".lock") }

// attempts gives the sorted attempt numbers of each journal, by key.
func (s *Store) attempts() (map[string][]int, error) {
	entries, err := s.ReadFolder(s.pending())
	attempts := map[string][]int{}
	for _, entry := range entries {
		stem := strings.TrimSuffix(entry.Name(), ".jsonl")
		key := strings.TrimSuffix(stem, path.Ext(stem))
		number, _ := strconv.Atoi(strings.TrimPrefix(path.Ext(stem), "."))
		if record.IsName(key) && path.Base(s.attempt(key, number)) == entry.Name() {
			attempts[key] = append(attempts[key], number)
			slices.Sort(attempts[key])
		}
	}
	return attempts, err
}

// Journals lists the suite's journals, newest first. While the caller holds
// the store's lock, an abandoned one cannot become live.
func (s *Store) Journals() ([]JournalInfo, error) {
	attempts, err := s.attempts()
	if err != nil {
		return nil, err
	}
	journals := make([]JournalInfo, 0, len(attempts))
	for key, numbers := range attempts {
		info := JournalInfo{Key: key}
		for _, number := range numbers {
			info.Files = append(info.Files, s.attempt(key, number))
		}
		info.Live, err = s.isHeld(s.journalLock(key))
		switch {
		case err == nil:
			info.Files = append(info.Files, s.journalLock(key))
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
		journals = append(journals, info)
	}
	slices.SortFunc(journals, func(a, b JournalInfo) int { return cmp.Compare(b.Key, a.Key) })
	return journals, nil
}

// JournalOrigin is the part of a journal's first line that the store understands.
type JournalOrigin struct {
	Inputs       string          `json:"inputs"`
	Partial      *record.Partial `json:"partial"`
	RejudgedFrom string          `json:"rejudged_from,omitzero"`
	// Completes is the key of the run whose samples this one completes, if any.
	Completes string `json:"completes,omitzero"`
	// Kept says that the run is stored, and that its journal stays to ask again for what has no answer.
	Kept bool `json:"kept,omitzero"`
	// StoppedEarly says that every call was answered, and that it stays for a promotion to complete the samples.
	StoppedEarly bool `json:"stopped_early,omitzero"`
}

// Resumable reports whether the journal of a stored run was kept, to ask again for what has no answer.
func (s *Store) Resumable(key string) bool {
	origin := s.OriginOf(JournalInfo{Files: []string{s.attempt(key, 1)}})
	return origin.Kept && !origin.StoppedEarly
}

// OriginOf reads a journal's origin. It is empty when the first line cannot be read.
func (s *Store) OriginOf(journal JournalInfo) (origin JournalOrigin) {
	_ = s.readAttempt(journal.Files[0], func(_ string, _ bool, line []byte) error {
		return cmp.Or(json.Unmarshal(line, &origin), io.EOF)
	})
	return origin
}

func (s *Store) isHeld(file string) (bool, error) {
	full, err := s.Locate(file)
	if err != nil {
		return false, err
	}
	probe := flock.New(full, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free, err
}

// HasRun reports whether a run is stored under key.
func (s *Store) HasRun(key string) bool {
	_, err := s.stat(s.Run(key))
	return err == nil
}

// Journal is the lines that a run has written on its way. One process holds it at a time.
type Journal struct {
	store    *Store
	key      string
	lock     *flock.Flock
	attempts []int
}

// NewJournal holds the empty journal of a run that begins, and keeps the list of its inputs.
func (s *Store) NewJournal(key string, inputs Inputs) (*Journal, error) {
	j := &Journal{store: s, key: key}
	return j, s.Locked(func() error {
		if err := s.writeInputs(inputs); err != nil {
			return err
		}
		return j.hold()
	})
}

// OpenJournal holds an abandoned journal. It refuses one that is live or gone.
func (s *Store) OpenJournal(key string) (*Journal, error) {
	j := &Journal{store: s, key: key}
	return j, s.Locked(func() error {
		if err := j.hold(); err != nil {
			return err
		}
		attempts, err := s.attempts()
		if err != nil {
			return errors.Join(err, j.Close())
		}
		j.attempts = attempts[key]
		if len(j.attempts) == 0 {
			return errors.Join(remedy.Errorf("run %s is no longer unfinished: type %s", key, remedy.List), j.Remove())
		}
		return nil
	})
}

func (j *Journal) hold() error {
	if !record.IsName(j.key) {
		return fmt.Errorf("%q is not a run key", j.key)
	}
	full, err := j.store.makeRoomFor(j.store.journalLock(j.key))
	if err != nil {
		return err
	}
	j.lock = flock.New(full)
	// Journals holds the lock for an instant to see whether it is free.
	patience, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if _, err = j.lock.TryLockContext(patience, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("run %s is under way in another process: wait for it to end", j.key)
	}
	return err
}

// Read hands over every whole line of every attempt, oldest first, with its file
// and whether it opens that file. A last line that a crash cut short is left
// out, and so is one that nests too deep or is larger than a document.
func (j *Journal) Read(visit func(file string, first bool, line []byte) error) error {
	for _, number := range j.attempts {
		if err := j.store.readAttempt(j.store.attempt(j.key, number), visit); err != nil {
			return err
		}
	}
	return nil
}

// Rewrite replaces each attempt with what edit writes for its lines. The first attempt
// goes last, so that its first line can say that all were rewritten.
func (j *Journal) Rewrite(edit func(w io.Writer, first bool, line []byte) error) error {
	for _, number := range slices.Backward(j.attempts) {
		file := j.store.attempt(j.key, number)
		err := j.store.write(file, func(w io.Writer) error {
			editLine := func(_ string, first bool, line []byte) error { return edit(w, first, line) }
			return j.store.readAttempt(file, editLine)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) readAttempt(file string, visit func(file string, first bool, line []byte) error) error {
	full, err := s.Locate(file)
	if err != nil {
		return err
	}
	attempt, err := os.Open(full)
	if err != nil {
		return err
	}
	defer attempt.Close()
	lines := bufio.NewReaderSize(attempt, 64<<10)
	for start, end := int64(0), int64(0); ; start = end {
		// A line is measured before it is held, so one without an end takes no memory.
		piece, err := lines.ReadSlice('\n')
		for end += int64(len(piece)); errors.Is(err, bufio.ErrBufferFull); end += int64(len(piece)) {
			piece, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if end-start > record.MaxDocumentBytes {
			continue
		}
		line := make([]byte, end-start)
		if copy(line, piece) < len(line) {
			if _, err := attempt.ReadAt(line, start); err != nil {
				return err
			}
		}
		if record.CheckDepth(line) != nil {
			continue
		}
		if err := visit(file, start == 0, line); err != nil {
			return err
		}
	}
}

// Close lets go of the journal and leaves it to be resumed.
func (j *Journal) Close() error { return j.lock.Close() }

// Remove deletes the journal and lets go of it. Nothing is synced: a journal
// that a power cut brings back is removed by the next run.
func (j *Journal) Remove() error {
	var errs []error
	for _, number := range j.attempts {
		full, err := j.store.Locate(j.store.attempt(j.key, number))
		if err == nil {
			err = os.Remove(full)
		}
		errs = append(errs, err)
	}
	errs = append(errs, j.Close())
	_ = os.Remove(j.lock.Path()) // without attempts it means nothing
	return errors.Join(errs...)
}
