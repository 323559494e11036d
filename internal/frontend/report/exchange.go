package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/digline/digline-go/internal/owner/exchange"
	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// Export says what was written to file.
func (t Terminal) Export(w io.Writer, p *exchange.Bundle, file string) error {
	projected := "no projection, since there is no baseline yet"
	if p.IsBaseline() {
		projected = "the projection of the baseline " + p.Projection.Key()
	} else if p.Projection != nil {
		projected = "the projection of run " + p.Projection.Key()
	}
	_, err := fmt.Fprintf(w, "%s to %s: %s and %s\n→ send it to the maintainers, who type %s\n",
		t.done("exported"), words.Line(file), words.Count(len(p.Elections), "election"), projected,
		remedy.Import.With("FILE", "--commit"))
	return err
}

// Import says what was new in an export, and what to type next.
func (t Terminal) Import(w io.Writer, r *exchange.Receipt, scope remedy.Scope) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s suite %s: %s\n", t.done("imported"), r.Suite, words.Count(len(r.Added), "new election"))
	shown := t.shownOf(len(r.Added), ItemsShown)
	for _, election := range r.Added[:shown] {
		fmt.Fprintf(&text, "  %s was elected on %s%s\n", election.CaseID, election.ElectedOn, election.ByWhom())
	}
	if more := len(r.Added) - shown; more > 0 {
		fmt.Fprintf(&text, "  … and %d more\n", more)
	}
	switch r.Arrival {
	case exchange.Installed:
		fmt.Fprintf(&text, "  the data owner approved run %s as the baseline (%s)\n",
			r.Projection.Key(), tallied(r.Projection.Tally()))
		if replaced := r.Comparison.Baseline; replaced != nil {
			fmt.Fprintf(&text, "  it replaces %s: %s\n", replaced.Key(), r.Comparison.Sentence())
		}
	case exchange.Stored:
		fmt.Fprintf(&text, "  run %s is stored outside git, since nobody approved it\n", r.Projection.Key())
		fmt.Fprintf(&text, "→ to compare it, type %s\n", remedy.Compare.In(scope).With("--run", r.Projection.Key()))
	case exchange.Held:
		fmt.Fprintf(&text, "  run %s is here already\n", r.Projection.Key())
	case exchange.Superseded:
		fmt.Fprintf(&text, "  run %s was left out: the data owner approved the baseline in force after it\n",
			r.Projection.Key())
	}
	if r.Commit != "" {
		fmt.Fprintf(&text, "committed as %s\n", ShortCommit(string(r.Commit)))
	} else if r.Next != "" {
		fmt.Fprintf(&text, "→ the commit records it; type: %s\n", r.Next)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Names prints rows of the name table, each with the case that it names.
func Names(w io.Writer, found []exchange.Name) error {
	out := bufio.NewWriter(w)
	for _, name := range found {
		fmt.Fprintf(out, "%s  %-14s  %s\n", name.Token, words.Line(string(name.Kind)), words.Line(name.Text))
		if c := name.Case; c != nil {
			fmt.Fprintf(out, "  at        %s:%d\n  vars      %s\n  expected  %s\n",
				words.Line(c.File), c.Line, words.Line(record.Compact(c.Vars)), words.Line(record.Compact(c.Expected)))
		}
	}
	return out.Flush()
}

type namesJSON struct {
	OutputVersion int        `json:"output_version"`
	Names         []nameJSON `json:"names"`
}

type nameJSON struct {
	names.Row
	Case record.Values `json:"case,omitzero"`
}

// NamesJSON is what `names --json` prints.
func NamesJSON(found []exchange.Name) any {
	out := &namesJSON{OutputVersion: OutputVersion}
	for _, name := range found {
		row := nameJSON{Row: name.Row}
		if c := name.Case; c != nil {
			row.Case = record.Values{"file": c.File, "line": c.Line, "vars": c.Vars, "expected": c.Expected}
		}
		out.Names = append(out.Names, row)
	}
	return out
}
