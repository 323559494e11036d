package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// WeakeningKind is a way in which a suite came to ask less than its baseline.
type WeakeningKind string

// The kinds of weakening.
const (
	RuleLoosened  WeakeningKind = "rule_loosened"
	CheckRemoved  WeakeningKind = "check_removed"
	PinWithdrawn  WeakeningKind = "pin_withdrawn"
	WatchNarrowed WeakeningKind = "watch_narrowed"
	GraderChanged WeakeningKind = "instrument_changed"
	CaseRemoved   WeakeningKind = "case_removed"
	CaseSuspended WeakeningKind = "case_suspended"
	CaseEdited    WeakeningKind = "case_edited"
)

// Weakening is a change that only a promotion can approve.
type Weakening struct {
	Kind WeakeningKind `json:"kind"`
	// Subject is the check, case, path or pattern concerned.
	Subject string `json:"subject"`
	// Text says what happened, in a phrase.
	Text string `json:"text"`
}

func (r *Result) weaken(kind WeakeningKind, subject, format string, args ...any) {
	r.Weakenings = append(r.Weakenings, Weakening{Kind: kind, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

func (r *Result) findWeakenings() {
	for _, rule := range r.Rules {
		switch {
		case rule.Direction != Loosened || rule.Unpaired:
		case rule.Change == Removed:
			r.weaken(CheckRemoved, rule.Assertion, "%s", rule.Describe())
		default:
			r.weaken(RuleLoosened, rule.Assertion, "%s", rule.Describe())
		}
	}
	for _, path := range r.Pins.Withdrawn {
		r.weaken(PinWithdrawn, path, "%s is no longer pinned", path)
	}
	r.findWithdrawnExpectations()
	r.findNarrowedWatch()
	r.findChangedInstruments()
	r.findRolledJudges()
	r.compareEvidence()
	for _, id := range r.Cases.Removed {
		r.weaken(CaseRemoved, id, "case %s was removed", id)
	}
	for _, id := range r.Cases.Suspended {
		r.weaken(CaseSuspended, id, "case %s was suspended", id)
	}
	for _, id := range r.Cases.Edited {
		r.weaken(CaseEdited, id, "case %s was edited", id)
	}
}

// Describe says what happened to the rule, in a phrase.
func (c RuleChange) Describe() string {
	switch whole := cmp.Or(c.Field, "check "+c.Assertion); c.Change {
	case Removed:
		return whole + " was removed"
	case Added:
		return whole + " was added"
	case Unknown:
		return c.Field + " was not recorded"
	}
	verb, subject := "raised", c.Field
	if c.lowered {
		verb = "lowered"
	}
	if c.Direction == "" {
		verb = "changed"
	}
	if c.Assertion != "" {
		subject += " of " + c.Assertion
	}
	return fmt.Sprintf("%s %s from %v to %v", subject, verb, c.Before, c.After)
}

// findWithdrawnExpectations treats expect_config as pins on the target's settings: dropping
// or editing one is all that it takes to pass a target which the approved suite refuses.
func (r *Result) findWithdrawnExpectations() {
	if !r.bothHaveProvenance() {
		return
	}
	for _, key := range r.Baseline.Provenance.ExpectConfig {
		was, now := r.Baseline.TargetConfig.Values[key], r.Run.TargetConfig.Values[key]
		if !slices.Contains(r.Run.Provenance.ExpectConfig, key) {
			r.weaken(PinWithdrawn, key, "expect_config no longer pins %s", key)
		} else if was != nil && now != nil && !equalScalars(was, now) {
			r.weaken(PinWithdrawn, key, "expect_config pins %s to another value", key)
		}
	}
}

func (r *Result) findNarrowedWatch() {
	if !r.bothHaveProvenance() {
		return
	}
	var watch []string
	for _, pattern := range r.Baseline.Provenance.Watch {
		watch = append(watch, r.relocate(pattern))
	}
	for _, pattern := range Uncovered(watch, r.Run.Provenance.Watch) {
		r.weaken(WatchNarrowed, pattern, "watch was narrowed: it no longer covers %s", pattern)
	}
	before, after := relocated(r, r.Baseline.Provenance.Logs), r.Run.Provenance.Logs
	for _, log := range sortedKeys(before, after) {
		if _, approved := before[log]; after[log] && !approved {
			r.weaken(WatchNarrowed, log, "watch was narrowed: %s became a capture log, which is never an input", log)
		}
	}
}

// relocate gives a path of the baseline as the run has it: the suite may have
// been moved or copied together with its store.
func (r *Result) relocate(recorded string) string {
	before, after := r.Baseline.Provenance, r.Run.Provenance
	if before.Root == after.Root || before.Relocate(before.SuitePath, after.Root) != after.SuitePath {
		return recorded
	}
	return before.Relocate(recorded, after.Root)
}

func relocated[V any](r *Result, byPath map[string]V) map[string]V {
	moved := make(map[string]V, len(byPath))
	for path, value := range byPath {
		moved[r.relocate(path)] = value
	}
	return moved
}

// Uncovered lists the patterns of before that after may no longer match in full.
func Uncovered(before, after []string) []string {
	kept := slices.Sorted(slices.Values(after))
	// A plain path matches only itself.
	wider := slices.DeleteFunc(slices.Clone(after), func(now string) bool { return !strings.ContainsAny(now, `*{\`) })
	return slices.DeleteFunc(slices.Clone(before), func(old string) bool {
		_, same := slices.BinarySearch(kept, old)
		return same || slices.ContainsFunc(wider, func(now string) bool {
			folder, everything := strings.CutSuffix(now, "/**")
			return now == "**" || everything && (old == folder || strings.HasPrefix(old, folder+"/")) || matchesAll(now, old)
		})
	})
}

// matchesAll reports whether now is sure to match every path that old does. It tries
// old with a character for "*" that only another "*" matches, and "**" at each depth.
func matchesAll(now, old string) bool {
	if strings.ContainsAny(now, `?[`) || strings.ContainsAny(old, `?[{\`) || strings.Count(old, "**") > 1 {
		return false
	}
	const anything = "\x00"
	names := strings.Split(old, "/")
	at := slices.Index(names, "**")
	for depth := range strings.Count(now, "/") + 3 {
		tried := names
		if at >= 0 {
			tried = slices.Concat(names[:at], slices.Repeat([]string{anything}, depth), names[at+1:])
		}
		if !doublestar.MatchUnvalidated(now, strings.ReplaceAll(strings.Join(tried, "/"), "*", anything)) {
			return false
		}
	}
	return true
}

func (r *Result) findChangedInstruments() {
	if !r.bothHaveProvenance() {
		for _, change := range r.JudgeConfig {
			if judge, ok := change.Before.(string); ok && change.Field == "judge" && change.Change == Removed {
				r.weaken(GraderChanged, judge, "the judge %s was replaced", judge)
			}
		}
		return
	}
	before, after := r.Baseline.Provenance.Instruments, r.Run.Provenance.Instruments
	reported := map[string]bool{}
	for _, id := range sortedKeys(before, after) {
		was, inBefore := before[id]
		now, inAfter := after[id]
		if !inBefore || !inAfter { // the check itself came or went
			continue
		}
		if !slices.Equal(was.Judges, now.Judges) {
			r.weaken(GraderChanged, now.Check, "the judge of %s changed from %s to %s", now.Check, strings.Join(was.Judges, ", "), strings.Join(now.Judges, ", "))
		}
		was.Files = relocated(r, was.Files)
		for _, path := range sortedKeys(was.Files, now.Files) {
			if was.Files[path] != now.Files[path] && !reported[path] {
				reported[path] = true
				r.weaken(GraderChanged, path, "%s, which the check %s runs, changed", path, now.Check)
			}
		}
	}
}
