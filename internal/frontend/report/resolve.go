package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Resolution shows what the merged files lose against either side, and whether their run was approved.
func (t Terminal) Resolution(w io.Writer, r *approve.Resolution, scope remedy.Scope) error {
	var text strings.Builder
	losses := slices.DeleteFunc(slices.Clone(r.Sides), func(side *approve.Side) bool { return side.Exit == gate.Fine })
	for _, side := range losses {
		outline := Findings(side.Result).Outline()
		if !t.All {
			outline = outline.WithoutRoutine()
		}
		outline.Title, outline.Advice = outline.Title+" against "+side.Name, nil
		if err := t.Write(&text, outline); err != nil {
			return err
		}
		text.WriteString("\n")
	}
	switch p := r.Promotion; {
	case p == nil:
		fmt.Fprintln(&text, "→ "+scope.Sprintf("nothing was approved: fix that and type %s again", remedy.Resolve))
		fmt.Fprintln(&text, "→ "+scope.Sprintf("if it is intended, approve it: type %s", r.Approval))
	case p.Already:
		sentence := fmt.Sprintf("run %s has already settled suite %s", p.Baseline.Key(), p.Baseline.Suite)
		fmt.Fprintln(&text, t.done(sentence))
	default:
		sentence := fmt.Sprintf("approved run %s as the baseline of suite %s (%s)",
			p.Baseline.Key(), p.Baseline.Suite, tallied(p.Baseline.Tally()))
		if len(losses) > 0 {
			sentence += ", with losses"
		}
		fmt.Fprintln(&text, t.approved(sentence, len(losses) > 0))
		for _, side := range r.Sides {
			fmt.Fprintf(&text, "  it replaces %s, %s: %s\n",
				side.Name, words.Line(side.Result.Baseline.Key()), side.Result.Sentence())
		}
	}
	if r.Promotion != nil {
		recorded(&text, &r.Promotion.Recorded)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
