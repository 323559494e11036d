package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/digline/digline-go/internal/plumbing/textdiff"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// ItemsShown is how many items of a section a terminal gets without --all.
const ItemsShown = 20

// Terminal says how text is written.
type Terminal struct {
	// All lifts the bounds on long sections, reasons and diffs.
	All    bool
	Colour bool
}

var (
	toneMarks   = map[Tone]string{Neutral: "•", Good: "✓", Blocking: "!", Worse: "✗"}
	toneColours = map[Tone]string{Neutral: "1", Good: "1;32", Blocking: "1;33", Worse: "1;31"}
	diffColours = map[textdiff.Mark]string{textdiff.Removed: "31", textdiff.Added: "32", textdiff.Hunk: dim}
)

const dim = "2"

func (t Terminal) paint(colour, text string) string {
	if !t.Colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Write prints outlines for a terminal or a log. Users' text never starts a
// line, where a CI runner would take it for a command.
func (t Terminal) Write(w io.Writer, outlines ...*Outline) error {
	var text strings.Builder
	for i, outline := range outlines {
		if i > 0 && (outline.hasBody() || outlines[i-1].hasBody()) {
			text.WriteString("\n")
		}
		if !t.All {
			outline = outline.Bounded(ItemsShown)
		}
		t.outline(&text, outline)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (o *Outline) hasBody() bool { return len(o.Sections)+len(o.Summary)+len(o.Facts) > 0 }

// The verdict comes last, where the eye rests when the output has scrolled.
func (t Terminal) outline(text *strings.Builder, o *Outline) {
	t.body(text, o)
	verdict := fmt.Sprintf("%s %s: %s", toneMarks[o.Tone()], words.Line(o.Title), o.Verdict())
	fmt.Fprintf(text, "%s: %s\n", t.paint(toneColours[o.Tone()], verdict), words.Line(o.Headline))
	for _, advice := range o.Advice {
		fmt.Fprintf(text, "→ %s\n", words.Line(advice))
	}
}

// body prints the sections, then the facts.
func (t Terminal) body(text *strings.Builder, o *Outline) {
	for i := range o.Sections {
		t.section(text, &o.Sections[i])
		text.WriteString("\n")
	}
	for _, line := range o.Summary {
		fmt.Fprintf(text, "%s %s\n", toneMarks[Neutral], words.Line(line))
	}
	width := 0
	for _, fact := range o.Facts {
		width = max(width, len(fact.Label))
	}
	for _, fact := range o.Facts {
		fmt.Fprintln(text, t.paint(dim, fmt.Sprintf("%-*s  %s", width, fact.Label, words.Line(fact.Value))))
	}
}

func (t Terminal) section(text *strings.Builder, section *Section) {
	fmt.Fprintln(text, t.paint(toneColours[section.Tone], words.Line(section.Title)))
	const widest = 40
	var subjectWidth, checkWidth int
	for i := range section.Items {
		subjectWidth = max(subjectWidth, min(widest, len([]rune(words.Line(section.Items[i].Subject())))))
		checkWidth = max(checkWidth, min(widest, len([]rune(words.Line(section.Items[i].Check)))))
	}
	column := func(width int, value string) {
		if width > 0 {
			fmt.Fprintf(text, "%-*s  ", width, words.Line(value))
		}
	}
	for i := range section.Items {
		item := &section.Items[i]
		fmt.Fprintf(text, "  %s ", t.paint(toneColours[section.Tone], toneMarks[section.Tone]))
		column(subjectWidth, item.Subject())
		column(checkWidth, item.Check)
		fmt.Fprintln(text, words.Line(item.Text))
		for line := range strings.Lines(item.Reason) {
			t.quote(text, dim, strings.TrimRight(line, "\r\n"))
		}
		for _, line := range item.Diff {
			t.quote(text, diffColours[line.Mark], line.String())
		}
		for _, line := range t.answerLines(item.Answer) {
			fmt.Fprintf(text, "    │ %s\n", line)
		}
	}
	if section.Omitted > 0 {
		fmt.Fprintf(text, "  … and %d more; --all shows them\n", section.Omitted)
	}
}

func (t Terminal) quote(text io.Writer, colour, line string) {
	fmt.Fprintf(text, "    │ %s\n", t.paint(colour, words.Line(strings.ReplaceAll(line, "\t", "    "))))
}

// some lists the first few of users' names on one line.
func some(names []string) string { return words.Line(words.Some(names)) }
