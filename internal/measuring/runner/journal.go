package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

const journalFormat = 1

// header opens each attempt: what the run was begun with.
type header struct {
	Format         int             `json:"journal_format"`
	DiglineVersion string          `json:"digline_version"`
	CreatedAt      string          `json:"created_at"`
	StartedAt      string          `json:"started_at"`
	GitCommit      *string         `json:"git_commit"`
	Baseline       *string         `json:"baseline"`
	Metadata       record.Metadata `json:"metadata"`
	gitstore.JournalOrigin
	Samples      int `json:"samples,omitzero"`
	JudgeSamples int `json:"judge_samples,omitzero"`
	// EverySample says that the run does not stop early.
	EverySample bool `json:"every_sample,omitzero"`
	// Local is the run's local inputs, and Environment the other variables that it ran with.
	Local       record.Local `json:"local,omitempty"`
	Environment record.Local `json:"environment,omitempty"`
}

func (j *Job) header() *header {
	run := j.draft.Run
	return &header{
		Format: journalFormat, DiglineVersion: run.DiglineVersion,
		CreatedAt: run.CreatedAt, StartedAt: record.FormatTime(time.Now()),
		GitCommit: run.GitCommit, Baseline: run.Provenance.Baseline, Metadata: run.Metadata,
		Samples: run.Provenance.Samples, JudgeSamples: run.JudgeSamples, EverySample: j.engine.Sampling.Every,
		Local: run.Provenance.Local, Environment: environmentDigests(),
		JournalOrigin: gitstore.JournalOrigin{
			Inputs: run.InputsDigest(), Partial: run.Provenance.Partial, RejudgedFrom: run.RejudgedFrom,
			Completes: j.options.Complete,
		},
	}
}

// UnfinishedError is why a run ended early, when its journal was kept.
type UnfinishedError struct {
	Key   string
	Cause error
	// Command is the one that goes on with it.
	Command remedy.Command
	// Disturbed lists the inputs that changed meanwhile, after which resuming makes no run that counts.
	Disturbed []string
}

func (e *UnfinishedError) Error() string {
	advice := fmt.Sprintf("the answers so far are kept: type %s", e.Suggests()[0])
	if len(e.Disturbed) > 0 {
		advice = fmt.Sprintf("%s changed while it was under way, so it is not worth resuming: type %s",
			words.Line(words.Some(e.Disturbed)), e.Suggests()[0])
	}
	if errors.Is(e.Cause, context.Canceled) {
		return advice
	}
	return e.Cause.Error() + "\n" + advice
}

// Suggests gives the command in the message.
func (e *UnfinishedError) Suggests() []remedy.Command {
	if len(e.Disturbed) > 0 {
		return []remedy.Command{e.Command}
	}
	return []remedy.Command{e.Command.With("--resume", e.Key)}
}

func (e *UnfinishedError) Unwrap() error { return e.Cause }

// commandOf gives the command that makes a run, given the run that it rejudges, if any.
func commandOf(rejudged string) remedy.Command {
	if rejudged != "" {
		return remedy.Rejudge
	}
	return remedy.Run
}

// journalled logs every call of a task in a new attempt, and removes the journal once
// the run is stored, unless it can spare a later attempt some calls.
func (j *Job) journalled(task func() (*Result, error)) (*Result, error) {
	key := j.draft.Run.Key()
	var worthKeeping atomic.Bool
	worthKeeping.Store(j.journal != nil)
	attempt, err := j.newAttempt(key)
	if err != nil {
		return nil, err
	}
	j.engine.log = func(e *entry) error {
		if e.Call != nil && (!e.Call.Failed || e.Call.Charge > 0) {
			worthKeeping.Store(true)
		}
		return writeLine(e, attempt.Append)
	}
	var result *Result
	if err = writeLine(j.header(), attempt.Append); err == nil {
		result, err = task()
	}
	// What a replay-only run was told cost nothing.
	if j.options.Replay.ReplayOnly && j.Plan.Resumes == "" {
		worthKeeping.Store(false)
	}
	if err == nil || !worthKeeping.Load() {
		_ = attempt.Close(false)
		if err == nil && worthKeeping.Load() {
			j.dropSuperseded()
			if (j.unanswered || completable(result.Run)) && j.keep() == nil {
				result.Resumable = j.unanswered
				return result, nil
			}
		}
		if err != nil {
			_ = j.store.DropAnswers(key) // or else they are the first to make room
		}
		_ = j.journal.Remove() // what is left behind is removed by the next run
		return result, err
	}
	// The next attempt sees only the files as they are then, and not an edit that was taken back.
	disturbed, errKeep := j.draft.ChangedSinceBegun()
	if len(disturbed) > 0 {
		errKeep = writeLine(&entry{Disturbed: disturbed}, attempt.Append)
	}
	errKeep = cmp.Or(errKeep, attempt.Close(true), j.journal.Close())
	if errKeep != nil && !errors.Is(err, errKeep) {
		err = errors.Join(err, errKeep)
	}
	command := commandOf(j.draft.Run.RejudgedFrom)
	return nil, &UnfinishedError{Key: key, Cause: err, Command: command, Disturbed: disturbed}
}

func (j *Job) newAttempt(key string) (*gitstore.Attempt, error) {
	idle, err := j.idleJournals()
	if err != nil {
		return nil, err
	}
	for _, leftover := range idle.leftOver {
		j.drop(leftover)
	}
	if j.journal == nil || j.completes != "" {
		journal, err := j.store.NewJournal(key, j.draft.Inputs)
		if err != nil {
			return nil, err
		}
		if j.completes != "" {
			if err := j.carryOver(journal); err != nil {
				return nil, errors.Join(err, journal.Remove())
			}
		}
		j.journal = journal
	}
	attempt, err := j.journal.NewAttempt()
	if err != nil {
		return nil, errors.Join(err, j.journal.Close())
	}
	return attempt, nil
}

// drop removes a journal, unless another run is removing or resuming it.
func (j *Job) drop(key string) {
	if journal, err := j.store.OpenJournal(key); err == nil {
		_ = journal.Remove()
	}
}

// idle is the journals that nobody holds.
type idle struct {
	// unfinished are of runs that this command can resume, and leftOver of runs
	// that were stored just before their process died.
	unfinished, leftOver []string
	// outdated are of unfinished runs of other inputs, which it would refuse.
	outdated []string
	// kept are of stored runs that lack some answers.
	kept map[string]gitstore.JournalOrigin
}

func (j *Job) idleJournals() (idle, error) {
	found := idle{kept: map[string]gitstore.JournalOrigin{}}
	journals, err := j.store.Journals()
	for _, journal := range journals {
		switch origin := j.store.OriginOf(journal); {
		case journal.Live:
		case origin.Kept:
			found.kept[journal.Key] = origin
		case j.store.HasRun(journal.Key):
			found.leftOver = append(found.leftOver, journal.Key)
		case commandOf(origin.RejudgedFrom) != commandOf(j.options.Rejudge):
		case origin.Inputs != j.draft.Inputs.Digest():
			found.outdated = append(found.outdated, journal.Key)
		default:
			found.unfinished = append(found.unfinished, journal.Key)
		}
	}
	return found, err
}

var lineBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func writeLine(value any, write func([]byte) error) error {
	line := lineBuffers.Get().(*bytes.Buffer)
	defer lineBuffers.Put(line)
	line.Reset()
	if err := json.MarshalWrite(line, value); err != nil {
		return err
	}
	line.WriteByte('\n')
	return write(line.Bytes())
}
