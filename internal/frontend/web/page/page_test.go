package page_test

import (
	"net/http"
	"os"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"

	"github.com/digline/digline-go/internal/frontend/web/local/localtest"
	"github.com/digline/digline-go/internal/frontend/web/page"
	"github.com/digline/digline-go/internal/testkit/browsertest"
)

func TestMain(m *testing.M) {
	defer browsertest.Close()
	m.Run()
}

func TestTheFrameWorksUnderThePolicy(t *testing.T) {
	set := page.NewSet(fstest.MapFS{"t/a.html": {Data: []byte(`{{define "a"}}<p>{{.}}</p>
<script>document.title = "inline"</script>
<a data-row href="/?1">one</a> <a data-row href="/?2">two</a>
<div id="late" data-load="/missing" data-failed="a note" aria-busy="true"></div>{{end}}`)}}, "t", nil)
	mux := page.NewMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		set.Render(w, http.StatusOK, page.Frame{Title: "Home"}, "a", "<b>"+r.URL.RawQuery)
	})
	tab := browsertest.Open(t, localtest.Serve(t, mux, os.Stderr).LaunchURL())
	if title := browsertest.Run(tab, chromedp.Title()); title != "Home · digline" {
		t.Errorf("the title is %q", title)
	}
	if note := tab.Text("#late:not([aria-busy])"); note != "a note" {
		t.Errorf("a part that failed reads %q", note)
	}
	tab.Follow(chromedp.KeyEvent("jj\r"))
	if text := tab.Text("main p"); text != "<b>2" || tab.Count("main b") != 0 || tab.Count("main a") != 2 {
		t.Errorf("j, j and Enter lead to %q", text)
	}
	if tab.Overflows(360) {
		t.Error("the frame is wider than a phone")
	}
}
