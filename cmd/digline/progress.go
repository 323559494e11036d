package main

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressBar counts cases on a terminal. Elsewhere step is nil and nothing is written.
func progressBar(w io.Writer, cases int) (step, finish func()) {
	if !isTerminal(w) || cases == 0 {
		return nil, func() {}
	}
	bar := progressbar.NewOptions(cases,
		progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(30), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)
	// A terminal that cannot be written to is no reason to stop a run.
	return func() { _ = bar.Add(1) }, func() { _ = bar.Clear() }
}
