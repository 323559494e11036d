package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// Window is a stretch of time with both ends. A zero end is open.
type Window struct{ Since, Until time.Time }

// ParseWindow reads two dates or times, which may be empty. A date as the end takes in its whole day.
func ParseWindow(since, until string) (w Window, err error) {
	var times input.Times
	parse := func(name, text string) (time.Time, error) {
		if text == "" {
			return time.Time{}, nil
		}
		at, err := times.Parse(strings.TrimSpace(text))
		if err != nil {
			return at, Refusal(fmt.Sprintf("%s %q %v", name, text, err))
		}
		return at, nil
	}
	w.Since, err = parse("since", since)
	if err != nil {
		return w, err
	}
	w.Until, err = parse("until", until)
	if err != nil {
		return w, err
	}
	const day = 24 * time.Hour
	if until != "" && !strings.Contains(until, ":") && w.Until.Equal(w.Until.Truncate(day)) {
		w.Until = w.Until.Add(day - time.Nanosecond)
	}
	if until != "" && w.Until.Before(w.Since) {
		return w, Refusal("until is earlier than since")
	}
	return w, nil
}

// Role is whom a model worked for.
type Role string

// The roles.
const (
	Target Role = "target"
	Judge  Role = "judge"
)

// Identity is how much a run knows about the model that answered.
type Identity string

// Only a Reported name identifies a model: a server that repeats the requested one has said nothing.
const (
	Reported    Identity = "reported"
	Echoed      Identity = "echoed"
	Several     Identity = "several"
	NotReported Identity = "not_reported"
	NotRecorded Identity = "not_recorded"
)

func identityOf(model gitstore.Model) Identity {
	_, name, _ := strings.Cut(model.Requested, "/")
	switch model.Reported {
	case "":
		if model.Requested == "" {
			return NotRecorded
		}
		return NotReported
	case name, model.Requested:
		return Echoed
	}
	return Reported
}

// RunRef is a run that met a model.
type RunRef struct {
	Key       string `json:"key"`
	CreatedAt string `json:"created_at"`
}

// Span is runs in a row that met the same model.
type Span struct {
	Role Role `json:"party"`
	gitstore.Model
	Identity Identity `json:"identity"`
	First    RunRef   `json:"first"`
	Last     RunRef   `json:"last"`
	Runs     int      `json:"runs"`
}

// Change is a new version of a requested model, which came some time between two runs.
type Change struct {
	Role        Role   `json:"party"`
	Requested   string `json:"requested"`
	From        string `json:"from"`
	To          string `json:"to"`
	OwnEndpoint bool   `json:"own_endpoint,omitzero"`
	LastBefore  RunRef `json:"last_before"`
	FirstAfter  RunRef `json:"first_after"`
}

// Range is an aggregate's newest score beside its scores in the earlier runs of the same setup.
type Range struct {
	Aggregate string       `json:"aggregate"`
	Run       string       `json:"run"`
	Score     record.Float `json:"score"`
	// Min and Max are nil when Earlier is zero.
	Earlier int           `json:"earlier_runs"`
	Min     *record.Float `json:"min"`
	Max     *record.Float `json:"max"`
}

// Log is which models answered in a suite's runs. Its lists are oldest first.
type Log struct {
	Suite string
	// Runs counts those in the window, and Rejudged the rejudged ones among them, which called no target.
	Runs, Rejudged int
	Spans          []Span
	Changes        []Change
	Ranges         []Range
	LeftOut        []gitstore.Stray
}

// ReadLog covers the stored runs and the baseline, whose run another clone may have made.
func ReadLog(store *gitstore.Store, window Window) (*Log, error) {
	listing, err := store.List()
	if err != nil {
		return nil, err
	}
	baseline, listed, err := store.BaselineSummary(listing)
	if err != nil {
		return nil, err
	}
	runs := listing.Runs
	if baseline != nil && !listed {
		runs = append(runs, *baseline)
		slices.SortStableFunc(runs, func(a, b gitstore.Summary) int { return b.Time().Compare(a.Time()) })
	}
	log := &Log{Suite: store.Suite, LeftOut: listing.Strays}
	return log, log.read(runs, window)
}

