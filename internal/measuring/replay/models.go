package replay

import (
	"sync"
	"time"

	"github.com/digline/digline-go/internal/measuring/recording"
)

const day = 24 * time.Hour

// models tells whether the model that gave a recording is still the one that answers.
type models struct {
	mu    sync.Mutex
	known map[string]*recording.Model
	// checking holds a lock for each model, so that its replays wait for its daily check.
	checking map[string]*sync.Mutex
	// rolled and unchecked are sets of the models that requests name.
	rolled, unchecked map[string]bool
}

func newModels(known map[string]*recording.Model) *models {
	if known == nil {
		known = map[string]*recording.Model{}
	}
	return &models{
		known: known, checking: map[string]*sync.Mutex{}, rolled: map[string]bool{}, unchecked: map[string]bool{},
	}
}

func (r *request) modelAtHost() string { return r.http.URL.Host + " " + r.Model }

// with runs a step on what is known of a request's model.
func (m *models) with(r *request, step func(*recording.Model)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := r.modelAtHost()
	if m.known[id] == nil {
		m.known[id] = &recording.Model{}
	}
	if m.known[id].Names == nil {
		m.known[id].Names = map[string]recording.Period{}
	}
	step(m.known[id])
}

func (m *models) lock(r *request) (unlock func()) {
	m.mu.Lock()
	id := r.modelAtHost()
	if m.checking[id] == nil {
		m.checking[id] = &sync.Mutex{}
	}
	checking := m.checking[id]
	m.mu.Unlock()
	checking.Lock()
	return checking.Unlock
}

// saw notes the name that a server has just given.
func (m *models) saw(r *request, name string, now time.Time) {
	if name == "" {
		return
	}
	m.with(r, func(model *recording.Model) {
		period, isKnown := model.Names[name]
		if !isKnown {
			period.First = now
		}
		period.Last = now
		model.Names[name] = period
	})
}

// checked notes the name that a server gave when a recorded request was asked again.
func (m *models) checked(r *request, recorded, name string, now time.Time) {
	m.with(r, func(model *recording.Model) {
		model.Checked = now
		if name != recorded && name != "" { // it may be an earlier model that has come back
			model.Names[name] = recording.Period{First: now, Last: now}
		}
	})
}

// isVoid reports whether another model has appeared since the one that gave a recording last answered.
// So a router, whose models answer by turns, keeps its recordings.
func (m *models) isVoid(r *request, recorded *made) (void bool) {
	name := recorded.reply.Model
	m.with(r, func(model *recording.Model) {
		for other, period := range model.Names {
			isLater := period.First.After(recorded.Time) && period.First.After(model.Names[name].Last)
			void = void || name != "" && other != name && isLater
		}
		if void {
			m.rolled[r.Model] = true
		}
	})
	return void
}

// isDue reports whether nothing in the last day shows that a recording's model still answers.
func (m *models) isDue(r *request, recorded *made, now time.Time) (due bool) {
	name := recorded.reply.Model
	isOld := func(t time.Time) bool { return now.Sub(t).Abs() >= day }
	m.with(r, func(model *recording.Model) {
		due = isOld(recorded.Time) && isOld(model.Names[name].Last) && isOld(model.Checked) && !m.unchecked[r.Model]
	})
	// Asking a server that names no model would show nothing.
	return due && name != ""
}

func (m *models) cannotCheck(r *request) {
	m.with(r, func(*recording.Model) { m.unchecked[r.Model] = true })
}
