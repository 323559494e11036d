package input

import (
	"bytes"
	"io"

	"github.com/digline/digline-go/record"
)

// window keeps what a decoder has read since the last row began, to tell lines from offsets.
type window struct {
	source io.Reader
	text   []byte
	// offset and line are where text starts.
	offset int64
	line   int
}

func (w *window) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	w.text = append(w.text, p[:n]...)
	return n, err
}

func (w *window) lineAt(offset int64) int {
	return w.line - 1 + record.LineAt(w.text, max(offset-w.offset, 0))
}

// take drops the text before offset, and gives it.
func (w *window) take(offset int64) []byte {
	taken := w.text[:offset-w.offset]
	w.text, w.offset = w.text[len(taken):], offset
	w.line += bytes.Count(taken, []byte("\n"))
	return taken
}
