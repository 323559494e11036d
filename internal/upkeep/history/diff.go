// Package history reads stored runs side by side: two as equals, one case
// before and after, or all of them in order. Nothing in it gates.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

// Baseline names the working tree's baseline where a run is wanted.
const Baseline = "baseline"

// Refusal says why runs cannot be read as asked. It quotes none of their text.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Outcome is how one check on one case stands in two runs.
type Outcome string

// The outcomes.
const (
	Same      Outcome = "same"
	Differs   Outcome = "differs"
	Errored   Outcome = "errored"
	OnlyLeft  Outcome = "only_left"
	OnlyRight Outcome = "only_right"
)

// Side is one of the two runs.
type Side string

// The sides.
const (
	Left  Side = "left"
	Right Side = "right"
)

// Pair is one check on one case in both runs. Either verdict may be nil.
type Pair struct {
	// CaseID is empty for an aggregate.
	CaseID      string
	Left, Right *record.Verdict
	Outcome     Outcome
	// Favours is set when the pair differs.
	Favours Side
	Flipped bool
	// Delta is right minus left, when both have a score.
	Delta record.Float
}

// Check names the pair's check.
func (p *Pair) Check() string { return cmp.Or(p.Left, p.Right).Assertion }

// Counts sums the pairs.
type Counts struct {
	Same         int `json:"same"`
	Differs      int `json:"differs"`
	Errored      int `json:"errored"`
	OnlyLeft     int `json:"only_left"`
	OnlyRight    int `json:"only_right"`
	FavoursLeft  int `json:"favours_left"`
	FavoursRight int `json:"favours_right"`
}

// Diff is two runs as equals: swapping them swaps the sides and changes nothing else.
type Diff struct {
	Left, Right *record.Run
	// Pairs has flips first, then the largest differences, and what is the same last.
	Pairs  []Pair
	Counts Counts
	// Edited lists the cases that asked something else under the same id.
	Edited []string
	// In these, "before" is the left run.
	Artifacts                 []gate.ArtifactChange
	TargetConfig, JudgeConfig []gate.ConfigChange
}

// Read gives the run that name stands for: a key, project.Latest, Baseline or,
// when it is empty, the run of the files as they are now.
func Read(p *project.Project, name string) (*record.Run, error) {
	if name != Baseline {
		return p.ChooseRun(name)
	}
	baseline, err := p.Store.ReadBaseline()
	if err == nil && baseline == nil {
		err = Refusal(fmt.Sprintf("suite %s has no baseline yet", p.Store.Suite))
	}
	return baseline, err
}

// DiffNamed reads two runs and sets them side by side.
func DiffNamed(p *project.Project, leftName, rightName string) (*Diff, error) {
	if leftName == "" || rightName == "" {
		return nil, remedy.Errorf("%w: type %s to see the keys",
			Refusal("name two runs, each by its key, `latest` or `baseline`"), remedy.List)
	}
	var left, right *record.Run
	var errRight error
	errLeft := parallel.All(
		func() (err error) { left, err = Read(p, leftName); return err },
		func() error { right, errRight = Read(p, rightName); return nil },
	)
	if err := cmp.Or(errLeft, errRight); err != nil {
		return nil, err
	}
	return NewDiff(left, right)
}

