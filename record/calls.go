package record

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// Calls holds, by case id, a digest for each sample of its calls to models and their replies.
// Extra samples follow the planned ones. A sample that failed or was not taken has "".
type Calls map[string][]string

// Of gives the digest of one sample, or "".
func (c Calls) Of(id string, sample int) string {
	if sample < 0 || sample >= len(c[id]) {
		return ""
	}
	return c[id][sample]
}

// Set records the digest of one sample.
func (c Calls) Set(id string, sample int, digest string) {
	for len(c[id]) <= sample {
		c[id] = append(c[id], "")
	}
	c[id][sample] = digest
}

// Same reports whether a sample had the very same recorded replies on both sides.
func (c Calls) Same(other Calls, id string, sample int) bool {
	digest := c.Of(id, sample)
	return digest != "" && digest == other.Of(id, sample)
}

// CallCounts counts calls to models, the application's and the judges' together.
type CallCounts struct {
	// Asked counts the calls that a server answered, the daily checks among them.
	Asked int `json:"asked"`
	// DailyChecks counts the recorded requests that were asked again to see which model answers.
	DailyChecks int `json:"daily_checks,omitzero"`
	// Passed counts the requests that were no call to a model, and went through as they were.
	Passed   int `json:"passed_through,omitzero"`
	Replayed int `json:"replayed"`
	// SavedUSD is the price of the replayed calls, where that is known.
	SavedUSD Float `json:"saved_usd"`
	// Unrecorded counts the replies that were not kept because they hold a credential.
	Unrecorded int `json:"unrecorded,omitzero"`
	// Unvouched counts the replayed calls that were brought in from elsewhere, with no baseline to vouch for them.
	Unvouched int `json:"unvouched,omitzero"`
	// VouchedBy holds the CallsDigest of the baselines on whose word a call from elsewhere was replayed.
	VouchedBy []string `json:"vouched_by,omitempty"`
	Unknown   Unknown  `json:",embed"`
}

// Add takes in more calls.
func (c *CallCounts) Add(more CallCounts) {
	c.Asked += more.Asked
	c.DailyChecks += more.DailyChecks
	c.Passed += more.Passed
	c.Replayed += more.Replayed
	c.SavedUSD += more.SavedUSD
	c.Unrecorded += more.Unrecorded
	c.Unvouched += more.Unvouched
	for _, digest := range more.VouchedBy {
		if !slices.Contains(c.VouchedBy, digest) {
			c.VouchedBy = append(slices.Clip(c.VouchedBy), digest)
		}
	}
}

// Replay is what a run of a suite with [replay] asked and replayed.
type Replay struct {
	// Bypassed says that the application made no call to a model through the gateway.
	Bypassed bool `json:"bypassed,omitzero"`
	// CanariesReplayed says that a canary could not be asked, for want of a key or in a replay-only run.
	CanariesReplayed bool       `json:"canaries_replayed,omitzero"`
	Counts           CallCounts `json:"counts"`
	// Ignore holds the patterns of the text that was left out of the match.
	Ignore []string `json:"ignore,omitempty"`
	// Models lists those that the application's requests named.
	Models []string `json:"models,omitempty"`
	// Rolled lists the models whose recordings were void, since the server now names another.
	Rolled []string `json:"rolled,omitempty"`
	// Unchecked lists the models whose daily check was due and could not be made.
	Unchecked []string `json:"unchecked,omitempty"`
	// Unstable is set when the requests change by themselves, so that none matches.
	Unstable *Unstable `json:"unstable,omitzero"`
	// Unused lists the variables of [replay] through which no request came.
	Unused  []string `json:"unused,omitempty"`
	Unknown Unknown  `json:",embed"`
}

// Unstable is an example of a request that changes from run to run.
type Unstable struct {
	// Before is the digest of the case's first sample in an earlier run.
	Before string `json:"before"`
	Case   string `json:"case_id"`
	// Pattern matches the part that changes, if that is a time or an id.
	Pattern string  `json:"pattern,omitzero"`
	Unknown Unknown `json:",embed"`
}

// Merge takes in another shard of the same run.
func (r *Replay) Merge(shard *Replay) {
	r.Counts.Add(shard.Counts)
	r.Bypassed = r.Bypassed && shard.Bypassed
	r.CanariesReplayed = r.CanariesReplayed || shard.CanariesReplayed
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	r.Models = union(r.Models, shard.Models)
	r.Rolled = union(r.Rolled, shard.Rolled)
	r.Unchecked = union(r.Unchecked, shard.Unchecked)
	r.Unused = slices.DeleteFunc(r.Unused, func(name string) bool { return !slices.Contains(shard.Unused, name) })
	if r.Unstable == nil {
		r.Unstable = shard.Unstable
	}
}

// Replay is nil unless the run's suite had [replay].
func (r *Run) Replay() *Replay { return r.provenance().Replay }

// Calls is empty unless the run's suite had [replay].
func (r *Run) Calls() Calls { return r.provenance().Calls }

// SharedCalls holds the digests of the lists of calls that match for any case: one list, or one for each shard.
func (r *Run) SharedCalls() []string { return r.provenance().SharedCalls }

// CallsDigest names all the recordings that the run vouches for.
func (r *Run) CallsDigest() string {
	hash := sha256.New()
	for _, id := range slices.Sorted(maps.Keys(r.Calls())) {
		fmt.Fprintf(hash, "%q %q\n", id, r.Calls()[id])
	}
	fmt.Fprintf(hash, "%q", r.SharedCalls())
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
