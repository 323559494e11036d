package review

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/record"
)

// Flag is an answer that somebody thought deserves a look.
type Flag struct {
	// Key is the same for every flag of one input.
	Key               string
	SourceID, Verdict string
	Vars              record.Object
	Output            any
	FlaggedAt         time.Time
	line              int
}

// Flags is the flagged answers that can still become cases.
type Flags struct {
	// Open has the oldest flag of each input, oldest first.
	Open []*Flag
	// Held counts the flags whose input is a case already, and NoInput those that have none.
	Held, NoInput int
	// Torn is the notice about a last line that was skipped.
	Torn string
}

// ReadFlags reads the flagged answers of a suite that has a [capture] table.
func ReadFlags(s *suite.Suite, name string, source io.Reader) (_ *Flags, err error) {
	// A flag has its output and time where a labelled row has its label and time.
	fields := s.Capture.Fields
	fields.Label, fields.LabelledAt = fields.Output, fields.FlaggedAt
	times := input.Times{Order: s.Capture.DateOrder}
	flags, held, oldest := &Flags{}, capture.HeldBy(s), map[string]*Flag{}
	flags.Torn, err = capture.ReadLog(name, source, &fields, nil, func(row input.Row) error {
		flag, err := readFlag(row, &fields, &times, input.IsTable(name))
		switch {
		case err != nil:
		case len(flag.Vars) == 0:
			flags.NoInput++
		case held[flag.Key] != nil:
			flags.Held++
		case oldest[flag.Key] == nil || flag.FlaggedAt.Before(oldest[flag.Key].FlaggedAt):
			oldest[flag.Key] = flag
		}
		return err
	})
	flags.Open = slices.SortedFunc(maps.Values(oldest), olderFirst)
	// Verdicts that differ only in letter case are one direction, under one cap.
	spellings := map[string]string{}
	for _, flag := range flags.Open {
		plain := strings.ToLower(flag.Verdict)
		flag.Verdict = cmp.Or(spellings[plain], flag.Verdict)
		spellings[plain] = flag.Verdict
	}
	return flags, err
}

func olderFirst(a, b *Flag) int {
	return cmp.Or(a.FlaggedAt.Compare(b.FlaggedAt), cmp.Compare(a.line, b.line), cmp.Compare(a.Key, b.Key))
}

func readFlag(row input.Row, fields *suite.Fields, times *input.Times, isTable bool) (_ *Flag, err error) {
	flag := &Flag{line: row.Line}
	flag.Output, err = capture.Find(row.Values, "output", fields.Output)
	if err != nil {
		return nil, err
	}
	verdict, err := capture.Find(row.Values, "verdict", fields.Verdict)
	if err != nil {
		return nil, err
	}
	flag.SourceID, err = capture.Required(row.Values, "source_id", fields.SourceID)
	if err != nil {
		return nil, err
	}
	flag.FlaggedAt, err = capture.ReadTime(row.Values, "flagged_at", fields.FlaggedAt, times)
	if err != nil {
		return nil, err
	}
	flag.Vars, err = capture.ReadVars(row.Values, fields, isTable)
	flag.Key, flag.Verdict = capture.ID(flag.Vars), capture.Text(verdict)
	return flag, err
}
