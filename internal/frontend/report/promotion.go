package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// GivenUp lays out what a promotion accepts: all that would have failed the
// gate against the baseline that it replaced. None of it gates.
func GivenUp(promotion *gate.Result) []Section {
	var sections []Section
	for _, section := range Findings(promotion).Outline().Sections {
		accepted := slices.Contains([]string{undecidedTitle, "Failing", "New and failing"}, section.Title)
		if accepted || section.Tone >= Blocking {
			section.Title, section.Tone = "Accepted: "+strings.ToLower(section.Title), Neutral
			sections = append(sections, section)
		}
	}
	return sections
}

// Promotion says what was approved, what that gives up, and what to type next.
func (t Terminal) Promotion(w io.Writer, p *approve.Promotion) error {
	var text strings.Builder
	sentence := fmt.Sprintf("run %s is already the baseline of suite %s", p.Baseline.Key(), p.Baseline.Suite)
	if !p.Already {
		outline := &Outline{Sections: GivenUp(p.Comparison)}
		if !t.All {
			outline = outline.Bounded(2 * ItemsShown)
		}
		t.body(&text, outline)
		sentence = fmt.Sprintf("approved run %s as the baseline of suite %s (%s)",
			p.Baseline.Key(), p.Baseline.Suite, tallied(p.Baseline.Tally()))
	}
	if p.GivesUp() {
		sentence += ", with losses"
	}
	fmt.Fprintln(&text, t.approved(sentence, p.GivesUp()))
	if !p.Already && p.Comparison.Baseline != nil {
		fmt.Fprintf(&text, "  it replaces %s: %s\n", words.Line(p.Comparison.Baseline.Key()), p.Comparison.Sentence())
	}
	recorded(&text, &p.Recorded)
	_, err := io.WriteString(w, text.String())
	return err
}

// Decision says what was recorded in a register, and what to type next.
func (t Terminal) Decision(w io.Writer, d *approve.Decision) error {
	var text strings.Builder
	fmt.Fprintln(&text, t.approved(d.Sentence, d.GivesUp()))
	recorded(&text, &d.Recorded)
	_, err := io.WriteString(w, text.String())
	return err
}

// approved gives no green tick to an approval that gives something up.
func (t Terminal) approved(sentence string, givesUp bool) string {
	if !givesUp {
		return t.done(sentence)
	}
	return t.paint(toneColours[Blocking], toneMarks[Blocking]+" "+words.Line(sentence))
}

func recorded(text io.Writer, r *approve.Recorded) {
	if r.Signature.State == register.Valid {
		fmt.Fprintf(text, "  signed by %s\n", words.Line(r.Signature.Signer))
	}
	if r.Commit != "" {
		fmt.Fprintf(text, "  committed as %s:\n", ShortCommit(string(r.Commit)))
		for _, file := range r.Files {
			fmt.Fprintf(text, "    • %s\n", words.Line(file))
		}
	}
	if r.Next != "" {
		fmt.Fprintf(text, "→ the commit is the approval; type: %s\n", r.Next)
	}
}
