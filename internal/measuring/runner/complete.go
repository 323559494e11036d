package runner

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/record"
)

// completable reports whether a promotion of the run would first take the samples that it left out.
func completable(run *record.Run) bool {
	return run.InputsDigest() != "" && !run.IsPartial() && run.LacksSamples()
}

// takeUpForCompletion reports whether the run to complete still has a journal that fits. If
// not, its answers are gone or may be another system's, and every sample is taken anew.
func (j *Job) takeUpForCompletion() bool {
	key := j.options.Complete
	journals, _ := j.store.Journals() // planning reports the error
	// An interrupted completion has moved the run's journal to its own.
	for _, journal := range journals {
		if j.store.OriginOf(journal).Completes == key && !j.store.HasRun(journal.Key) && j.takeUp(journal.Key) == nil {
			return true
		}
	}
	isOwn := func(journal gitstore.JournalInfo) bool { return journal.Key == key }
	return slices.ContainsFunc(journals, isOwn) && j.takeUp(key) == nil
}
