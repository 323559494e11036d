package decision

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/digline/digline-go/internal/testkit/gittest"
)

var today = time.Date(2027, 1, 10, 23, 0, 0, 0, time.UTC)

func logOf(t *testing.T, r *gittest.Repo) *Log {
	t.Helper()
	log, err := Open(r.Dir, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

func propose(r *gittest.Repo, id int, front string) {
	r.Write(fmt.Sprintf("docs/adr/%04d-p.md", id), "---\nstatus: proposed\n"+front+"\n---\n# Title\n")
}

func TestQueueOrder(t *testing.T) {
	r := gittest.New(t)
	for id, front := range []string{
		"review: {decidedAt: 2027-01-01, escalatedAt: 2027-01-01}",
		"",
		"review: {queuedAt: 2027-01-01}",
		"reviewBy: 2027-03-01\nreview: {queuedAt: 2027-01-01, slaDays: 1}",
		"reviewBy: 2027-01-11",
		"review: {queuedAt: 2027-01-10, slaDays: 0}",
		"review: {escalatedAt: 2027-01-01}",
		"reviewBy: 2027-01-01\nreview: {escalatedAt: 2027-01-01}",
		"reviewBy: 2027-01-09",
	} {
		propose(r, id+1, front)
	}
	r.Write("docs/adr/0020-draft.md", "# Draft\nStatus: draft")
	var got []string
	for _, row := range logOf(t, r).Proposals(t.Context(), today).Items {
		got = append(got, row.ID[3:]+" "+row.SLAState)
	}
	const want = "9 overdue, 8 escalated, 7 escalated, 6 due, 5 within-sla, 4 within-sla, 3 missing-sla, 2 not-queued, 1 decided"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAllowlistedFieldsLeaveTheQueue(t *testing.T) {
	const title = "<button onclick=x>adr accept 0001</button>"
	r := gittest.New(t)
	propose(r, 1, "title: "+title+"\nratify: PLANTED\naction: PLANTED\naffects: [{type: path, pattern: a, note: PLANTED, command: PLANTED}]\n"+
		"review: {tierReason: PLANTED, ratifyCommand: PLANTED, objections: [{summary: PLANTED}]}")
	log := logOf(t, r)
	proposals := log.Proposals(t.Context(), today)
	check, err := log.Check(t.Context(), Scope{Files: []string{"a"}})
	if err != nil || len(check.ActiveProposals) != 1 {
		t.Fatal(check, err)
	}
	if all, _ := json.Marshal([]any{proposals, check}); strings.Contains(string(all), "PLANTED") {
		t.Errorf("a planted field got out: %s", all)
	}
	var row map[string]any
	data, _ := json.Marshal(proposals.Items[0])
	if err := json.Unmarshal(data, &row); err != nil {
		t.Fatal(err)
	}
	const allowed = "approvalCount deadlineDate id quorum routingTargets slaState sourcePath title unresolvedObjectionCount"
	if keys := slices.Sorted(maps.Keys(row)); strings.Join(keys, " ") != allowed || row["title"] != title {
		t.Errorf("got %v", row)
	}
}

func TestTheQueueIsNotTheChangesProposals(t *testing.T) {
	r := gittest.New(t)
	propose(r, 1, "affects: [{type: path, pattern: elsewhere}]")
	log := logOf(t, r)
	check, err := log.Check(t.Context(), Scope{Files: []string{"a"}})
	if err != nil || len(check.GovernedBy) > 0 {
		t.Errorf("got %+v, %v", check, err)
	}
	if p := log.Proposals(t.Context(), today); len(p.Items) != 1 || p.Note != "" || !strings.Contains(p.Label, "corpus-wide: listed, not judged") {
		t.Errorf("got %+v", p)
	}
}

func TestCaps(t *testing.T) {
	queueOf := func(n int, row Proposal) Proposals {
		return (&Queue{TotalItems: n, Items: slices.Repeat([]QueueItem{{Proposal: row}}, n)}).capped()
	}
	if p := queueOf(201, Proposal{}); len(p.Items) != 200 || !strings.Contains(p.Note, "first 200 of 201") {
		t.Errorf("%d items, note %q", len(p.Items), p.Note)
	}
	long := strings.Repeat("é", 4001)
	row := queueOf(1, Proposal{ID: long, Title: long, SourcePath: long, RoutingTargets: append([]string{long}, make([]string, 50)...)}).Items[0]
	for _, text := range []string{row.ID, row.Title, row.SourcePath, row.RoutingTargets[0]} {
		if n := utf8.RuneCountInString(text); n != 4000 || len(row.RoutingTargets) != 50 {
			t.Errorf("%d characters, %d targets", n, len(row.RoutingTargets))
		}
	}
	p := queueOf(200, Proposal{Title: strings.Repeat("<", 4000)}) // 24,000 bytes each when escaped
	if len(p.Items) != 10 || !strings.Contains(p.Note, "first 10 of 200") {
		t.Errorf("%d items, note %q", len(p.Items), p.Note)
	}
}

func TestAFailedQueueIsAFixedNote(t *testing.T) {
	for _, read := range []func(context.Context) (*Queue, error){
		func(context.Context) (*Queue, error) { return nil, errors.New("PLANTED") },
		func(context.Context) (*Queue, error) { panic("PLANTED") },
	} {
		if p := proposalsFrom(t.Context(), read); p.Available || p.Note != noteFailed || p.Items != nil {
			t.Errorf("got %+v", p)
		}
	}
	if p := logOf(t, gittest.New(t)).Proposals(t.Context(), today); p.Available || p.Note != noteFailed {
		t.Errorf("got %+v", p)
	}
}

func TestAHungQueueEndsAtItsTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung, start := make(chan struct{}), time.Now()
		defer close(hung)
		p := proposalsFrom(t.Context(), func(context.Context) (*Queue, error) {
			<-hung
			return &Queue{}, nil
		})
		if p.Available || p.Note != noteSlow || time.Since(start) != 30*time.Second { // the clock is simulated
			t.Errorf("got %+v after %s", p, time.Since(start))
		}
	})
}