// NewDiff sets two runs side by side, if they were measured alike.
func NewDiff(left, right *record.Run) (*Diff, error) {
	if err := refuseUnlike(left, right); err != nil {
		return nil, err
	}
	// Provenance is what makes the gate treat the baseline and the run differently.
	before, after := *left, *right
	before.Provenance, after.Provenance = &record.Provenance{}, &record.Provenance{}
	paired, err := gate.Compare(&after, &before)
	if err != nil {
		return nil, Refusal(err.Error())
	}
	d := &Diff{
		Left: left, Right: right, Edited: editedCases(left, right), Pairs: make([]Pair, 0, len(paired.Rows)),
		Artifacts: paired.Artifacts, TargetConfig: paired.TargetConfig, JudgeConfig: paired.JudgeConfig,
	}
	for i := range paired.Rows {
		pair := pairOf(&paired.Rows[i])
		d.Counts.add(&pair)
		if pair.Outcome != Same {
			d.Pairs = append(d.Pairs, pair)
		}
	}
	slices.SortStableFunc(d.Pairs, func(a, b Pair) int {
		return cmp.Or(a.rank()-b.rank(), cmp.Compare(max(b.Delta, -b.Delta), max(a.Delta, -a.Delta)))
	})
	for i := range paired.Rows {
		if pair := pairOf(&paired.Rows[i]); pair.Outcome == Same {
			d.Pairs = append(d.Pairs, pair)
		}
	}
	return d, nil
}

func refuseUnlike(left, right *record.Run) error {
	unlike := func(cause Refusal) error {
		return remedy.Errorf("%w, so their scores do not measure the same thing: type %s to read each",
			cause, remedy.Explain.With("--run", "KEY"))
	}
	switch {
	case left.Key() == right.Key():
		return remedy.Errorf("%w: name two runs; type %s to see the keys",
			Refusal("both sides are run "+left.Key()), remedy.List)
	case left.ConfigHash != right.ConfigHash:
		return unlike("the two runs were made with different checks")
	case !sameJudges(left, right):
		return unlike("the two runs were scored by different judges, or with different evidence")
	}
	return nil
}

func sameJudges(left, right *record.Run) bool {
	bothRecorded := left.JudgeConfig.Recorded() && right.JudgeConfig.Recorded()
	if bothRecorded && !slices.Equal(left.JudgeConfig.Identities, right.JudgeConfig.Identities) {
		return false
	}
	for id, a := range left.Provenance.Instruments {
		b, both := right.Provenance.Instruments[id]
		if both && (!slices.Equal(a.Judges, b.Judges) || a.SettingsDiffer(b) || !maps.Equal(a.Files, b.Files)) {
			return false
		}
	}
	for id, a := range left.Provenance.Evidence {
		if b, both := right.Provenance.Evidence[id]; both && a.SHA != b.SHA {
			return false
		}
	}
	return true
}

func editedCases(left, right *record.Run) (ids []string) {
	for id, digest := range left.Provenance.Cases {
		if other := right.Provenance.Cases[id]; other != "" && other != digest {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// pairOf decides a pair. Samples excuse nothing: neither side is the baseline whose noise would count.
func pairOf(row *gate.Row) Pair {
	pair := Pair{CaseID: row.CaseID, Left: row.Before, Right: row.After, Flipped: row.Flipped(), Delta: row.Delta}
	pair.Outcome, pair.Favours = Differs, Left
	switch {
	case row.After == nil:
		pair.Outcome = OnlyLeft
	case row.Before == nil:
		pair.Outcome = OnlyRight
	case !row.Scored():
		pair.Outcome = Errored
	case !pair.Flipped && max(row.Delta, -row.Delta) <= record.Round(max(row.Before.Tolerance, row.After.Tolerance)):
		pair.Outcome = Same
	case pair.Flipped && row.After.Status == record.Pass, !pair.Flipped && row.Delta > 0:
		pair.Favours = Right
	}
	if pair.Outcome != Differs {
		pair.Favours = ""
	}
	return pair
}

func (p *Pair) rank() int {
	switch {
	case p.Flipped:
		return 0
	case p.Outcome == Differs:
		return 1
	case p.Outcome == Errored:
		return 2
	}
	return 3
}

func (c *Counts) add(pair *Pair) {
	switch pair.Outcome {
	case Same:
		c.Same++
	case Errored:
		c.Errored++
	case OnlyLeft:
		c.OnlyLeft++
	case OnlyRight:
		c.OnlyRight++
	case Differs:
		c.Differs++
		if pair.Favours == Left {
			c.FavoursLeft++
		} else {
			c.FavoursRight++
		}
	}
}
