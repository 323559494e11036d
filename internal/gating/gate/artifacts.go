package gate

import (
	"maps"
	"slices"

	"github.com/digline/digline-go/record"
)

// Change is what became of an artifact, a setting or a rule.
type Change string

// Unknown is never a change: one side withheld the value or did not record it.
const (
	Same    Change = "same"
	Changed Change = "changed"
	Added   Change = "new"
	Removed Change = "missing"
	Unknown Change = "unknown"
)

// Differs reports whether a difference was established.
func (c Change) Differs() bool { return c != Same && c != Unknown }

func changeOf(inBefore, inAfter, unknown, equal bool) Change {
	switch {
	case unknown:
		return Unknown
	case !inBefore:
		return Added
	case !inAfter:
		return Removed
	case equal:
		return Same
	}
	return Changed
}

// ArtifactChange is one file under test on both sides. Absent text is empty.
type ArtifactChange struct {
	Path          string
	Change        Change
	Before, After string
}

// Pins sorts the pinned paths by what became of them.
type Pins struct {
	Drifted, Unchecked, Unreferenced, Withdrawn []string
	// Lost holds both halves of what looks like a pinned file that was renamed.
	Lost []string
}

// Broken lists the paths that a promotion must accept by name.
func (p *Pins) Broken() []string { return slices.Concat(p.Drifted, p.Lost) }

// ArtifactsChanged reports whether any file under test differs.
func (r *Result) ArtifactsChanged() bool {
	return slices.ContainsFunc(r.Artifacts, func(a ArtifactChange) bool { return a.Change.Differs() })
}

func (r *Result) compareArtifacts() {
	unrecorded := !r.Baseline.RecordsArtifacts() || !r.Run.RecordsArtifacts()
	changes := map[string]Change{}
	for _, path := range sortedKeys(r.Baseline.Artifacts, r.Run.Artifacts) {
		before, inBefore := r.Baseline.Artifacts[path]
		after, inAfter := r.Run.Artifacts[path]
		unknown := unrecorded || before.Withheld || after.Withheld
		changes[path] = changeOf(inBefore, inAfter, unknown, before.SHA == after.SHA)
		change := ArtifactChange{Path: path, Change: changes[path]}
		// A side without the text, as of a file that git ignores, leaves nothing to diff.
		if (!inBefore || before.Text != nil) && (!inAfter || after.Text != nil) {
			change.Before, change.After = textOf(before), textOf(after)
		}
		r.Artifacts = append(r.Artifacts, change)
	}
	pins := &r.Pins
	for _, path := range r.Run.Pinned {
		switch changes[path] {
		case Changed:
			pins.Drifted = append(pins.Drifted, path)
		case Unknown:
			pins.Unchecked = append(pins.Unchecked, path)
		case Added:
			pins.Unreferenced = append(pins.Unreferenced, path)
		}
	}
	for _, path := range r.Baseline.Pinned {
		if slices.Contains(r.Run.Pinned, path) {
			continue
		}
		pins.Withdrawn = append(pins.Withdrawn, path)
		if changes[path] == Removed && len(pins.Unreferenced) > 0 {
			pins.Lost = append(pins.Lost, path)
		}
	}
	if len(pins.Lost) > 0 {
		pins.Lost = append(pins.Lost, pins.Unreferenced...)
	}
}

func textOf(artifact record.Artifact) string {
	if artifact.Text == nil {
		return ""
	}
	return *artifact.Text
}

func sortedKeys[V any](a, b map[string]V) []string {
	return union(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
