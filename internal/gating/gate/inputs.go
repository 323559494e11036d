package gate

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/watch"
	"github.com/digline/digline-go/record"
)

// approvedInputs is the baseline's provenance, with its paths as the run has them.
func (r *Result) approvedInputs() *record.Provenance {
	return r.Baseline.Provenance.Relocated(r.Run.Provenance.Root, r.Run.Provenance.SuitePath)
}

// sameFiles reports whether both sides were made from the very same files.
func (r *Result) sameFiles() bool {
	return r.Run.InputsDigest() != "" && r.Run.InputsDigest() == r.Baseline.InputsDigest()
}

// findLostInputs finds each way in which a change to the application would no longer need a run.
func (r *Result) findLostInputs() {
	if !r.bothHaveProvenance() {
		return
	}
	before, after := r.approvedInputs(), r.Run.Provenance
	narrowed := func(subject, format string) {
		r.weaken(WatchNarrowed, subject, "watch was narrowed: "+format, subject)
	}

	uncovered, exclusions := watch.Narrowed(before.Watch, after.Watch)
	for _, pattern := range uncovered {
		narrowed(pattern, "it no longer covers %s")
	}
	for _, pattern := range exclusions {
		narrowed(strings.TrimPrefix(pattern, "!"), "it now excludes %s")
	}
	for _, pattern := range watch.Inclusions(after.Unmatched) {
		if slices.Contains(before.Watch, pattern) && !slices.Contains(before.Unmatched, pattern) && !r.sameFiles() {
			narrowed(pattern, "%s no longer matches any file")
		}
	}
	for _, log := range sortedKeys(before.Logs, after.Logs) {
		if _, approved := before.Logs[log]; after.Logs[log] && !approved {
			narrowed(log, "%s became a capture log, which is never an input")
		}
	}
	for _, file := range r.noLongerNamed(before) {
		narrowed(file, "the suite no longer names %s, so add it to watch if the application still uses it")
	}
}

// noLongerNamed lists the files that the baseline's command or artifacts named, and that are
// no input of the run. The application may well read one yet, through a wrapper.
func (r *Result) noLongerNamed(before *record.Provenance) []string {
	after := r.Run.Provenance
	if after.Target == record.ProviderTarget { // it reads only what the suite names
		return nil
	}
	kept := namedFiles(after, r.Run.Artifacts)
	for _, grader := range after.Instruments {
		kept = slices.AppendSeq(kept, maps.Keys(grader.Files))
	}
	kept = union(kept, slices.Collect(maps.Keys(after.Local)))

	watched := watch.New(after.Watch)
	return slices.DeleteFunc(namedFiles(before, r.Baseline.Artifacts), func(file string) bool {
		_, isKept := slices.BinarySearch(kept, file)
		return isKept || watched.Matches(file)
	})
}

func namedFiles(origin *record.Provenance, artifacts map[string]record.Artifact) []string {
	var files []string
	for name := range artifacts {
		files = append(files, path.Join(origin.Root, name))
	}
	return union(files, origin.Named)
}
