package input

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// DateOrder says how to read a date such as 01/02/2026. The zero value refuses one.
type DateOrder string

// The two orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// The faults of Times.Parse.
var (
	ErrDateOrder = errors.New("does not say whether the day or the month comes first")
	ErrNotATime  = errors.New("is not a time: write one such as 2026-01-31T09:30:00Z")
)

var slashedDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`) })

// Times reads the times of one file. One with no zone is in UTC.
type Times struct {
	Order DateOrder
	// last is the layout that matched last. A file seldom mixes them.
	last    string
	layouts []string
}

// Parse reads a date with or without a time of day, or Unix seconds or milliseconds.
func (t *Times) Parse(text string) (time.Time, error) {
	if t.last != "" {
		if at, err := time.Parse(t.last, text); err == nil {
			return at, nil
		}
	}
	// Windows PowerShell writes /Date(1772006400000)/.
	digits := strings.TrimSuffix(strings.TrimPrefix(text, "/Date("), ")/")
	// The bounds keep out a spreadsheet's day numbers and run-together dates.
	switch number, _ := strconv.ParseFloat(digits, 64); {
	case strings.Contains(digits, "E+"): // as a spreadsheet rounds a long number, by up to months
	case number >= 1e9 && number < 4e9:
		return time.UnixMicro(int64(number * 1e6)), nil
	case number >= 1e12 && number < 4e12:
		return time.UnixMilli(int64(number)), nil
	}
	if t.layouts == nil {
		t.layouts = timeLayouts(t.Order)
	}
	// Some locales put a comma, and Apple's put "at", before the time of day.
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	text = strings.ReplaceAll(strings.ReplaceAll(text, ", ", " "), " AT ", " ")
	for i, layout := range t.layouts {
		if at, err := time.Parse(layout, text); err == nil {
			// Moved to the front, so a file that does mix a few is not searched far.
			copy(t.layouts[1:], t.layouts[:i])
			t.last, t.layouts[0] = layout, layout
			return at, nil
		}
	}
	if t.Order == "" && slashedDate().MatchString(text) {
		return time.Time{}, ErrDateOrder
	}
	return time.Time{}, ErrNotATime
}

func timeLayouts(order DateOrder) []string {
	dates := []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
		"Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006", "Monday January 2 2006",
	}
	switch order {
	case DayFirst:
		dates = append(dates, "2/1/2006", "2-1-2006", "2/1/06", "2.1.06")
	case MonthFirst:
		dates = append(dates, "1/2/2006", "1-2-2006", "1/2/06")
	}
	layouts := []string{time.RFC3339, "20060102", "20060102T150405Z0700", "20060102T150405"}
	for _, date := range dates {
		layouts = append(layouts, date)
		for _, clock := range []string{"T15:04:05", "T15:04", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	return layouts
}
