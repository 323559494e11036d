package decision

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// field is a value of front matter, read as leniently as three dialects need:
// keys in any letter case, an empty value as none, and one item as a list.
type field struct {
	of    *entry
	row   *input.Row
	value any
	path  form.Path
}

// step goes to a key or an index.
func (f field) step(to, value any) field {
	f.path, f.value = append(slices.Clip(f.path), to), value
	return f
}

func (f field) line() int { return f.row.LineOf(f.path) }

func (f field) isSet() bool { return f.value != nil && f.value != "" }

func (f field) get(key string) field {
	object, _ := f.value.(record.Object)
	value, ok := object[key]
	if !ok {
		for written, other := range object {
			if len(written) == len(key) && strings.EqualFold(written, key) {
				return f.step(written, other)
			}
		}
	}
	return f.step(key, value)
}

// name is the field's path, as in "affects.0.pattern".
func (f field) name() string {
	steps := make([]string, len(f.path))
	for i, step := range f.path {
		steps[i] = fmt.Sprint(step)
	}
	return strings.Join(steps, ".")
}

func (f field) finding(rule string, severity Severity) Finding {
	return Finding{Rule: rule, Severity: severity, Field: f.name(), Line: f.line()}
}

// fault reports an error whose message goes on from the field's name.
func (f field) fault(rule, format string, args ...any) {
	f.of.report(f.finding(rule, Error), "%s %s", f.name(), fmt.Sprintf(format, args...))
}

func (f field) warn(rule, format string, args ...any) {
	f.of.report(f.finding(rule, Warn), format, args...)
}

func (f field) mistyped(want string) {
	if f.isSet() {
		f.fault("invalid-type", "must be %s, not %s", want, form.Describe(f.value))
	}
}

func (f field) required() field {
	if !f.isSet() {
		f.fault("required-field", "is required")
	}
	return f
}

func (f field) isTable(want string) bool {
	_, ok := f.value.(record.Object)
	if !ok {
		f.mistyped(want)
	}
	return ok
}

func (f field) text() string {
	switch value := f.value.(type) {
	case string:
		return strings.TrimSpace(value)
	case int64:
		return strconv.FormatInt(value, 10)
	}
	f.mistyped("text")
	return ""
}

func (f field) choice(choices ...string) string {
	text := strings.ToLower(f.text())
	if text != "" && !slices.Contains(choices, text) {
		hint := form.Suggest(text, choices)
		f.fault("invalid-enum-value", "is %s, not one of %s%s", quote(text), strings.Join(choices, ", "), hint)
		return ""
	}
	return text
}

func (f field) flag() bool {
	flag, ok := f.value.(bool)
	if !ok {
		f.mistyped("true or false")
	}
	return flag
}

func (f field) count(minimum int) *int {
	text := f.text()
	if text == "" {
		return nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < minimum || number > math.MaxInt16 {
		f.fault("invalid-size", "must be a whole number from %d to %d", minimum, math.MaxInt16)
		return nil
	}
	return &number
}

func (f field) moment() time.Time {
	text := f.text()
	if text == "" {
		return time.Time{}
	}
	moment, err := ParseDate(text)
	if err != nil {
		f.fault("invalid-format", "%v", err)
	}
	return moment
}

func (f field) items() []field {
	list, ok := f.value.([]any)
	if !ok && f.isSet() {
		return []field{f}
	}
	items := make([]field, 0, len(list))
	for i, value := range list {
		if value != nil {
			items = append(items, f.step(i, value))
		}
	}
	return items
}

// names reads a list, or one text with commas.
func (f field) names() (names []string) {
	for _, item := range f.items() {
		if _, inList := f.value.([]any); !inList {
			return splitNames(item.text())
		} else if name := item.text(); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// ParseDate reads a date or a time, in UTC unless it has a zone. Formats in
// which day and month could be taken for each other are refused.
func ParseDate(text string) (time.Time, error) {
	for _, layout := range []string{
		"2006-1-2", time.RFC3339, "2006-1-2T15:04:05", "2006-1-2 15:04:05Z07:00", "2006-1-2 15:04:05",
		"2006-1-2T15:04", "2006-1-2 15:04", "2006/1/2", "2006.1.2", "20060102",
		"2 January 2006", "2 Jan 2006", "2-Jan-2006", "January 2, 2006", "Jan 2, 2006",
	} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a date that reads only one way: write it as YYYY-MM-DD", quote(text))
}

func quote(text string) string { return strconv.Quote(words.Clip(text, 80)) }
