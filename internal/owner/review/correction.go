package review

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// Correction is what a person says that a flagged answer should have been.
type Correction struct {
	*Flag
	// Written is the expected or, where the suite declares its answers, a label of [capture.explicit].
	Written string
	Class   record.Label
}

// Stamp changes with what the person wrote.
func (w *Correction) Stamp() string { return record.Hash([]any{w.Written, string(w.Class)}) }

// Pattern is the drafts of one direction, oldest flag first.
type Pattern struct {
	capture.Direction
	Drafts []*Correction
}

// AsksClass reports whether the person must also say if the case is positive or negative.
func AsksClass(s *suite.Suite) bool { return len(s.Aggregates) > 0 && len(s.Capture.Labels) == 0 }

// IsStructured reports whether the answer is an object, as its expected then is.
func (f *Flag) IsStructured() bool {
	_, isObject := f.Output.(record.Object)
	return isObject
}

func (w *Correction) draft(s *suite.Suite) (capture.Draft, error) {
	d := capture.Draft{
		Direction: capture.Direction{Verdict: w.Verdict, Label: w.Written}, Vars: w.Vars, Expected: w.Written,
		Class: s.Capture.Labels[w.Written], Origin: suite.Origin{SourceID: w.SourceID}, Recalled: true,
	}
	switch declared := s.Capture.Explicit; {
	case declared != nil:
		d.Expected = declared[w.Written]
		if d.Expected == nil {
			return d, errors.New("an expected answer is required: choose what the answer should have been")
		}
	case w.Written == "":
		return d, errors.New("an expected answer is required: write what the answer should have been")
	case w.IsStructured():
		value, _ := record.ParseValue([]byte(w.Written))
		if object, _ := value.(record.Object); len(object) == 0 {
			return d, errors.New("the answer is a JSON object, so what it should have been is one too: " +
				"check its braces, quotes and commas")
		}
		d.Expected = value
	}
	if AsksClass(s) {
		d.Class = w.Class
		if d.Class != record.Positive && d.Class != record.Negative {
			return d, fmt.Errorf("the suite has the aggregate %s, so every case needs a class: "+
				"say whether this one is positive or negative", s.Aggregates[0].Name)
		}
	}
	// Two labels of one expected, or two spellings of one object, are one direction.
	d.Label = capture.Text(d.Expected)
	return d, nil
}

// Introduce says who elects from now on.
func (r *Review) Introduce(name string) error {
	const longest = 200
	name = strings.Join(strings.Fields(strings.ToValidUTF8(name, "\ufffd")), " ")
	if name == "" || utf8.RuneCountInString(name) > longest {
		return fmt.Errorf("an election says who made it: give your name, in at most %d characters", longest)
	}
	r.Name = name
	return nil
}

// Write keeps a draft, in place of any earlier one of its flag, if it could become a case.
func (r *Review) Write(s *suite.Suite, w Correction) error {
	if s.Capture.Explicit == nil {
		// Browsers send every line break of a form as CRLF.
		w.Written = strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(w.Written, "\ufffd"), "\r\n", "\n"))
	}
	if _, err := w.draft(s); err != nil {
		return err
	}
	drafts := maps.Clone(r.drafts)
	drafts[w.Key] = &w
	return r.keep(drafts)
}

// Draft gives the draft of a flag, or nil.
func (r *Review) Draft(key string) *Correction { return r.drafts[key] }

// Drafted counts the drafts.
func (r *Review) Drafted() int { return len(r.drafts) }

// Discard forgets the draft of a flag.
func (r *Review) Discard(key string) error { return r.keep(r.without(key)) }

// Patterns groups the drafts by direction, in the order of each one's oldest flag.
func (r *Review) Patterns(s *suite.Suite) (patterns []*Pattern) {
	byDirection := map[capture.Direction]*Pattern{}
	for _, w := range oldestFirst(r.drafts) {
		d, _ := w.draft(s) // one that the suite no longer admits is refused when it is elected
		if byDirection[d.Direction] == nil {
			byDirection[d.Direction] = &Pattern{Direction: d.Direction}
			patterns = append(patterns, byDirection[d.Direction])
		}
		byDirection[d.Direction].Drafts = append(byDirection[d.Direction].Drafts, w)
	}
	return patterns
}

func oldestFirst(drafts map[string]*Correction) []*Correction {
	return slices.SortedFunc(maps.Values(drafts), func(a, b *Correction) int { return olderFirst(a.Flag, b.Flag) })
}
