package input_test

import (
	"errors"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/plumbing/input"
)

func TestTimesAsProgramsSaveThem(t *testing.T) {
	want := time.Date(2026, time.February, 25, 8, 0, 0, 0, time.UTC)
	for order, spellings := range map[input.DateOrder][]string{
		"": {
			"2026-02-25T09:00:00.0000000+01:00", "/Date(1772006400000)/", "1772006400", "25.02.2026 08:00", "Wed, 25 Feb 2026 08:00:00 GMT",
			"Feb 25, 2026 at 8:00\u202fAM", "25 February 2026 at 08:00", "Wednesday, February 25, 2026 8:00:00 AM",
		},
		input.MonthFirst: {"2/25/2026 8:00:00", "2/25/26 8:00", "2/25/26, 8:00 AM", "2/25/2026, 8:00:00 AM"},
		input.DayFirst:   {"25/02/2026 08:00", "25.02.26, 08:00"},
	} {
		times := input.Times{Order: order}
		for _, text := range spellings {
			if got, err := times.Parse(text); err != nil || !got.Equal(want) {
				t.Errorf("%q gives %v, %v", text, got, err)
			}
		}
	}
	for text, fault := range map[string]error{"1.77E+12": input.ErrNotATime, "46078.33": input.ErrNotATime, "2/3/26": input.ErrDateOrder} {
		if got, err := new(input.Times).Parse(text); !errors.Is(err, fault) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
