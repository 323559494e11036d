package capture

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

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
	flags, held, oldest := &Flags{}, heldBy(s), map[string]*Flag{}
	flags.Torn, err = ReadLog(name, source, layoutOf(&fields), func(row input.Row) error {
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
	var found bool
	if flag.Output, found = lookup(row.Values, fields.Output); !found {
		return nil, absent(row.Values, "output", fields.Output)
	}
	verdict, found := lookup(row.Values, fields.Verdict)
	if !found {
		return nil, absent(row.Values, "verdict", fields.Verdict)
	}
	if flag.SourceID, err = required(row.Values, "source_id", fields.SourceID); err != nil {
		return nil, err
	}
	if flag.FlaggedAt, err = readTime(row.Values, "flagged_at", fields.FlaggedAt, times); err != nil {
		return nil, err
	}
	flag.Vars, err = readVars(row.Values, fields, isTable)
	flag.Key, flag.Verdict = ID(flag.Vars), spelled(verdict)
	return flag, err
}
