package runner

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// resume takes up the run that was named, or else the newest that fits the
// working tree. When none does, it says what is wrong with the newest.
func (j *Job) resume() error {
	journals, err := j.store.Journals()
	if err != nil {
		return err
	}
	named := j.options.Resume != project.Latest
	finished := func(key string) bool { return j.store.HasRun(key) && !j.store.Resumable(key) }
	if named && record.IsName(j.options.Resume) && finished(j.options.Resume) {
		return fmt.Errorf("run %s is finished, and has no journal to go on from: type `digline compare --run %[1]s`, or `digline run` for a new one", j.options.Resume)
	}
	command := commandOf(j.options.Rejudge)
	var refusal error
	for _, journal := range journals {
		if named && journal.Key != j.options.Resume || finished(journal.Key) {
			continue
		}
		if other := commandOf(j.store.OriginOf(journal).RejudgedFrom); other != command {
			if named {
				return fmt.Errorf("run %s was begun by another command: type `digline %s --resume %[1]s`", journal.Key, other)
			}
			continue
		}
		err := j.takeUp(journal.Key)
		if err == nil {
			return nil
		}
		refusal = cmp.Or(refusal, err)
	}
	switch {
	case refusal != nil:
		return refusal
	case named:
		return fmt.Errorf("suite %s has no unfinished run %q: type `digline %s --resume` for the newest", j.store.Suite, j.options.Resume, command)
	}
	return fmt.Errorf("suite %s has no unfinished run to resume: type `digline %s`", j.store.Suite, command)
}

func (j *Job) takeUp(key string) error {
	journal, err := j.store.OpenJournal(key)
	if err != nil {
		return err
	}
	s, run := j.engine.Suite, j.draft.Run
	headers, earlier, err := j.read(journal, j.options.KeepErrors)
	if err == nil && (len(headers) == 0 || record.KeyOf(headers[0].CreatedAt, run.ConfigHash) != key) {
		err = errors.New("its journal does not say how it began")
	}
	if err == nil {
		j.engine.Cases, err = selection(s, headers[0].Partial)
	}
	if err == nil {
		earlier.forgetMisfits(s)
		if j.engine.earlier = earlier; earlier.rejudging {
			err = j.useStoredAnswers(headers[0].RejudgedFrom, headers[0].JudgeSamples)
		}
	}
	if err != nil {
		return errors.Join(fmt.Errorf("run %s cannot be resumed: %w\nto start again, type `digline %s`", key, err, commandOf(j.options.Rejudge)), journal.Close())
	}
	j.journal = journal

	first := headers[0]
	run.GitCommit, run.Provenance.Baseline, run.Provenance.Partial = first.GitCommit, first.Baseline, first.Partial
	run.Metadata = headers[len(headers)-1].Metadata
	later := slices.Concat(headers[1:], []*header{headerOf(run)})
	if first.Kept { // a stored run is never rewritten, so this one keeps its own key
		j.completes, later = key, later[len(later)-1:]
	} else {
		run.CreatedAt = first.CreatedAt
	}
	for _, attempt := range later {
		run.ResumedAt = append(run.ResumedAt, attempt.StartedAt)
	}
	return nil
}

// read learns a journal's lines. One that a power cut garbled is passed over:
// that costs its call again, and changes no verdict.
func (j *Job) read(journal *gitstore.Journal, keepErrors bool) (headers []*header, earlier earlierCalls, err error) {
	earlier = earlierCalls{samples: map[slot]*sample{}, keepErrors: keepErrors, keepAnswers: j.engine.Suite.RecordResponses, rejudging: j.options.Rejudge != ""}
	err = journal.Read(func(file string, first bool, line []byte) error {
		if !first || !jsontext.Value(line).IsValid() {
			earlier.read(line)
			return nil
		}
		var h header
		if json.Unmarshal(line, &h) != nil || h.Format != journalFormat {
			return fmt.Errorf("%s was written by another digline", file)
		}
		headers = append(headers, &h)
		return j.fits(&h)
	})
	return headers, earlier, err
}

func (m *earlierCalls) read(line []byte) {
	var e entry
	if json.Unmarshal(line, &e) == nil {
		m.add(&e)
	}
}

// fits refuses to mix answers that were given under other conditions.
func (j *Job) fits(then *header) error {
	now := headerOf(j.draft.Run)
	switch {
	case then.DiglineVersion != now.DiglineVersion:
		return fmt.Errorf("it was begun by digline %s, and this is %s", then.DiglineVersion, now.DiglineVersion)
	case then.Inputs != now.Inputs:
		changed, err := project.ChangedSince(j.store, then.Inputs, j.draft.Inputs)
		if err != nil {
			return err
		}
		return inputsChanged(j.draft.Tree, changed)
	case now.Partial != nil && !reflect.DeepEqual(then.Partial, now.Partial):
		return errors.New("it was begun with another --case or --shard; leave those out")
	}
	return nil
}

func inputsChanged(tree *project.Tree, changed []string) error {
	message := "its inputs are not the working tree's"
	if len(changed) > 0 {
		message += "\nchanged since: " + words.Some(changed)
	}
	if hint := tree.WatchHint(changed); hint != "" {
		message += "\n" + hint
	}
	return errors.New(message)
}

// forgetMisfits drops the samples that a damaged journal left unusable, so that they are taken again.
func (m *earlierCalls) forgetMisfits(s *suite.Suite) {
	for i := range s.Cases {
		c := &s.Cases[i]
		rules := s.RulesFor(c)
		for n, taken := range m.of(c.ID, s.Samples) {
			if taken == nil || taken.Failure != nil || m.rejudging && c.Calibration == nil {
				continue
			}
			needsAnswer := taken.due() || s.RecordResponses && c.Calibration == nil
			if len(taken.Verdicts) != len(rules) || needsAnswer && taken.Answer == nil {
				delete(m.samples, slot{c.ID, n})
			}
		}
	}
}
