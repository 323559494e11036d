// Package register reads and writes the book of what people decided about
// comparisons and baselines: one JSON object a line, only ever appended to.
package register

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/digline/digline-go/record"
)

// Version is the version of the lines that this package writes. It also reads
// version 1, the Python digline's, in which every line is a Review.
const Version = 2

// Act is what a line records.
type Act string

// Every act but Review carries a Transition.
const (
	Review     Act = "review"
	Promotion  Act = "promotion"
	Rollback   Act = "rollback"
	Retirement Act = "retirement"
	// ApproversChange lines belong to a store, not to a suite.
	ApproversChange Act = "approvers"
)

// Disposition is what a person made of a comparison.
type Disposition string

// The dispositions.
const (
	Accepted Disposition = "accepted"
	Rejected Disposition = "rejected"
	Unsure   Disposition = "unsure"
)

// Valid reports whether d is one of the three.
func (d Disposition) Valid() bool { return d == Accepted || d == Rejected || d == Unsure }

// None stands for an absent file in a Transition.
const None = "none"

// Transition is the exact change that a line approves, as two content digests.
type Transition struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Person is someone at a data owner's review page. Only the owner's name table has their name.
type Person struct {
	Party string `json:"party"`
	Token string `json:"token"`
}

func (p Person) String() string { return "the " + p.Party + "'s person " + p.Token }

// Entry is one line. It holds no case id, answer or prose.
type Entry struct {
	Version int    `json:"register_version"`
	Act     Act    `json:"act,omitzero"`
	Tenant  string `json:"tenant,omitzero"`
	Suite   string `json:"suite,omitzero"`
	// Sequence exceeds that of every line its writer could see. Lines are
	// ordered by it, since merges shuffle them and clocks disagree.
	Sequence       int         `json:"sequence,omitzero"`
	RecordedAt     string      `json:"recorded_at"`
	DiglineVersion string      `json:"digline_version"`
	Disposition    Disposition `json:"disposition"`

	ExitCode *int      `json:"exit_code,omitzero"`
	Run      *Run      `json:"run,omitzero"`
	Baseline *Baseline `json:"baseline,omitzero"`
	Outcome  *Outcome  `json:"outcome,omitzero"`

	// Imported marks a promotion that a data owner approved, at RecordedAt unless the line is signed.
	Imported bool `json:"imported,omitzero"`
	// Approver is zero unless the promotion was made at the review page.
	Approver Person `json:"approver,omitzero"`

	Transition *Transition `json:"transition,omitzero"`
	// Follows is the ID of the last Transition that its writer could see.
	Follows string `json:"follows,omitzero"`
	// Withdraws holds the IDs of lines that a rollback dropped. They approve nothing again.
	Withdraws []string `json:"withdraws,omitempty"`
	// Approvers is the list that an ApproversChange puts in force.
	Approvers string `json:"approvers,omitzero"`
	// Signature is an ssh signature, in base64, of the line without this key.
	Signature string `json:"signature,omitzero"`

	id      string
	payload []byte
}

// Run names the run that was judged.
type Run struct {
	Key            string `json:"key"`
	CreatedAt      string `json:"created_at"`
	ConfigHash     string `json:"config_hash"`
	Environment    string `json:"environment"`
	DiglineVersion string `json:"digline_version"`
	Rejudged       bool   `json:"rejudged"`
}

// Baseline names what the run was judged against.
type Baseline struct {
	Key        string  `json:"key"`
	ConfigHash string  `json:"config_hash"`
	PromotedAt *string `json:"promoted_at"`
}

// Outcome is the comparison in counts and flags.
type Outcome struct {
	Regressed   int `json:"regressed"`
	Improved    int `json:"improved"`
	Unchanged   int `json:"unchanged"`
	New         int `json:"new"`
	Missing     int `json:"missing"`
	Errored     int `json:"errored"`
	Unjudged    int `json:"unjudged"`
	Suspended   int `json:"suspended"`
	WithinNoise int `json:"within_noise"`
	OnTheLine   int `json:"on_the_line"`
	Unpaired    int `json:"unpaired"`
	Weakened    int `json:"weakened"`

	Worse               bool `json:"worse"`
	CanaryMoved         bool `json:"canary_moved"`
	ConfigChanged       bool `json:"config_changed"`
	ArtifactsChanged    bool `json:"artifacts_changed"`
	TargetConfigChanged bool `json:"target_config_changed"`
	JudgeConfigChanged  bool `json:"judge_config_changed"`
	Rejudged            bool `json:"rejudged"`
	NothingJudged       bool `json:"nothing_judged"`
}

// ID identifies a parsed line by what it says. Formatting and signature do not
// enter it, so a line cannot be disguised as a new one.
func (e *Entry) ID() string { return e.id }

// ParseLine reads one line of a register.
func ParseLine(line []byte) (*Entry, error) {
	value, err := record.ParseValue(line)
	object, isObject := value.(record.Object)
	if err != nil || !isObject {
		return nil, errors.New("not a JSON object")
	}
	if version, _ := object["register_version"].(int64); version > Version {
		return nil, fmt.Errorf("register_version %d is newer than this digline's %d: %w",
			version, Version, record.ErrTooNew)
	}
	var e Entry
	if err := json.Unmarshal(line, &e); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
			return nil, fmt.Errorf("%q has the wrong type", semantic.JSONPointer)
		}
		return nil, err
	}
	if e.Version == 1 && e.Act == "" {
		e.Act = Review
	}
	delete(object, "signature")
	e.payload = record.Style{}.Append(nil, object)
	sum := sha256.Sum256(e.payload)
	e.id = hex.EncodeToString(sum[:16])
	if err := e.validate(); err != nil {
		return nil, err
	}
	return &e, nil
}

func (e *Entry) validate() error {
	const maxSequence = 1 << 30
	if _, err := record.ParseTime(e.RecordedAt); err != nil {
		return errors.New("recorded_at is not a time")
	}
	switch {
	case e.Version < 1 || e.Version == 1 && e.Act != Review:
		return errors.New("register_version is missing or does not fit the act")
	case !e.Disposition.Valid():
		return errors.New("disposition is not accepted, rejected or unsure")
	case e.Sequence < 0 || e.Sequence > maxSequence:
		return errors.New("sequence is out of range")
	}
	switch e.Act {
	case Review:
		if e.Run == nil || e.Baseline == nil || e.Outcome == nil || e.Transition != nil {
			return errors.New("a review needs run, baseline and outcome, and has no transition")
		}
	case Promotion, Rollback, Retirement, ApproversChange:
		if e.Transition == nil || e.Transition.From == "" || e.Transition.To == "" || e.Disposition != Accepted {
			return fmt.Errorf("a line of the act %s needs a transition, and to be accepted", e.Act)
		}
	default:
		return fmt.Errorf("the act %q is unknown", e.Act)
	}
	return nil
}
