package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/replay"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// CallsText says what a run with [replay] asked and replayed.
func CallsText(run *record.Run) string {
	counts := run.Replay().Counts
	if counts.Asked+counts.Replayed == 0 { // the application may have made calls that were not seen
		return "none came through the gateway"
	}
	text := fmt.Sprintf("%d asked", counts.Asked)
	if counts.DailyChecks > 0 {
		text += fmt.Sprintf(" (%d for the daily check of a model)", counts.DailyChecks)
	}
	text += fmt.Sprintf(", %d replayed", counts.Replayed)
	if spentBy(run) > 0 || counts.SavedUSD > 0 {
		spent := spentText(cmp.Or(run.Usage, &record.Usage{}))
		text += fmt.Sprintf("; spent %s, saved %s", spent, words.USD(counts.SavedUSD))
	}
	return text
}

func spentBy(run *record.Run) record.Float { return cmp.Or(run.Usage, &record.Usage{}).SpentUSD() }

// CallsJSON is what a run with [replay] asked and replayed.
type CallsJSON struct {
	Asked       int          `json:"asked"`
	Replayed    int          `json:"replayed"`
	DailyChecks int          `json:"daily_checks"`
	SpentUSD    record.Float `json:"spent_usd"`
	SavedUSD    record.Float `json:"saved_usd"`
	Bypassed    bool         `json:"bypassed"`
	Unstable    bool         `json:"unstable"`
	Notes       []string     `json:"notes"`
}

func callsJSON(run *record.Run) *CallsJSON {
	facts := run.Replay()
	if facts == nil {
		return nil
	}
	return &CallsJSON{
		Asked: facts.Counts.Asked, Replayed: facts.Counts.Replayed, DailyChecks: facts.Counts.DailyChecks,
		SpentUSD: spentBy(run), SavedUSD: facts.Counts.SavedUSD,
		Bypassed: facts.Bypassed, Unstable: facts.Unstable != nil, Notes: replayNotes(run),
	}
}

// replayNotes says what kept a run from replaying, or from seeing drift. The note on unstable requests is last.
func replayNotes(run *record.Run) (notes []string) {
	facts := run.Replay()
	if facts == nil {
		return nil
	}
	note := func(holds bool, format string, args ...any) {
		if holds {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(facts.Bypassed, "the application's calls bypass the gateway, so none was counted or replayed: "+
		"see that it reads the variables of [replay], and that its .env does not override them")
	note(len(facts.Unused) > 0, "no request came through %s", words.Some(facts.Unused))
	note(len(facts.Rolled) > 0, "another model now answers for %s, so its recordings were void",
		words.Some(facts.Rolled))
	note(len(facts.Unchecked) > 0, "it was not checked today that the same model still answers for %s",
		words.Some(facts.Unchecked))
	note(facts.CanariesReplayed, "canaries were replayed, since this run could not ask them")
	note(facts.Counts.Passed > 0, "passed through, as no call to a model in a known format: %s",
		words.Count(facts.Counts.Passed, "request"))
	note(facts.Counts.Unrecorded > 0, "not recorded, since the reply holds a credential: %s",
		words.Count(facts.Counts.Unrecorded, "call"))
	if unstable := facts.Unstable; unstable != nil {
		note(unstable.Pattern == "", "a request of case %s differs from the last run's though no file does, "+
			"so it cannot be replayed: make it the same each time, or add what changes to ignore under [replay]",
			unstable.Case)
		note(unstable.Pattern != "", "a request of case %s differs from its recording only in a time or an id: "+
			"if that changes on every run, add ignore = ['%s'] under [replay]", unstable.Case, unstable.Pattern)
	}
	return notes
}

func (c *Comparison) addReplay(o *Outline) {
	items := c.replayNotes()
	if len(items) == 0 {
		return
	}
	// A run that can replay nothing passes, and costs the whole suite each time.
	facts := c.Run.Replay()
	defeated := facts.Bypassed || facts.Unstable != nil
	o.Sections = append(o.Sections, Section{Title: "Replay", Items: items, Whole: defeated})
}

func (c *Comparison) replayNotes() []Item {
	items := Sentences(replayNotes(c.Run)...)
	if d := c.UnstableRequest(); d != nil {
		c.addRequest(&items[len(items)-1], d, "the earlier one")
	}
	if c.Baseline == nil || c.Run.Replay() == nil || c.Baseline.Replay() == nil {
		return items
	}
	was, now := c.Baseline.Replay().Models, c.Run.Replay().Models
	if !c.Run.IsPartial() && len(was) > 0 && len(now) > 0 && !slices.Equal(was, now) {
		text := fmt.Sprintf("the target calls %s, and in the baseline %s", words.Some(now), words.Some(was))
		items = append(items, Item{Text: text})
	}
	return items
}

// requestsShown bounds how many cases' recordings are read for one result.
const requestsShown = 50

// withRequests adds to the first item of each case the request that changed.
func (c *Comparison) withRequests(items []Item) []Item {
	seen := map[string]bool{}
	for i := 0; i < len(items) && len(seen) < requestsShown; i++ {
		if len(items[i].Cases) != 1 || seen[items[i].Cases[0]] {
			continue
		}
		id := items[i].Cases[0]
		seen[id] = true
		if d := c.RequestDifference(id); d != nil {
			c.addRequest(&items[i], d, "the baseline's")
		}
	}
	return items
}

// RequestItems shows a case's first request that differs from the baseline's, if there is one.
func (c *Comparison) RequestItems(id string) []Item {
	d := c.RequestDifference(id)
	if d == nil {
		return nil
	}
	return []Item{{Text: RequestText(d, "the baseline's"), Diff: c.diffOf(d)}}
}

func (c *Comparison) addRequest(item *Item, d *replay.Difference, other string) {
	item.Reason = strings.TrimPrefix(item.Reason+"\n"+RequestText(d, other), "\n")
	item.Diff = c.diffOf(d)
}

func (c *Comparison) diffOf(d *replay.Difference) []textdiff.Line {
	if !c.Answers {
		return nil
	}
	return d.Diff()
}

// RequestText says where a request differs from another, and quotes none of it.
func RequestText(d *replay.Difference, other string) string {
	call := fmt.Sprintf("call %d", d.Call)
	if d.Judge {
		call = "the judges' " + call
	}
	if d.Part == "" {
		return call + " is new"
	}
	return fmt.Sprintf("%s differs from %s, in %s", call, other, d.Part)
}

type requestJSON struct {
	Call  int    `json:"call"`
	Judge bool   `json:"judge"`
	Part  string `json:"part"`
	// Diff is given only along with the reasons.
	Diff []string `json:"diff,omitempty"`
}

func (c *Comparison) requestJSON(id string) *requestJSON {
	d := c.RequestDifference(id)
	if d == nil {
		return nil
	}
	out := &requestJSON{Call: d.Call, Judge: d.Judge, Part: d.Part}
	for _, line := range c.diffOf(d) {
		out.Diff = append(out.Diff, line.String())
	}
	return out
}
