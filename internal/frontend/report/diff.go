package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/history"
	"github.com/digline/digline-go/record"
)

// DiffJSON is the figures of `diff --json`.
type DiffJSON struct {
	OutputVersion       int            `json:"output_version"`
	Suite               string         `json:"suite"`
	LeftKey             string         `json:"left_key"`
	RightKey            string         `json:"right_key"`
	Sentence            string         `json:"sentence"`
	Counts              history.Counts `json:"counts"`
	CasesEdited         int            `json:"cases_edited"`
	ArtifactsChanged    bool           `json:"artifacts_changed"`
	TargetConfigChanged bool           `json:"target_config_changed"`
	JudgeConfigChanged  bool           `json:"judge_config_changed"`
}

// PairJSON is one check on one case in both runs.
type PairJSON struct {
	CaseID        string          `json:"case_id"`
	Scope         string          `json:"scope"`
	Assertion     string          `json:"assertion"`
	Outcome       history.Outcome `json:"outcome"`
	Favours       *history.Side   `json:"favours"`
	Flipped       bool            `json:"flipped"`
	Left          *record.Float   `json:"left"`
	Right         *record.Float   `json:"right"`
	Delta         *record.Float   `json:"delta"`
	LeftInterval  *intervalJSON   `json:"left_interval"`
	RightInterval *intervalJSON   `json:"right_interval"`
}

// NewDiffJSON gives the figures.
func NewDiffJSON(d *history.Diff) DiffJSON {
	return DiffJSON{
		OutputVersion: OutputVersion, Suite: d.Left.Suite, LeftKey: d.Left.Key(), RightKey: d.Right.Key(),
		Sentence: diffSentence(d), Counts: d.Counts, CasesEdited: len(d.Edited),
		ArtifactsChanged:    (&gate.Result{Artifacts: d.Artifacts}).ArtifactsChanged(),
		TargetConfigChanged: gate.AnyDiffers(d.TargetConfig), JudgeConfigChanged: gate.AnyDiffers(d.JudgeConfig),
	}
}

// FullDiffJSON is what `diff --json full` prints.
type FullDiffJSON struct {
	DiffJSON
	Checks             []PairJSON     `json:"checks"`
	CasesChanged       []string       `json:"cases_changed"`
	ArtifactDeltas     []artifactJSON `json:"artifact_deltas"`
	TargetConfigDeltas []settingJSON  `json:"target_config_deltas"`
	JudgeConfigDeltas  []settingJSON  `json:"judge_config_deltas"`
}

// NewFullDiffJSON gives the figures and every pair.
func NewFullDiffJSON(d *history.Diff) *FullDiffJSON {
	out := &FullDiffJSON{
		DiffJSON: NewDiffJSON(d), Checks: make([]PairJSON, len(d.Pairs)), CasesChanged: d.Edited,
		ArtifactDeltas:     artifactsJSON(d.Artifacts),
		TargetConfigDeltas: settingsJSON(d.TargetConfig), JudgeConfigDeltas: settingsJSON(d.JudgeConfig),
	}
	for i := range d.Pairs {
		out.Checks[i] = NewPairJSON(&d.Pairs[i])
	}
	return out
}

// NewPairJSON gives a pair without its reasons.
func NewPairJSON(pair *history.Pair) PairJSON {
	out := PairJSON{
		CaseID: pair.CaseID, Scope: scope(pair.CaseID == ""), Assertion: pair.Check(),
		Outcome: pair.Outcome, Flipped: pair.Flipped,
	}
	out.Left, out.LeftInterval = measured(pair.Left)
	out.Right, out.RightInterval = measured(pair.Right)
	if out.Left != nil && out.Right != nil {
		out.Delta = &pair.Delta
	}
	if pair.Favours != "" {
		out.Favours = &pair.Favours
	}
	return out
}

