package gitstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// syncInterval bounds what a power cut can lose.
const syncInterval = 250 * time.Millisecond

// Attempt is the file of one attempt at a run. It is safe for concurrent use.
//
// A line reaches the operating system before Append returns, so killing the
// process loses none. Lines reach the disk in batches.
type Attempt struct {
	name string
	file *os.File

	mu    sync.Mutex
	fault error

	unsynced atomic.Bool
	named    bool // the folder was synced
	stop     chan struct{}
	syncer   parallel.Group
}

// NewAttempt starts the journal's next file.
func (j *Journal) NewAttempt() (*Attempt, error) {
	number := 1
	if len(j.attempts) > 0 {
		number = j.attempts[len(j.attempts)-1] + 1
	}
	l := &Attempt{name: j.store.attempt(j.key, number), stop: make(chan struct{})}
	full, err := j.store.Locate(l.name)
	if err != nil {
		return nil, err
	}
	l.file, err = os.OpenFile(full, os.O_WRONLY|os.O_CREATE|os.O_EXCL, modeOf(l.name))
	if err != nil {
		return nil, err
	}
	j.attempts = append(j.attempts, number)
	l.syncer.Go(func() error {
		ticker := time.NewTicker(syncInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				l.sync()
			case <-l.stop:
				return nil
			}
		}
	})
	return l, nil
}

func (s *Store) makeRoomFor(file string) (string, error) {
	full, err := s.Locate(file)
	if err != nil {
		return "", err
	}
	return full, disk.MakeFolder(filepath.Dir(full))
}

// Append writes one line, which must end in a newline. After a failure it writes no more.
func (l *Attempt) Append(line []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault == nil {
		_, err := l.file.Write(line)
		l.fail(err)
		l.unsynced.Store(true)
	}
	return l.fault
}

func (l *Attempt) fail(err error) {
	if err != nil && l.fault == nil {
		l.fault = fmt.Errorf("write %s: %w", l.name, err)
	}
}

func (l *Attempt) sync() {
	if !l.unsynced.Swap(false) {
		return
	}
	err := disk.Append(l.file, disk.Bytes(nil))
	if err == nil && !l.named {
		l.named, err = true, disk.SyncFolder(filepath.Dir(l.file.Name()))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fail(err)
}

// Close ends the attempt. The last batch is synced only if the attempt is to be kept.
func (l *Attempt) Close(keep bool) error {
	close(l.stop)
	_ = l.syncer.Wait() // its faults are in l.fault
	if !keep {
		return l.file.Close()
	}
	l.sync()
	return errors.Join(l.fault, l.file.Close())
}
