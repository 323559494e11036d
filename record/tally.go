package record

// Tally counts a run's cases. Each is counted once, by its worst verdict.
// A calibration case passes within its band, whatever the threshold.
type Tally struct {
	Cases     int `json:"cases"`
	Passed    int `json:"passed"`
	Failed    int `json:"failed"`
	Errored   int `json:"errored"`
	Suspended int `json:"suspended"`
}

// Tally counts the run's cases.
func (r *Run) Tally() Tally {
	tally := Tally{Cases: len(r.Results)}
	for i := range r.Results {
		switch r.Results[i].standing() {
		case suspended:
			tally.Suspended++
		case string(Error):
			tally.Errored++
		case string(Fail):
			tally.Failed++
		default:
			tally.Passed++
		}
	}
	return tally
}

const suspended = "suspended"

// standing is the Status of the case as a whole, or suspended.
func (c *Case) standing() string {
	switch {
	case c.Suspended:
		return suspended
	case c.FirstError() != nil || len(c.Verdicts) == 0:
		return string(Error)
	case c.Calibration == nil && c.Failing(), c.OutOfBand() != nil:
		return string(Fail)
	}
	return string(Pass)
}
