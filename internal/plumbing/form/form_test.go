package form_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

func TestGetters(t *testing.T) {
	text := func(f *form.Table) any { return f.Text("k", "fallback") }
	choice := func(f *form.Table) any { return f.Choice("k", "start", "start", "end") }
	whole := func(f *form.Table) any { return f.Int("k", 8, 1) }
	texts := func(f *form.Table) any { return f.Strings("k") }
	first := func(read func(*form.Table, string) (float64, bool)) func(*form.Table) any {
		return func(f *form.Table) any {
			if number, ok := read(f, "k"); ok {
				return number
			}
			return nil
		}
	}
	float, positive, ratio := first((*form.Table).Float), first((*form.Table).Positive), first((*form.Table).Ratio)
	const notRatio = `k must be a number from 0 to 1, or a fraction such as "2/3"`
	for i, test := range []struct {
		read        func(*form.Table) any
		value, want any
		problem     string
	}{
		{text, "a", "a", ""},
		{text, "", "fallback", "k must not be empty"},
		{text, nil, "fallback", "k must be text, not null"},
		{text, time.Time{}, "fallback", "k must be text, not a date or time"},
		{func(f *form.Table) any { return f.String("k", "fallback") }, "", "", ""},
		{func(f *form.Table) any { return f.Bool("k", true) }, "no", true, "k must be true or false, not text"},
		{choice, "end", "end", ""},
		{choice, "End", "start", `k is "End", not one of start, end (did you mean "end"?)`},
		{whole, int64(1), 1, ""},
		{whole, int64(0), 8, "k must be between 1 and 2147483647"},
		{whole, int64(1 << 40), 8, "k must be between 1 and 2147483647"},
		{whole, 2.0, 8, "k must be a whole number, not a decimal number"},
		{float, int64(-2), -2.0, ""},
		{float, math.Inf(1), nil, "k must be a finite number, not a decimal number"},
		{positive, 0.5, 0.5, ""},
		{positive, int64(0), nil, "k must be above 0"},
		{ratio, "2 / 3", 2.0 / 3, ""},
		{ratio, int64(1), 1.0, ""},
		{ratio, "4/3", nil, notRatio},
		{ratio, "0/0", nil, notRatio},
		{ratio, "0.5", nil, notRatio},
		{ratio, math.NaN(), nil, notRatio},
		{texts, []any{}, []string{}, ""},
		{texts, []any{"a", true}, []string(nil), "k must be a list of texts, but item 2 is true or false"},
		{func(f *form.Table) any { return f.Object("k") }, []any{}, record.Object(nil), "k must be a table, not a list"},
	} {
		table := form.New(record.Object{"k": test.value})
		got := test.read(table)
		table.Done()
		var want []form.Problem
		if test.problem != "" {
			want = []form.Problem{{Path: form.Path{"k"}, Message: test.problem}}
		}
		if !reflect.DeepEqual(got, test.want) || !reflect.DeepEqual(table.Problems(), want) {
			t.Errorf("row %d: got %#v and %v, want %#v and %v", i, got, table.Problems(), test.want, want)
		}
	}
}

func TestProblemsOfNestedTablesReachTheRoot(t *testing.T) {
	root := form.New(record.Object{
		"list":   []any{record.Object{"nedle": "a"}, "loose", record.Object{"needle": "b"}},
		"inner":  record.Object{"key": "secret"},
		"zebra":  true,
		"apples": true,
	})
	for _, item := range root.Tables("list") {
		item.Require("needle")
		item.Done()
	}
	inner := root.Table("inner")
	inner.Refuse("key", "no keys here")
	inner.Refuse("absent", "never said")
	inner.ProblemAt(form.Path{"deep", 3}, "100%% wrong")
	inner.Done()
	if root.Table("absent") != nil || root.Int("count", 8, 1) != 8 {
		t.Error("an absent key must give the fallback")
	}
	root.Done()
	want := []form.Problem{
		{Path: form.Path{"list"}, Message: "list must be a list of tables, but item 2 is text"},
		{Path: form.Path{"list", 0}, Message: "needle is required"},
		{Path: form.Path{"list", 0, "nedle"}, Message: `unknown key "nedle" (did you mean "needle"?)`},
		{Path: form.Path{"inner", "key"}, Message: "key is refused: no keys here"},
		{Path: form.Path{"inner", "deep", 3}, Message: "100% wrong"},
		{Path: form.Path{"apples"}, Message: `unknown key "apples"`},
		{Path: form.Path{"zebra"}, Message: `unknown key "zebra"`},
	}
	if got := root.Problems(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestSuggest(t *testing.T) {
	keys := []string{"id", "name", "samples", "threshold", "tolerance"}
	for word, want := range map[string]string{
		"treshold": "threshold", "SAMPLES": "samples", "nme": "name", "sample": "samples",
		"colour": "", "x": "", "": "",
	} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := form.Suggest(word, keys); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}
