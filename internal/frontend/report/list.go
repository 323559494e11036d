package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// RunList is a suite's stored runs.
type RunList struct {
	*gitstore.Listing
	Suite string
	// BaselineKey is empty when there is no baseline.
	BaselineKey string
	// Signings, unless nil, has one for each of Runs.
	Signings []approve.Signing
	// Owed is the elected cases that the baseline lacks.
	Owed []string
}

// RunListJSON is what `list --json` prints.
type RunListJSON struct {
	OutputVersion int              `json:"output_version"`
	Suite         string           `json:"suite"`
	BaselineKey   *string          `json:"baseline_key"`
	Runs          []listedRunJSON  `json:"runs"`
	LeftOut       []gitstore.Stray `json:"left_out"`
	Owed          []string         `json:"promotion_owed"`
}

type listedRunJSON struct {
	gitstore.Summary
	Baseline  bool            `json:"baseline"`
	Signature approve.Signing `json:"signature,omitzero"`
}

// JSON gives every run, newest first.
func (l *RunList) JSON() *RunListJSON {
	out := &RunListJSON{OutputVersion: OutputVersion, Suite: l.Suite, LeftOut: l.Strays, Owed: l.Owed}
	if l.BaselineKey != "" {
		out.BaselineKey = &l.BaselineKey
	}
	for i, run := range l.Runs {
		out.Runs = append(out.Runs, listedRunJSON{run, run.Key == l.BaselineKey, l.signing(i)})
	}
	return out
}

// List prints a table of runs, newest first.
func (t Terminal) List(w io.Writer, l *RunList) error {
	if len(l.Runs) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tCOMMIT\tCASES\tNOTES")
	for i := range l.Runs {
		run := &l.Runs[i]
		notes := strings.Join(l.notes(run, l.signing(i)), ", ")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", run.Key, ShortCommit(run.GitCommit), tallied(run.Tally), notes)
	}
	return table.Flush()
}

func (l *RunList) signing(i int) approve.Signing {
	if l.Signings == nil {
		return approve.Signing{}
	}
	return l.Signings[i]
}

func (l *RunList) notes(run *gitstore.Summary, signing approve.Signing) []string {
	var notes []string
	if run.Key == l.BaselineKey {
		notes = append(notes, "baseline")
	}
	if signing.State != "" {
		notes = append(notes, signing.String())
	}
	if run.Partial {
		notes = append(notes, "partial")
	}
	if run.RejudgedFrom != "" {
		notes = append(notes, "rejudged")
	}
	if run.SpentUSD > 0 {
		notes = append(notes, "$"+Score(&run.SpentUSD))
	}
	return notes
}

// ShortCommit abbreviates a commit or a run's stamp.
func ShortCommit(stamp string) string {
	commit, dirty := strings.CutSuffix(stamp, "-dirty")
	commit = words.Line(commit[:min(len(commit), 8)])
	switch {
	case dirty:
		return commit + "-dirty"
	case commit == "":
		return "-"
	}
	return commit
}
