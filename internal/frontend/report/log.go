package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/history"
	"github.com/digline/digline-go/record"
)

// LogJSON is what `log --json` prints. Its lists are oldest first.
type LogJSON struct {
	OutputVersion int              `json:"output_version"`
	Suite         string           `json:"suite"`
	Sentence      string           `json:"sentence"`
	Runs          int              `json:"runs"`
	Rejudged      int              `json:"replays"`
	Spans         []history.Span   `json:"spans"`
	Changes       []history.Change `json:"rolls"`
	Ranges        []history.Range  `json:"ranges"`
	LeftOut       []gitstore.Stray `json:"left_out"`
}

// NewLogJSON gives the whole log.
func NewLogJSON(l *history.Log) *LogJSON {
	return &LogJSON{
		OutputVersion, l.Suite, LogSentence(l), l.Runs, l.Rejudged, l.Spans, l.Changes, l.Ranges, l.LeftOut,
	}
}

// LogSentence is the log in one line. It never calls a model steady that did not name itself.
func LogSentence(l *history.Log) string {
	if l.Runs == 0 {
		return "no run"
	}
	sentence := words.Count(l.Runs, "run")
	if l.Rejudged > 0 {
		sentence += fmt.Sprintf(" (%d rejudged)", l.Rejudged)
	}
	if len(l.Changes) > 0 {
		sentence += ", " + words.Count(len(l.Changes), "model version change")
	} else {
		sentence += ", no model version change seen"
	}
	blind := 0
	for _, span := range l.Spans {
		if span.Role == history.Target && span.Identity != history.Reported {
			blind += span.Runs
		}
	}
	if blind > 0 {
		sentence += fmt.Sprintf("; in %d the target's model did not identify itself, so a change would not show", blind)
	}
	return sentence
}

var identityPhrases = map[history.Identity]string{
	history.Echoed:      "the server only repeated that name",
	history.NotReported: "the run does not say which model answered",
	history.NotRecorded: "no model was recorded",
}

// Log prints the log, newest first.
func (t Terminal) Log(w io.Writer, l *history.Log, scope remedy.Scope) error {
	o := &Outline{Title: l.Suite, Headline: LogSentence(l)}
	spans := func(role history.Role) (items []Item) {
		for _, span := range slices.Backward(l.Spans) {
			if span.Role != role {
				continue
			}
			answered, when := identityPhrases[span.Identity], minute(span.First)
			if span.Identity == history.Reported || span.Identity == history.Several {
				answered = "answered as " + span.Reported
			}
			if last := minute(span.Last); last != when {
				when += " to " + last
			}
			text := fmt.Sprintf("%s: %s, %s", answered, words.Count(span.Runs, "run"), when)
			items = append(items, Item{Check: span.Requested, Text: text})
		}
		return items
	}
	o.Add("Target", Neutral, spans(history.Target))
	o.Add("Judges", Neutral, spans(history.Judge))
	changes := itemsOf(l.Changes, func(change history.Change) Item {
		between := minute(change.LastBefore) + " and " + minute(change.FirstAfter)
		return Item{
			Check:  string(change.Role) + " " + change.Requested,
			Text:   fmt.Sprintf("%s → %s, between %s", change.From, change.To, between),
			Reason: remedy.Diff.With(change.LastBefore.Key, change.FirstAfter.Key).In(scope).Line(),
		}
	})
	slices.Reverse(changes)
	o.Add("Model version changes", Neutral, changes)
	o.Add("Aggregates of the newest whole run", Neutral, itemsOf(l.Ranges, func(r history.Range) Item {
		earlier := "no earlier run has the same setup"
		if r.Earlier > 0 {
			earlier = fmt.Sprintf("%s to %s in %s of the same setup",
				Rounded(r.Min, r.Score), Rounded(r.Max, r.Score), words.Count(r.Earlier, "earlier run"))
		}
		return Item{Check: r.Aggregate, Text: Rounded(&r.Score) + "; " + earlier}
	}))
	return t.writeWithoutVerdict(w, o)
}

func minute(at history.RunRef) string {
	created, _ := record.ParseTime(at.CreatedAt) // validated when the run was read
	return created.In(time.UTC).Format("2006-01-02 15:04Z")
}
