package evidence

import (
	"errors"
	"maps"
	"slices"
)

// Status is the state of an archive: what readers see, and what awaits a person.
type Status struct {
	Place
	// Unavailable says why readers see nothing. It is empty when they see Units units.
	Unavailable string `json:"unavailable,omitzero"`
	Digest      string `json:"digest,omitzero"`
	Units       int    `json:"units"`
	// Pending and Problems concern the working files.
	Pending   []Change   `json:"pending"`
	Problems  []Problem  `json:"problems"`
	Conflicts []Conflict `json:"conflicts"`
	// Suppressed names the deleted units, which no import or refresh brings back.
	Suppressed []string `json:"suppressed"`
	// Unreadable says that the working files could not be read, so the lists may lack anything.
	Unreadable bool `json:"unreadable"`
	// Corpus is nil when evidence is unavailable.
	Corpus *Corpus `json:"-"`
	// Archive is where it was read.
	Archive *Archive `json:"-"`
}

// Conflict is a unit that was corrected by hand, and whose source changed since.
type Conflict struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	// Correction is the statement that stays until someone decides, and Incoming the source's new one.
	Correction string `json:"correction"`
	Incoming   string `json:"incoming"`
	// File and IncomingFile are their absolute paths.
	File         string `json:"file"`
	IncomingFile string `json:"incoming_file"`
}

// Status reads the state. Files that are missing or cannot be read are part of it, not an error.
func (a *Archive) Status() (*Status, error) {
	place, err := a.Place()
	if err != nil {
		return nil, err
	}
	status := &Status{Place: place, Archive: a}
	s, err := a.readState()
	switch {
	case err == nil:
		a.describe(s, status)
		status.Corpus, err = a.corpusOf(s)
	case errors.Is(err, errNoFolder):
		err = unavailable(err)
	default:
		status.Unreadable, status.Problems = true, []Problem{{File: a.folder, Message: err.Error()}}
		status.Corpus, err = a.Corpus() // readers need only the snapshot
	}
	if err != nil {
		status.Unavailable = err.Error()
	} else {
		status.Digest, status.Units = status.Corpus.Digest, len(status.Corpus.units)
	}
	return status, nil
}

func (a *Archive) describe(s *state, status *Status) {
	status.Pending = s.pending
	_, status.Problems = a.validate(s)
	for _, e := range s.manifest {
		if e.Suppressed {
			status.Suppressed = append(status.Suppressed, e.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.conflicts)) {
		source := s.sourceOf(id)
		if source == "" {
			continue
		}
		incoming, _ := parseDraft(source, []byte(s.conflicts[id]))
		status.Conflicts = append(status.Conflicts, Conflict{
			ID: id, Source: source, Correction: s.units[id].Unit.Statement, Incoming: incoming.Statement,
			File: a.onDisk(unitFile(id)), IncomingFile: a.onDisk(conflictFile(id)),
		})
	}
}
