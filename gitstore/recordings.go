package gitstore

import (
	"crypto/rand"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

// Recordings is the ignored folder of the suite's recorded calls to models.
func (l Layout) Recordings() string { return l.inTenant("replay", l.Suite) }

// MakeRecordings readies the folder of recordings for writing. It gives its place on disk, and this clone's name.
//
// The name is kept with the runs, so that a copy of the folder never passes for what another clone recorded itself.
func (s *Store) MakeRecordings() (folder, clone string, err error) {
	err = s.Locked(func() error {
		// Each suite's folder ignores itself, since a cache may restore it alone.
		if err := s.hide(s.Recordings()); err != nil {
			return err
		}
		clone, err = s.CloneName()
		if err != nil || clone != "" {
			return err
		}
		clone = strings.ToLower(rand.Text())
		return s.write(s.cloneFile(), disk.Bytes([]byte(clone+"\n")))
	})
	if err != nil {
		return "", "", err
	}
	folder, err = s.Locate(s.Recordings())
	return folder, clone, err
}

// CloneName is the name under which this clone records, or "" before it has.
func (s *Store) CloneName() (string, error) {
	data, err := s.ReadFile(s.cloneFile())
	name := strings.TrimSpace(string(data))
	if !record.IsName(name) {
		return "", err
	}
	return name, err
}

func (l Layout) cloneFile() string { return l.inTenant("runs", ".clone") }
