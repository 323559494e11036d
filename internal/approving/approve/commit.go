package approve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// The keys of the trailers in digline's commits.
const (
	TrailerSuite       = "Digline-Suite"
	TrailerRun         = "Digline-Run"
	TrailerReplaces    = "Digline-Replaces"
	TrailerDisposition = "Digline-Disposition"
	TrailerElects      = "Digline-Elects"
)

// Trailer is a "Key: value" line at the end of a commit message.
type Trailer struct{ Key, Value string }

// Committing is what --commit and -m ask for.
type Committing struct {
	Commit bool
	// Message is the person's reason.
	Message string
	// Author, unless nil, replaces git's identity.
	Author *repo.Person
	// Stderr, unless nil, receives the output of the user's hooks.
	Stderr io.Writer
}

// Check gives the reason why a commit of these files would be refused. A command asks
// before it writes anything. repository is nil outside git.
func (c Committing) Check(repository *repo.Repo, files ...string) error {
	switch {
	case !c.Commit && c.Message != "":
		return errors.New("-m gives the reason of a commit: add --commit")
	case !c.Commit:
		return nil
	case repository == nil:
		return errors.New("--commit needs a git repository: type `git init`, or leave --commit out")
	}
	return repository.CanCommit(c.Author, files...)
}

// Work is the files that one command wrote, and what their commit says.
type Work struct {
	Subject  string
	Trailers []Trailer
	// Files are relative to the top of the working tree.
	Files []string
}

// Written says what became of a command's files.
type Written struct {
	Files []string `json:"files"`
	// Commit is set when they were committed.
	Commit repo.ID `json:"commit,omitzero"`
	// Next is the git command that commits them, when that is still to do.
	Next string `json:"next,omitzero"`
}

// Finish commits the files if that was asked for, and otherwise gives the git
// command that does. No store lock may be held: the commit can call our own hook.
func (c Committing) Finish(ctx context.Context, repository *repo.Repo, work Work) (Written, error) {
	written := Written{Files: work.Files}
	if repository == nil {
		return written, nil
	}
	if !c.Commit {
		written.Next = gitCommand(repository, work)
		return written, nil
	}
	// Only what changes is listed as committed. The commit reports any failure to read.
	if changed, err := (Writer{Repo: repository}).Uncommitted(work.Files); err == nil && len(changed) > 0 {
		unchanged := func(file string) bool { return !slices.Contains(changed, file) }
		written.Files = slices.DeleteFunc(slices.Clone(work.Files), unchanged)
	}
	var err error
	written.Commit, err = repository.Commit(ctx, repo.CommitRequest{
		Paths: work.Files, Message: work.message(c.Message), Author: c.Author, Stderr: c.Stderr,
	})
	// A commit that raced this one may have taken the files along.
	if err != nil && !errors.Is(err, repo.ErrNothingToCommit) {
		return written, fmt.Errorf("the files are written but not committed: %w\nonce that is fixed, type: %s",
			err, gitCommand(repository, work))
	}
	return written, nil
}

func (w *Work) message(reason string) string {
	var trailers strings.Builder
	for _, trailer := range w.Trailers {
		trailers.WriteString(trailer.Key + ": " + words.Line(trailer.Value) + "\n")
	}
	return strings.Join([]string{words.Line(w.Subject), reason, trailers.String()}, "\n\n")
}

func gitCommand(repository *repo.Repo, work Work) string {
	add := "git add " + project.Typed(repository.Top(), work.Files...)
	if unfinished := repository.Unfinished(); unfinished != "" {
		return add + " && git " + unfinished + " --continue"
	}
	return add + " && git commit -m " + words.ShellWord(words.Line(work.Subject))
}
