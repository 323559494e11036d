package gitstore

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

// Inputs is the files that decide a run, sorted by path. The working tree, the
// index and a commit give the same Inputs when they hold the same files.
type Inputs []repo.File

func (in Inputs) listing() []byte {
	text := make([]byte, 0, 96*len(in))
	for _, file := range in {
		text = append(append(text, file.Blob...), ' ')
		text = append(append(text, file.Path...), 0)
	}
	return text
}

// Digest is the SHA-256 of "<blob id> <path>\x00" for each file. The id of
// a file that is not plain starts with its mode, as in "100755:".
func (in Inputs) Digest() string {
	sum := sha256.Sum256(in.listing())
	return hex.EncodeToString(sum[:])
}

// Changed lists the paths that were added, removed or edited between the two.
func (in Inputs) Changed(other Inputs) []string {
	before := make(map[string]repo.File, len(in))
	for _, file := range in {
		before[file.Path] = file
	}
	var changed []string
	for _, file := range other {
		was := before[file.Path]
		// A stored list has the mode in the id, and a snapshot's beside it.
		if was.Blob != file.Blob || was.Mode != file.Mode && was.Mode != 0 && file.Mode != 0 {
			changed = append(changed, file.Path)
		}
		delete(before, file.Path)
	}
	changed = slices.AppendSeq(changed, maps.Keys(before))
	slices.Sort(changed)
	return changed
}

// The list can be far longer than the run, so it lies beside the runs and
// never enters a baseline.
func (s *Store) inputsFile(digest string) string { return path.Join(s.inputsFolder(), digest) }

func (s *Store) inputsFolder() string { return path.Join(s.Runs(), ".inputs") }

func (s *Store) writeInputs(in Inputs) error {
	file := s.inputsFile(in.Digest())
	if _, err := s.stat(file); len(in) == 0 || err == nil {
		return nil
	}
	return s.write(file, disk.Bytes(in.listing()))
}

// ReadInputs gives the files behind a stored run's digest, or nil when their list was not kept.
func (s *Store) ReadInputs(digest string) (Inputs, error) {
	if !record.IsName(digest) {
		return nil, nil
	}
	data, err := s.ReadFile(s.inputsFile(digest))
	var in Inputs
	for entry := range strings.SplitSeq(string(data), "\x00") {
		if blob, file, ok := strings.Cut(entry, " "); ok {
			in = append(in, repo.File{Path: file, Blob: repo.ID(blob)})
		}
	}
	return in, err
}
