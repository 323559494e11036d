package report

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// Detail is what `--json full` adds.
type Detail struct {
	Deltas             deltas           `json:"deltas"`
	Weakenings         []gate.Weakening `json:"weakenings"`
	ArtifactDeltas     []artifactJSON   `json:"artifact_deltas"`
	TargetConfigDeltas []settingJSON    `json:"target_config_deltas"`
	JudgeConfigDeltas  []settingJSON    `json:"judge_config_deltas"`
	SuiteDeltas        []ruleJSON       `json:"suite_deltas"`
	Shape              []shapeJSON      `json:"shape"`
	CasesChanged       []string         `json:"cases_changed"`
}

// deltas writes every row of a comparison, and holds one Delta at a time.
type deltas struct{ of *Comparison }

func (d deltas) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := enc.WriteToken(jsontext.BeginArray)
	for i := 0; i < len(d.of.Rows) && err == nil; i++ {
		err = json.MarshalEncode(enc, new(d.of.Delta(&d.of.Rows[i])))
	}
	return cmp.Or(err, enc.WriteToken(jsontext.EndArray))
}

// Delta is one row of a comparison.
type Delta struct {
	CaseID           string        `json:"case_id"`
	Scope            string        `json:"scope"`
	Assertion        string        `json:"assertion"`
	Outcome          gate.Outcome  `json:"outcome"`
	Before           *record.Float `json:"before"`
	After            *record.Float `json:"after"`
	Delta            *record.Float `json:"delta"`
	WithinNoise      bool          `json:"within_noise"`
	Undecided        bool          `json:"too_few_samples,omitzero"`
	NoiseMin         *record.Float `json:"noise_min"`
	NoiseMax         *record.Float `json:"noise_max"`
	NoiseSamples     int           `json:"noise_samples"`
	NoiseWidth       *record.Float `json:"noise_width"`
	NoiseSD          *record.Float `json:"noise_sd"`
	NoiseJudged      bool          `json:"noise_judged"`
	BeforeInterval   *intervalJSON `json:"before_interval"`
	Canary           bool          `json:"canary"`
	Calibration      bool          `json:"calibration"`
	Reviewed         bool          `json:"reviewed"`
	Recalled         bool          `json:"recalled,omitzero"`
	DenominatorMoved bool          `json:"denominator_moved"`
	Reason           string        `json:"reason,omitzero"`
}

type intervalJSON struct {
	Min     *record.Float `json:"min"`
	Max     *record.Float `json:"max"`
	Samples int           `json:"samples"`
}

type artifactJSON struct {
	Path    string      `json:"path"`
	Outcome gate.Change `json:"outcome"`
}

type settingJSON struct {
	Field    string      `json:"field"`
	Outcome  gate.Change `json:"outcome"`
	Before   any         `json:"before"`
	After    any         `json:"after"`
	Withheld bool        `json:"withheld"`
}

type ruleJSON struct {
	Assertion   string         `json:"assertion"`
	AssertionID string         `json:"assertion_id"`
	Scope       string         `json:"scope"`
	Outcome     gate.Change    `json:"outcome"`
	Direction   gate.Direction `json:"direction"`
	Field       string         `json:"field"`
	Before      any            `json:"before"`
	After       any            `json:"after"`
	Expansion   string         `json:"expansion"`
}

// shapeJSON counts a judged check's scores of exactly 0 or 1, on each side.
type shapeJSON struct {
	Assertion   string `json:"assertion"`
	AssertionID string `json:"assertion_id"`
	Run         int    `json:"run"`
	Reference   int    `json:"reference"`
}

func (c *Comparison) detail() *Detail {
	d := &Detail{
		Deltas: deltas{c}, Weakenings: c.Weakenings, Shape: c.shape(), CasesChanged: c.Cases.Edited,
		ArtifactDeltas:     artifactsJSON(c.Artifacts),
		TargetConfigDeltas: settingsJSON(c.TargetConfig), JudgeConfigDeltas: settingsJSON(c.JudgeConfig),
	}
	for _, r := range c.Rules {
		d.SuiteDeltas = append(d.SuiteDeltas, ruleJSON{
			r.Assertion, r.AssertionID, scope(r.Aggregate),
			r.Change, r.Direction, r.Field, r.Before, r.After, r.Expansion,
		})
	}
	return d
}

// Delta gives a row as JSON.
func (c *Comparison) Delta(row *gate.Row) Delta {
	delta := Delta{
		CaseID: row.CaseID, Scope: scope(row.CaseID == ""), Assertion: row.Verdict().Assertion, Outcome: row.Outcome,
		WithinNoise: row.WithinNoise, Undecided: row.Undecided, DenominatorMoved: row.DenominatorMoved,
		Canary: row.Canary, Calibration: row.Calibration, Reviewed: row.Reviewed, Recalled: row.Recalled,
	}
	delta.Before, delta.BeforeInterval = measured(row.Before)
	if row.After != nil {
		delta.After = row.After.Score
		if c.Reasons {
			delta.Reason = c.reason(row.After)
		}
	}
	if row.Scored() {
		delta.Delta = &row.Delta
	}
	if floor := row.Floor; floor != nil {
		delta.NoiseMin, delta.NoiseMax = &floor.Min, &floor.Max
		delta.NoiseSamples, delta.NoiseJudged = len(row.Before.Samples), true
		if floor.Width > 0 {
			delta.NoiseWidth, delta.NoiseSD = &floor.Width, &floor.Deviation
		}
	}
	return delta
}

func scope(aggregate bool) string {
	if aggregate {
		return "run"
	}
	return "case"
}

func artifactsJSON(changes []gate.ArtifactChange) (files []artifactJSON) {
	for _, c := range changes {
		files = append(files, artifactJSON{c.Path, c.Change})
	}
	return files
}

func settingsJSON(changes []gate.ConfigChange) []settingJSON {
	settings := make([]settingJSON, len(changes))
	for i, c := range changes {
		settings[i] = settingJSON{c.Field, c.Change, c.Before, c.After, c.Withheld}
	}
	return settings
}

func (c *Comparison) shape() []shapeJSON {
	extreme := func(v *record.Verdict) int {
		if v != nil && v.Score != nil && (*v.Score == 0 || *v.Score == 1) {
			return 1
		}
		return 0
	}
	var shapes []shapeJSON
	index := map[string]int{}
	for i := range c.Rows {
		row := &c.Rows[i]
		verdict := row.Verdict()
		if !verdict.Judged {
			continue
		}
		if _, seen := index[verdict.AssertionID]; !seen {
			index[verdict.AssertionID] = len(shapes)
			shapes = append(shapes, shapeJSON{Assertion: verdict.Assertion, AssertionID: verdict.AssertionID})
		}
		shape := &shapes[index[verdict.AssertionID]]
		shape.Run, shape.Reference = shape.Run+extreme(row.After), shape.Reference+extreme(row.Before)
	}
	return shapes
}
