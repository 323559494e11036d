package recording

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// State is what a clone has learned from its own runs.
type State struct {
	// Through digests the set-up under which the application's calls were last seen to go through the gateway.
	Through string `json:"through,omitzero"`
	// Models is by host and the model that requests name.
	Models map[string]*Model `json:"models,omitempty"`
	Last   LastRun           `json:"last_run,omitzero"`
}

// Model is what a server has said of one model.
type Model struct {
	// Checked is the time of the last daily check.
	Checked time.Time `json:"checked,omitzero"`
	// Names holds when replies gave each name.
	Names map[string]Period `json:"names,omitempty"`
}

// Period is a stretch of time.
type Period struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// LastRun is enough of a run to see whether the next one sends the same requests.
type LastRun struct {
	Inputs string `json:"inputs"`
	// Calls holds the digest of the first sample of a few cases.
	Calls map[string]string `json:"calls"`
}

// ReadState gives the zero value where there is none, or it is damaged.
func (s *Store) ReadState() (state State) {
	if json.Unmarshal(s.read("state/"+s.Clone), &state) != nil {
		return State{}
	}
	return state
}

// WriteState replaces this clone's state.
func (s *Store) WriteState(state *State) error {
	data, err := json.Marshal(state, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return s.write("state/"+s.Clone, data)
}