func measured(v *record.Verdict) (*record.Float, *intervalJSON) {
	switch {
	case v == nil:
		return nil, nil
	case len(v.Samples) == 0:
		return v.Score, nil
	}
	return v.Score, &intervalJSON{v.SampleMin, v.SampleMax, len(v.Samples)}
}

func diffSentence(d *history.Diff) string {
	n := d.Counts
	compared := words.Count(n.Same+n.Differs, "score")
	sentence := "no difference in " + compared
	if n.Differs > 0 {
		sentence = fmt.Sprintf("a difference in %d of %s: %d for the left, %d for the right",
			n.Differs, compared, n.FavoursLeft, n.FavoursRight)
	} else if n.Same == 0 {
		sentence = "no score could be compared"
	}
	if n.Errored > 0 {
		sentence += fmt.Sprintf("; %d errored", n.Errored)
	}
	if alone := n.OnlyLeft + n.OnlyRight; alone > 0 {
		sentence += fmt.Sprintf("; %d on one side only", alone)
	}
	if len(d.Edited) > 0 {
		sentence += "; " + words.Count(len(d.Edited), "case") + " asked something else"
	}
	return sentence
}

// Diff prints two runs side by side, the left one's score first.
func (t Terminal) Diff(w io.Writer, d *history.Diff) error {
	o := &Outline{Title: d.Left.Suite, Headline: diffSentence(d)}
	add := func(title string, outcome history.Outcome, favours history.Side) {
		var items []Item
		for i := range d.Pairs {
			if pair := &d.Pairs[i]; pair.Outcome == outcome && pair.Favours == favours {
				items = append(items, pairItem(pair))
			}
		}
		o.Add(title, Neutral, items)
	}
	add("Favours the left", history.Differs, history.Left)
	add("Favours the right", history.Differs, history.Right)
	add("Errored", history.Errored, "")
	add("Only on the left", history.OnlyLeft, "")
	add("Only on the right", history.OnlyRight, "")
	o.Add("Cases that asked something else", Neutral, Sentences(d.Edited...))
	o.Add("Files under test, from left to right", Neutral, artifacts(d.Artifacts))
	changed := append(settings("target", d.TargetConfig), settings("judge", d.JudgeConfig)...)
	o.Add("Settings, from left to right", Neutral, changed)
	side := func(run *record.Run) string { return run.Key() + " (" + tallied(run.Tally()) + ")" }
	o.Facts = []Fact{{"left", side(d.Left)}, {"right", side(d.Right)}}
	return t.writeWithoutVerdict(w, o)
}

// writeWithoutVerdict prints the outline of a command that does not gate.
func (t Terminal) writeWithoutVerdict(w io.Writer, o *Outline) error {
	if !t.All {
		o = o.Bounded(2 * ItemsShown)
	}
	var text strings.Builder
	t.body(&text, o)
	title := t.paint(toneColours[Neutral], toneMarks[Neutral]+" "+words.Line(o.Title))
	fmt.Fprintf(&text, "%s: %s\n", title, words.Line(o.Headline))
	_, err := io.WriteString(w, text.String())
	return err
}

func pairItem(pair *history.Pair) Item {
	item := Item{Check: pair.Check()}
	if pair.CaseID != "" {
		item.Cases = []string{pair.CaseID}
	}
	switch {
	case pair.Left == nil:
		item.Text = standing(pair.Right)
	case pair.Right == nil:
		item.Text = standing(pair.Left)
	default:
		item.Text = standing(pair.Left) + " | " + standing(pair.Right)
	}
	return item
}

// standing gives a verdict's score and status, and the range of its samples.
func standing(v *record.Verdict) string {
	text := Rounded(v.Score, v.Threshold)
	if v.Score != nil {
		text += " " + string(v.Status)
	}
	if len(v.Samples) > 1 {
		text += fmt.Sprintf(" (%s to %s in %d samples)", Rounded(v.SampleMin), Rounded(v.SampleMax), len(v.Samples))
	}
	return text
}
