package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// EvidenceUnits is what `evidence list`, `show` and `search` print as JSON. T is a unit or a hit.
type EvidenceUnits[T any] struct {
	Digest string `json:"digest"`
	Units  []T    `json:"units"`
}

// EvidenceJSON prints a struct's own keys, and the version.
func EvidenceJSON[T any](w io.Writer, result T) error {
	return JSON(w, struct {
		OutputVersion int `json:"output_version"`
		Result        T   `json:",embed"`
	}{OutputVersion, result})
}

// EvidenceList prints a table of units in the order given.
func (Terminal) EvidenceList(w io.Writer, units []evidence.Unit) error {
	if len(units) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tKIND\tTAGS\tSUPPORT\tTITLE")
	for i := range units {
		u := &units[i]
		tags := words.Line(cmp.Or(strings.Join(u.Tags, ","), "-"))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", u.ID, u.Kind, tags, words.Line(supportOf(u)), words.Line(u.Title))
	}
	return table.Flush()
}

func supportOf(u *evidence.Unit) string {
	if u.Support == nil {
		return "manual"
	}
	return u.Support.Source
}

// evidencePage collects lines, in none of which users' text is obeyed.
type evidencePage struct {
	strings.Builder
	Terminal
}

func (p *evidencePage) line(colour, format string, args ...any) {
	p.WriteString(p.paint(colour, words.Line(fmt.Sprintf(format, args...))) + "\n")
}

func (p *evidencePage) facts(facts ...Fact) {
	for _, fact := range facts {
		if fact.Value != "" {
			p.line("", "%-11s %s", fact.Label, fact.Value)
		}
	}
}

func (p *evidencePage) heading(count int, format string, args ...any) {
	if count > 0 {
		p.WriteString("\n")
		p.line(toneColours[Neutral], format, args...)
	}
}

// some prints the first of many lines, or with --all every one.
func (p *evidencePage) some(count int, line func(i int) string) {
	for i := range count {
		if i == ItemsShown && !p.All {
			p.line(dim, "  and %d more (--all lists them)", count-i)
			return
		}
		p.line("", "  %s", line(i))
	}
}

func (p *evidencePage) changes(changes []evidence.Change) {
	width := 8
	for _, change := range changes {
		width = max(width, len(change.Kind))
	}
	p.some(len(changes), func(i int) string {
		return fmt.Sprintf("%-*s %s", width, strings.ReplaceAll(string(changes[i].Kind), "_", " "), changes[i].File)
	})
}

func (p *evidencePage) print(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// EvidenceUnit prints one unit in full.
func (t Terminal) EvidenceUnit(w io.Writer, u *evidence.Unit) error {
	p := &evidencePage{Terminal: t}
	p.facts(Fact{"id", u.ID}, Fact{"title", u.Title}, Fact{"kind", u.Kind}, Fact{"tags", strings.Join(u.Tags, ", ")},
		Fact{"refs", strings.Join(u.Refs, ", ")}, Fact{"support", supportOf(u)})
	if u.Support != nil {
		p.facts(Fact{"excerpt", u.Support.Excerpt})
	}
	p.facts(Fact{"original", u.Original}, Fact{"file", u.File})
	p.WriteString("\n")
	for line := range strings.SplitSeq(u.Statement, "\n") {
		p.line("", "| %s", line)
	}
	return p.print(w)
}

// EvidenceStatus prints where the units are, and what awaits a person.
func (t Terminal) EvidenceStatus(w io.Writer, s *evidence.Status) error {
	p := &evidencePage{Terminal: t}
	active := cmp.Or(s.Unavailable, words.Count(s.Units, "unit")+" ("+s.Digest+")")
	p.facts(Fact{"folder", s.Folder}, Fact{"repository", s.Repository}, Fact{"branch", s.Branch},
		Fact{"remote", s.Remote}, Fact{"active", active}, Fact{"deleted", words.Some(s.Suppressed)})
	p.heading(len(s.Pending), "Not consolidated: type %s", s.Archive.Command("consolidate"))
	p.changes(s.Pending)
	p.heading(len(s.Problems), "Problems")
	p.some(len(s.Problems), func(i int) string { return s.Problems[i].String() })
	p.heading(len(s.Conflicts), "Conflicts: type %s with --keep (the - lines) or --take (the + lines)",
		s.Archive.Command("resolve", "ID"))
	for _, conflict := range s.Conflicts {
		p.line("", "  %s: corrected here, and changed in %s", conflict.ID, conflict.Source)
		for _, line := range textdiff.Lines(conflict.Correction+"\n", conflict.Incoming+"\n", 2) {
			p.line(diffColours[line.Mark], "    | %s", line)
		}
	}
	return p.print(w)
}

// EvidenceConsolidation prints what became active. In git, the commands that share it follow.
func (t Terminal) EvidenceConsolidation(w io.Writer, a *evidence.Archive, c *evidence.Consolidation) error {
	p := &evidencePage{Terminal: t}
	p.line("", "%s active, %s (%s)", words.Count(c.Units, "unit"), words.Count(len(c.Changes), "change"), c.Digest)
	p.changes(c.Changes)
	p.heading(len(c.Corrected), "Corrected by hand, and no longer supported by their source: %s",
		words.Some(c.Corrected))
	p.heading(len(c.Examples), "Still the example's text, which judges now read as a rule: %s", words.Some(c.Examples))
	p.heading(len(c.Conflicts), "In conflict with their source, as %s shows: %s",
		a.Command("status"), words.Some(c.Conflicts))
	if place, err := a.Place(); err == nil && place.Repository != "" {
		p.heading(1, "Nothing was staged. To share the units:")
		p.line("", "  git add %s", words.ShellWord(repo.FromHere(place.Folder)))
		p.line("", `  git commit -m "Update the evidence"`)
		p.line("", "  git push")
	}
	return p.print(w)
}

// EvidenceAcquisitions prints what an import or a refresh did.
func (t Terminal) EvidenceAcquisitions(w io.Writer, done []evidence.Acquisition) error {
	p := &evidencePage{Terminal: t}
	for _, one := range done {
		p.line("", "%-16s %s (%s)", strings.ReplaceAll(string(one.Outcome), "_", " "), one.ID, one.Source)
	}
	return p.print(w)
}
