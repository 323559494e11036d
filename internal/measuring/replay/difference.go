package replay

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/modelapi"
	"github.com/digline/digline-go/internal/measuring/recording"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
	"github.com/digline/digline-go/record"
)

// Difference is the first request of a sample that another run did not make.
type Difference struct {
	// Call counts from 1, among the calls of the target or, if Judge is set, of the checks.
	Call  int
	Judge bool
	// Part is where the requests differ, such as "the system message". It is empty for a call that is added.
	Part string
	// Before and After are that part's text. They are private.
	Before, After string

	before, after *recording.Call
}

// Diff gives the lines that differ.
func (d *Difference) Diff() []textdiff.Line { return textdiff.Lines(d.Before, d.After, 1) }

// AskedSince reports whether the request was recorded after a time.
func (d *Difference) AskedSince(t time.Time) bool { return d.after.End().After(t) }

// FirstDifference compares a case's requests in two runs. It gives nil when
// they are the same, or the recordings of either side are not in the store.
func FirstDifference(store *recording.Store, before, after *record.Run, id string) *Difference {
	for n, digest := range after.Calls()[id] {
		if d := Compare(store, before.Calls().Of(id, n), digest, after.Replay()); d != nil {
			return d
		}
	}
	return nil
}

// Compare is FirstDifference for the digests of two samples. rules, which may be nil, holds what to ignore.
func Compare(store *recording.Store, before, after string, rules *record.Replay) *Difference {
	if before == after {
		return nil
	}
	was, now := callsOf(store, before), callsOf(store, after)
	if was == nil {
		return nil
	}
	d := &Difference{}
	for _, call := range now {
		if call.Judge != d.Judge {
			d.Judge, d.Call = call.Judge, 0
		}
		d.Call++
		same := slices.IndexFunc(was, hasKey(call.Key))
		if same < 0 {
			d.after = call
			break
		}
		// After another reply to the same request, later requests differ by no change of the application.
		if !call.Time.Equal(was[same].Time) && !strings.Contains(strings.ToLower(call.URL), "embed") {
			return nil
		}
	}
	if d.after == nil {
		return nil
	}
	was = slices.DeleteFunc(was, func(call *recording.Call) bool {
		return call.Judge != d.Judge || slices.ContainsFunc(now, hasKey(call.Key))
	})
	if len(was) > 0 {
		sameURL := slices.IndexFunc(was, func(call *recording.Call) bool { return call.URL == d.after.URL })
		d.before = was[max(0, sameURL)]
		d.findPart(ignoredBy(rules))
	}
	return d
}

func hasKey(key recording.Digest) func(*recording.Call) bool {
	return func(call *recording.Call) bool { return call.Key == key }
}

// callsOf reads a sample's calls, the target's first. It gives nil if any is missing.
func callsOf(store *recording.Store, digest string) []*recording.Call {
	list := store.ReadList(digest)
	if list == nil {
		return nil
	}
	calls := []*recording.Call{}
	for _, ref := range list.Calls {
		if !ref.IsStored() {
			continue
		}
		call := store.ReadCall(ref.Call)
		if call == nil {
			return nil
		}
		call.Reply = nil
		calls = append(calls, call)
	}
	slices.SortFunc(calls, func(a, b *recording.Call) int {
		if a.Judge != b.Judge && a.Judge {
			return 1
		} else if a.Judge != b.Judge {
			return -1
		}
		return cmp.Or(a.Position-b.Position, b.Time.Compare(a.Time))
	})
	return calls
}

func ignoredBy(rules *record.Replay) (patterns []*regexp.Regexp) {
	if rules == nil {
		return nil
	}
	for _, text := range rules.Ignore {
		if pattern, err := regexp.Compile(text); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (d *Difference) findPart(ignore []*regexp.Regexp) {
	was, now := partsOf(d.before, ignore), partsOf(d.after, ignore)
	for _, part := range slices.Concat(now, was) {
		d.Part, d.Before, d.After = part.Name, textNamed(was, part.Name), textNamed(now, part.Name)
		if d.Before != d.After {
			return
		}
	}
	d.Part, d.Before, d.After = "a credential, or text that ignore matches on one side only", "", ""
}

func partsOf(call *recording.Call, ignore []*regexp.Regexp) []modelapi.Part {
	parts := append(modelapi.Parts(call.Request),
		modelapi.Part{Name: "the address", Text: call.URL + "\n"},
		modelapi.Part{Name: "the headers", Text: strings.Join(call.Header, "\n") + "\n"},
		modelapi.Part{Name: "the layout of its JSON", Text: gjson.GetBytes(call.Request, "@pretty").Raw},
		modelapi.Part{Name: "the spacing of its JSON", Text: string(call.Request) + "\n"},
	)
	for i := range parts {
		parts[i].Text = string(without(ignore, []byte(parts[i].Text)))
	}
	return parts
}

func textNamed(parts []modelapi.Part, name string) string {
	var text strings.Builder
	for _, part := range parts {
		if part.Name == name {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// changingText matches what applications put in a prompt anew on each run, the most exact first.
var changingText = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, text := range []string{
		`\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*`,
		`\d\d:\d\d:\d\d[\d.]*`,
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
		`\b1\d{9,18}(\.\d+)?`,
		`\b[0-9a-f]{32}\b`,
	} {
		patterns = append(patterns, regexp.MustCompile(text))
	}
	return patterns
})

// Pattern gives one for `ignore` if the two requests differ only in a time or a random id, or else "".
func (d *Difference) Pattern() string {
	if d.before == nil || bytes.Equal(d.before.Request, d.after.Request) {
		return ""
	}
	for _, pattern := range changingText() {
		only := []*regexp.Regexp{pattern}
		if bytes.Equal(without(only, d.before.Request), without(only, d.after.Request)) {
			return pattern.String()
		}
	}
	return ""
}
