package web

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func TestASectionAddedLaterLeaksNothing(t *testing.T) {
	verdict := record.Verdict{Assertion: "polite", Score: new(record.Float(0.25)), Status: record.Fail, Reason: "SECRET"}
	result, err := gate.Compare(&record.Run{Provenance: &record.Provenance{}, Results: []record.Case{{ID: "refund", Verdicts: []record.Verdict{verdict}}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	loud := report.Item{Cases: []string{"SECRET"}, Check: "SECRET", Text: "SECRET", Reason: "SECRET", File: "SECRET", Diff: []textdiff.Line{{Mark: textdiff.Added, Text: "SECRET"}}}
	known := loud
	known.Cases, known.Check = []string{"refund"}, "polite"
	var outline report.Outline
	outline.Add("Later", report.Worse, []report.Item{loud, known})
	page := string(templates.Execute("section", redactedSections(result, &outline)[0]))
	if strings.Contains(page, "SECRET") || !strings.Contains(page, "scored 0.25") || !strings.Contains(page, "details withheld") {
		t.Error(page)
	}
}

func TestNextLeadsThroughEveryItemOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, size := rapid.SliceOf(rapid.Int()).Draw(t, "all"), rapid.IntRange(1, 5).Draw(t, "size")
		var seen []int
		for query := "?q=kept&n=" + rapid.SampledFrom([]string{"", "0", "-3", "x"}).Draw(t, "first"); query != ""; {
			request := httptest.NewRequest(http.MethodGet, "/"+strings.TrimSuffix(query, "#n"), nil)
			page := paginate(request, "n", all, size)
			if len(page.Items) > size || request.FormValue("q") != "kept" {
				t.Fatalf("%s gives %+v", query, page)
			}
			seen, query = append(seen, page.Items...), page.Next
		}
		if !slices.Equal(seen, all) {
			t.Fatalf("saw %v", seen)
		}
	})
}

func TestAChartKeepsToItsPlotAndLeavesGaps(t *testing.T) {
	draw := func(costs []*float64) chart {
		var moments []moment
		for _, cost := range costs {
			moments = append(moments, moment{measure: &measure{cost: cost}})
		}
		return newChart("", "", moments, 0, func(m *measure) *float64 { return m.cost }, func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) })
	}
	if c := draw([]*float64{new(0.0), new(2.0), nil, new(4.0), nil}); !slices.Equal(c.Lines, []string{"58,116 125,64 ", "259,12 "}) || c.Latest != "4" {
		t.Errorf("%+v", c)
	}
	rapid.Check(t, func(t *rapid.T) {
		cost := rapid.Map(rapid.Int64Range(0, 1e15), func(millionths int64) float64 { return float64(millionths) / 1e6 })
		for _, p := range draw(rapid.SliceOf(rapid.Ptr(cost, true)).Draw(t, "costs")).Points {
			if !(plotLeft <= p.X && p.X <= plotRight && plotTop <= p.Y && p.Y <= plotBottom) {
				t.Fatalf("%+v", p)
			}
		}
	})
}

func TestACheckThatScoredNothingHasNoMean(t *testing.T) {
	m := measureOf(&record.Run{Provenance: &record.Provenance{}, Results: []record.Case{{Verdicts: []record.Verdict{
		{Assertion: "quick", Status: record.Pass, Score: new(record.Float(1))}, {Assertion: "broken", Status: record.Error},
	}}}})
	if m.cost != nil || *m.checks[0].Mean() != 1 || m.checks[1].Mean() != nil {
		t.Errorf("%+v", m)
	}
}

func TestABaselineKeepsItsLatency(t *testing.T) {
	run := &record.Run{Provenance: &record.Provenance{Latency: record.Latency{Answers: 2, MeanMS: 250}}}
	if got := measureOf(run.AsBaseline(time.Now())).latency; got == nil || *got != 250 {
		t.Errorf("its latency is %v", got)
	}
	if got := measureOf(&record.Run{Provenance: &record.Provenance{}}).latency; got != nil {
		t.Errorf("a run that recorded none has the latency %v", *got)
	}
}

func TestAScoreThatMovedWithinNoiseIsNotCalledUnchanged(t *testing.T) {
	verdict := &record.Verdict{Score: new(record.Float(0.2)), Status: record.Fail}
	row := &gate.Row{CaseID: "refund", Before: verdict, After: verdict, Outcome: gate.Unchanged, WithinNoise: true}
	if got := stateBadges[row.State()].Text; got != "within noise" {
		t.Errorf("it is %s", got)
	}
}

func TestOnlyPairedBackticksMakeACommand(t *testing.T) {
	for text, want := range map[string]string{"`<app>` failed": "<code>&lt;app&gt;</code> failed", "case a`b": "case a`b"} {
		if got := string(templates.Execute("message", text)); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}
