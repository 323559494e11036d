package enforce

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// recorded is what a baseline says of its suite's files.
type recorded struct {
	// suitePath is empty in a baseline without provenance.
	suitePath                     string
	watch, named, logs, artifacts []string
	projected                     bool
}

// readRecorded leaves the rest of the document alone: most commits never need it decoded.
func (e *examination) readRecorded(baseline []byte) (r recorded) {
	root, provenance := e.suite.Root, gjson.GetBytes(baseline, "provenance")
	r.projected = gjson.GetBytes(baseline, "projected").Bool()
	if r.suitePath = provenance.Get("suite_path").Str; r.suitePath == "" {
		return r
	}
	place := func(file string) string { return file }
	origin := record.Provenance{Root: provenance.Get("root").Str}
	// A store may have been moved or copied with its suite, or alone.
	leftBehind := root != "." && !strings.HasPrefix(r.suitePath, root+"/")
	if moved := origin.Relocate(r.suitePath, root); leftBehind || holds(e.Files, moved) {
		r.suitePath, place = moved, func(file string) string { return origin.Relocate(file, root) }
	}
	for _, pattern := range provenance.Get("watch").Array() {
		r.watch = append(r.watch, place(pattern.Str))
	}
	for _, file := range provenance.Get("named").Array() {
		r.named = append(r.named, place(file.Str))
	}
	for log := range provenance.Get("logs").Map() {
		r.logs = append(r.logs, place(log))
	}
	for name := range gjson.GetBytes(baseline, "artifacts").Map() {
		r.artifacts = append(r.artifacts, path.Join(root, name))
	}
	return r
}

func matchesAny(patterns []string, file string) bool {
	_, _, inStore := gitstore.InStore(file)
	return !inStore && slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

// refuseDropped stops an edit to a file that the approved suite had as an input
// and this one has not, since no run can vouch for it. Otherwise one change
// could drop the file, with no effect on any score, and the next make it worse.
func (e *examination) refuseDropped() {
	if e.tree == nil || e.suite.Exit() != gate.Fine {
		return
	}
	dropped := slices.DeleteFunc(slices.Clone(e.Parents[0].Changed), func(file string) bool {
		newLog := e.tree.Suite.IsLog(file) && !slices.Contains(e.recorded.logs, file) && matchesAny(e.recorded.watch, file)
		if !newLog && !slices.Contains(e.recorded.artifacts, file) {
			return true
		}
		inherited := slices.ContainsFunc(e.Parents, func(parent Parent) bool { return parent.Gated && !parent.changes(file) })
		return inherited || !holds(e.Files, file) || e.tree.Touches([]string{file})
	})
	if len(dropped) == 0 {
		return
	}
	s := e.suite
	s.Flags, s.Comparison = e.flags(), nil
	s.conclude(Unwatched, "no run can vouch for the change to "+words.Some(dropped)+": the approved suite had that as an input, and this one has not",
		"make it an input again; or, to approve the suite without it, type "+s.command("check")+", then "+s.command("promote")+" and commit")
}
