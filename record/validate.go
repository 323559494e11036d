package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

var errNoProvenanceVersion = errors.New("provenance has no version")

// Validate refuses a run that contradicts itself or lacks what every run has.
func (r *Run) Validate() error {
	required := [][2]string{
		{"tenant", r.Tenant}, {"suite", r.Suite}, {"environment", r.Environment}, {"config_hash", r.ConfigHash},
	}
	for _, field := range required {
		if field[1] == "" {
			return fmt.Errorf("%s is missing", field[0])
		}
	}
	if _, err := ParseTime(r.CreatedAt); err != nil {
		return fmt.Errorf("created_at %q is not a time", r.CreatedAt)
	}
	switch {
	case !IsName(r.ConfigHash): // it becomes part of a file name
		return fmt.Errorf("config_hash %q is not a hash", r.ConfigHash)
	case r.Results == nil:
		return errors.New("results is missing")
	case r.Projected && !r.Redacted:
		return errors.New("a projected document must be redacted")
	case r.JudgeSamples != 0 && (r.JudgeSamples < 2 || r.RejudgedFrom == ""):
		return errors.New("judge_samples must be at least 2, and only on a rejudged run")
	case r.provenance().Version > ProvenanceVersion:
		return fmt.Errorf("provenance version %d is newer than this digline's %d: %w",
			r.Provenance.Version, ProvenanceVersion, ErrTooNew)
	case r.provenance().Version < 1 && !r.Provenance.IsZero():
		return errNoProvenanceVersion
	}
	seen := make(map[string]bool, len(r.Results))
	for i := range r.Results {
		result := &r.Results[i]
		if result.ID == "" || seen[result.ID] {
			return fmt.Errorf("result %d has an empty or repeated case_id", i+1)
		}
		seen[result.ID] = true
		if err := result.validate(r.Redacted); err != nil {
			return fmt.Errorf("case %q: %w", result.ID, err)
		}
	}
	return cmp.Or(validateVerdicts(r.Aggregate, r.Redacted), r.validateNoise())
}

func (c *Case) validate(redacted bool) error {
	switch {
	case redacted && c.SuspendedReason != "":
		return errors.New("a redacted document holds a suspended_reason")
	case c.Suspended && len(c.Verdicts) > 0:
		return errors.New("a suspended case holds verdicts")
	}
	var bound []string
	if band := c.Calibration; band != nil {
		if band.Low <= 0 || band.Low > band.High || band.High >= 1 {
			return errors.New("the calibration band is not strictly between 0 and 1")
		}
		bound = append(bound, band.AssertionID)
	}
	if review := c.Reviewed; review != nil {
		bound = append(bound, review.Judged...)
		if review.AssertionID != "" {
			bound = append(bound, review.AssertionID)
		}
	}
	for _, id := range bound {
		if !c.Suspended && !slices.ContainsFunc(c.Verdicts, func(v Verdict) bool { return v.AssertionID == id }) {
			return fmt.Errorf("no verdict has the assertion_id %q that its band or review names", id)
		}
	}
	return validateVerdicts(c.Verdicts, redacted)
}

func validateVerdicts(verdicts []Verdict, redacted bool) error {
	for i := range verdicts {
		if fault := verdicts[i].fault(redacted); fault != "" {
			return fmt.Errorf("check %q: %s", verdicts[i].Assertion, fault)
		}
	}
	return nil
}

func (v *Verdict) fault(redacted bool) string {
	switch {
	case v.Assertion == "" || v.AssertionID == "":
		return "assertion and assertion_id are required"
	case redacted && v.Reason != "":
		return "a redacted document holds a reason"
	case !redacted && v.Reason == "":
		return "reason is missing"
	case !inUnit(v.Threshold) || v.Tolerance < 0 || v.FloorStandardErrors < 0:
		return "threshold, tolerance or floor_standard_errors is out of range"
	case v.Score == nil && v.Status != Error:
		return fmt.Sprintf("status %q without a score", v.Status)
	case v.Score != nil && !inUnit(*v.Score):
		return fmt.Sprintf("score %v is not between 0 and 1", *v.Score)
	case v.Score != nil && v.Status != StatusOf(*v.Score, v.Threshold):
		return fmt.Sprintf("status %q contradicts score %v and threshold %v", v.Status, *v.Score, v.Threshold)
	case !v.spansSamples():
		return "sample_min and sample_max do not span samples"
	}
	return ""
}

func (v *Verdict) spansSamples() bool {
	if len(v.Samples) == 0 {
		return v.SampleMin == nil && v.SampleMax == nil
	}
	return v.SampleMin != nil && v.SampleMax != nil &&
		Round(*v.SampleMin) == Round(slices.Min(v.Samples)) && Round(*v.SampleMax) == Round(slices.Max(v.Samples))
}

func inUnit(x Float) bool { return x >= 0 && x <= 1 }
