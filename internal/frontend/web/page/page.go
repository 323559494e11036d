// Package page is the look that digline's pages share: one frame, one stylesheet
// and one small script, all embedded.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"sync"

	"github.com/digline/digline-go/internal/plumbing/words"
)

//go:embed frame.html assets
var embedded embed.FS

// Link is one entry of a menu or of a trail.
type Link struct {
	Label, Href string
	Current     bool
}

// Frame is what surrounds a page's own content.
type Frame struct {
	Title string
	// Place names the repository or suite, beside the logo, and Mode what the page may do.
	Place, Mode string
	// Menu is the site's sections, Trail the way to this page, and Tabs its siblings.
	Menu, Trail, Tabs []Link
	// Heading is shown above the tabs. A page without one has its own h1.
	Heading string
}

// Set is a family of templates, parsed at first use since most commands show no page.
type Set struct{ parsed func() *template.Template }

// NewSet takes the *.html files of a folder. They may call funcs, count, and the templates of frame.html.
func NewSet(files fs.FS, folder string, funcs template.FuncMap) *Set {
	return &Set{sync.OnceValue(func() *template.Template {
		base := template.New("").Funcs(template.FuncMap{"count": words.Count})
		frame := template.Must(base.Funcs(funcs).ParseFS(embedded, "frame.html"))
		return template.Must(frame.ParseFS(files, folder+"/*.html"))
	})}
}

// Execute fills the named template. Its failure is a fault of ours, so it panics.
func (s *Set) Execute(name string, data any) []byte {
	var out bytes.Buffer
	if err := s.parsed().ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// Render answers with the named template inside the frame.
func (s *Set) Render(w http.ResponseWriter, status int, frame Frame, name string, data any) {
	Send(w, status, s.Execute("frame-top", frame), s.Execute(name, data), s.Execute("frame-bottom", nil))
}

// Send answers with HTML that Execute made.
func Send(w http.ResponseWriter, status int, parts ...[]byte) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // the browser has left
	}
}

// NewMux is a router that already serves what the frame links to.
func NewMux() *http.ServeMux {
	mux := http.NewServeMux()
	kinds := map[string]string{"style.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
	for name, kind := range kinds {
		mux.HandleFunc("GET /assets/"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind+"; charset=utf-8") // the system's own table can be wrong
			http.ServeFileFS(w, r, embedded, "assets/"+name)
		})
	}
	return mux
}

// Stylesheet is for a page that must be one file.
func Stylesheet() template.CSS {
	style, _ := embedded.ReadFile("assets/style.css")
	return template.CSS(style)
}
