package web

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/frontend/web/local/localtest"
	"github.com/digline/digline-go/internal/testkit/browsertest"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func decisionPages(t *testing.T, proposals int) http.Handler {
	r := gittest.New(t)
	r.Write("docs/adr/0001-a.md", "---\ntitle: Governs\nstatus: accepted\naffects: [{type: path, pattern: \"src/**\"}]\n---\n")
	for i := range proposals {
		r.Write(fmt.Sprintf("docs/adr/%04d-p.md", i+2), "---\ntitle: Waits\nstatus: proposed\n---\n")
	}
	r.Commit("records")
	r.Write("src/a.go", "")
	r.Write("other.go", "")
	t.Chdir(r.Dir)
	pages, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestASlowOrFailedQueueLeavesTheRestAlone(t *testing.T) {
	pages, fail := decisionPages(t, 1), make(chan struct{})
	server := localtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.Redirect(w, r, "/decisions", http.StatusSeeOther)
		case "/decisions/queue":
			select {
			case <-fail:
			case <-r.Context().Done():
			}
			http.Error(w, "planted cause", http.StatusInternalServerError)
		default:
			pages.ServeHTTP(w, r)
		}
	}), os.Stderr)
	defer browsertest.Close()
	tab := browsertest.Open(t, server.LaunchURL())
	before := tab.Text("#change")
	if !strings.Contains(before, "src/** matches src/a.go") || strings.Contains(before, "other.go") || tab.Count("#queue [aria-busy]") != 1 {
		t.Errorf("while the queue hangs: %s", before)
	}
	close(fail)
	if note := tab.Text("#queue .late:not([aria-busy])"); note != "The queue could not be read." || tab.Text("#change") != before {
		t.Errorf("once it failed: %q, beside %s", note, tab.Text("#change"))
	}
}

func TestTheQueueIsCapped(t *testing.T) {
	user := localtest.Launch(t, localtest.Serve(t, decisionPages(t, 201), os.Stderr).LaunchURL())
	if queue := user.Get("/decisions/queue").Body; strings.Count(queue, "Waits") != 200 || !strings.Contains(queue, "the first 200 of 201") {
		t.Errorf("%d rows", strings.Count(queue, "Waits"))
	}
}