// slot is a position that one model holds at a time: the target's, or one judge's.
type slot struct {
	role      Role
	requested string
}

// reader walks runs from the oldest.
type reader struct {
	*Log
	// open is the index of each slot's newest span, and known its last span that identified a model.
	open  map[slot]int
	known map[slot]Span
}

func (l *Log) read(newestFirst []gitstore.Summary, window Window) error {
	r := reader{Log: l, open: map[slot]int{}, known: map[slot]Span{}}
	var measured []gitstore.Traits
	var newest string
	for _, run := range slices.Backward(newestFirst) {
		if !window.Until.IsZero() && run.Time().After(window.Until) {
			break
		}
		traits, err := run.Traits()
		if err != nil {
			return fmt.Errorf("the summary of run %s: %w", run.Key, err)
		}
		// A run before the window still tells what a model in it changed from.
		inside, live := !run.Time().Before(window.Since), run.RejudgedFrom == ""
		at := RunRef{run.Key, run.CreatedAt}
		if live {
			r.see(Target, seenModel{traits.Target, identityOf(traits.Target)}, at, inside)
		}
		for _, judge := range traits.Judges {
			r.see(Judge, judgeModel(judge), at, inside)
		}
		if !inside {
			continue
		}
		l.Runs++
		if !live {
			l.Rejudged++
		} else if !run.Partial {
			measured, newest = append(measured, traits), run.Key
		}
	}
	l.Ranges = ranges(measured, newest)
	return nil
}

// seenModel is a model as one run met it.
type seenModel struct {
	gitstore.Model
	identity Identity
}

func judgeModel(judge gitstore.Judge) seenModel {
	replies := judge.Replies
	model := gitstore.Model{Requested: judge.Requested, OwnEndpoint: replies.OwnEndpoint}
	model.Reported = words.Some(replies.Names())
	switch {
	case len(replies.Models) > 1:
		return seenModel{model, Several}
	case replies.Echoed:
		return seenModel{model, Echoed}
	}
	return seenModel{model, identityOf(model)}
}

func (r *reader) see(role Role, met seenModel, at RunRef, inside bool) {
	model := met.Model
	now := Span{Role: role, Model: model, Identity: met.identity, First: at, Last: at, Runs: 1}
	place := slot{role, model.Requested}
	if now.Identity == Reported {
		if was, seen := r.known[place]; seen && inside && was.Reported != model.Reported {
			r.Changes = append(r.Changes, Change{
				Role: role, Requested: model.Requested, From: was.Reported, To: model.Reported,
				OwnEndpoint: was.OwnEndpoint || model.OwnEndpoint, LastBefore: was.Last, FirstAfter: at,
			})
		}
		r.known[place] = now
	}
	if !inside {
		return
	}
	if role == Target {
		place.requested = ""
	}
	if i, seen := r.open[place]; seen && r.Spans[i].Model == model {
		r.Spans[i].Last = at
		r.Spans[i].Runs++
		return
	}
	r.open[place], r.Spans = len(r.Spans), append(r.Spans, now)
}

func ranges(runs []gitstore.Traits, newestKey string) []Range {
	if len(runs) == 0 {
		return nil
	}
	newest := runs[len(runs)-1]
	found, byName := make([]Range, len(newest.Aggregates)), map[string]*Range{}
	for i, aggregate := range newest.Aggregates {
		found[i] = Range{Aggregate: aggregate.Name, Run: newestKey, Score: aggregate.Score}
		byName[aggregate.Name] = &found[i]
	}
	for _, run := range runs[:len(runs)-1] {
		for _, aggregate := range run.Aggregates {
			if r, score := byName[aggregate.Name], aggregate.Score; r != nil && run.Setup == newest.Setup {
				r.Earlier++
				r.Min, r.Max = new(min(*cmp.Or(r.Min, &score), score)), new(max(*cmp.Or(r.Max, &score), score))
			}
		}
	}
	return found
}
