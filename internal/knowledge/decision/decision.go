package decision

import (
	"slices"
	"strings"
)

// Decision is a record that a change touches. It has a fired matcher or a marker.
type Decision struct {
	RecordID     string `json:"recordId"`
	Title        string `json:"title"`
	Status       Status `json:"status"`
	Bucket       string `json:"bucket"`
	SupersededBy string `json:"supersededBy,omitzero"`
	SourcePath   string `json:"sourcePath"`
	// ChangedHere says what the change does to a record that is accepted without
	// it, and so governs as it was: "edited", "deleted", "unreadable" or its new status.
	ChangedHere   string         `json:"changedHere,omitzero"`
	FiredMatchers []FiredMatcher `json:"firedMatchers"`
	DeclaredBy    []Marker       `json:"declaredBy,omitempty"`

	text string
}

// FiredMatcher is a pattern and the changed files that it matched.
type FiredMatcher struct {
	Type    string   `json:"type"`
	Pattern string   `json:"pattern"`
	Files   []string `json:"files"`
}

// files lists what the decision governs of the change, sorted.
func (d *Decision) files() (files []string) {
	for _, fired := range d.FiredMatchers {
		files = append(files, fired.Files...)
	}
	for _, marker := range d.DeclaredBy {
		files = append(files, marker.Path)
	}
	return sortedSet(files)
}

// decide gives the records that the files or their markers touch, by id. A
// former record that they touch takes the place of its newer version.
func decide(merged corpus, former []*entry, files []string, markers []Marker) (decisions []*Decision) {
	fired := matchAll(slices.Concat(merged.entries, former), files)
	declared := map[string][]Marker{}
	for _, marker := range markers {
		declared[marker.id] = append(declared[marker.id], marker)
	}
	touched := func(e *entry) *Decision {
		matchers := e.firedMatchers(fired)
		if e.status == "" || len(matchers) == 0 && len(declared[e.id]) == 0 {
			return nil
		}
		return &Decision{
			RecordID: e.id, Title: e.title, Status: e.status, SupersededBy: e.supersededBy, SourcePath: e.path,
			FiredMatchers: matchers, DeclaredBy: declared[e.id], text: e.text,
		}
	}
	replaced := map[*entry]bool{}
	for _, was := range former {
		d := touched(was)
		if d == nil {
			continue
		}
		decisions = append(decisions, d)
		now := merged.versionOf(was, files)
		switch {
		case now == nil:
			d.ChangedHere = "deleted"
		case now.status == "":
			d.ChangedHere = "unreadable"
		case now.status != Accepted:
			d.ChangedHere, d.SupersededBy = string(now.status), now.supersededBy
		case now.text != was.text:
			d.ChangedHere = "edited"
			d.FiredMatchers = joinMatchers(d.FiredMatchers, now.firedMatchers(fired))
		}
		replaced[now] = true
	}
	for _, e := range merged.entries {
		if d := touched(e); d != nil && !replaced[e] {
			decisions = append(decisions, d)
		}
	}
	slices.SortStableFunc(decisions, func(a, b *Decision) int { return strings.Compare(a.RecordID, b.RecordID) })
	return decisions
}

// firedMatchers gives each pattern's files, less those that a negated one matches.
func (e *entry) firedMatchers(fired map[string]*[]string) (matchers []FiredMatcher) {
	for _, a := range e.affects {
		files := *fired[a.pattern]
		if a.negate || len(files) == 0 {
			continue
		}
		for _, other := range e.affects {
			if excluded := *fired[other.pattern]; other.negate && len(excluded) > 0 {
				files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return inSet(excluded, file) })
			}
		}
		if len(files) > 0 {
			matchers = joinMatchers(matchers, []FiredMatcher{{"path", a.pattern, files}})
		}
	}
	return matchers
}

func sortedSet(files []string) []string {
	slices.Sort(files)
	return slices.Compact(files)
}

func inSet(sorted []string, file string) bool {
	_, found := slices.BinarySearch(sorted, file)
	return found
}

func joinMatchers(matchers, more []FiredMatcher) []FiredMatcher {
	for _, m := range more {
		i := slices.IndexFunc(matchers, func(other FiredMatcher) bool { return other.Pattern == m.Pattern })
		if i < 0 {
			matchers = append(matchers, m)
			continue
		}
		matchers[i].Files = sortedSet(slices.Concat(matchers[i].Files, m.Files))
	}
	return matchers
}
