package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/deletion"
	"github.com/digline/digline-go/internal/upkeep/doctor"
	"github.com/digline/digline-go/record"
)

// Migration names a file that was migrated or, in a dry run, shows what would change in it.
func (t Terminal) Migration(w io.Writer, migration gitstore.Migration, dryRun bool) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: schema %d to %d\n", words.Line(migration.Path), migration.From, record.SchemaVersion)
	if dryRun {
		for _, line := range textdiff.Lines(string(migration.Before), string(migration.After), 1) {
			t.quote(&text, diffColours[line.Mark], strings.TrimSuffix(line.String(), "\r"))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// MigrationTally is the last line of a migration.
func MigrationTally(tally gitstore.MigrationTally) string {
	return fmt.Sprintf("%d migrated, %d already current, %d refused", tally.Migrated, tally.Current, tally.Refused)
}

// Deletion lists the runs that were removed or, with their files, those that would be.
func Deletion(w io.Writer, result *deletion.Result) error {
	var text strings.Builder
	verb := "deleted"
	if result.DryRun {
		verb = "would delete"
	}
	for _, run := range result.Removed {
		fmt.Fprintf(&text, "%s %s", verb, words.Line(run.Key))
		if run.RejudgedFrom != "" {
			fmt.Fprintf(&text, ", which suite %s rejudged from %s", run.Suite, words.Line(run.RejudgedFrom))
		}
		text.WriteString("\n")
		if result.DryRun {
			for _, file := range run.Files {
				fmt.Fprintf(&text, "  %s\n", words.Line(file))
			}
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// DeletionJSON is what `delete --json` prints.
type DeletionJSON struct {
	OutputVersion int `json:"output_version"`
	*deletion.Result
}

// DoctorJSON is what `doctor --json` prints.
type DoctorJSON struct {
	OutputVersion int       `json:"output_version"`
	ExitCode      gate.Exit `json:"exit_code"`
	*doctor.Report
}

// Doctor prints each finding with its remedy, then counts them.
func (t Terminal) Doctor(w io.Writer, found *doctor.Report) error {
	var text strings.Builder
	fixed := 0
	for _, finding := range found.Findings {
		tone, message := Neutral, words.Line(finding.Message)
		switch {
		case finding.Fixed:
			tone, message = Good, "fixed: "+message
			fixed++
		case finding.Kind.Blocks():
			tone = Blocking
		}
		fmt.Fprintf(&text, "%s %s\n", t.paint(toneColours[tone], toneMarks[tone]), message)
		if !finding.Fixed {
			fmt.Fprintf(&text, "  %s\n", t.paint(dim, words.Line(finding.Remedy)))
		}
	}
	fmt.Fprintf(&text, "%s examined: %s, %d fixed\n",
		words.Count(found.Suites, "suite"), words.Count(len(found.Findings), "finding"), fixed)
	_, err := io.WriteString(w, text.String())
	return err
}
