package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/history"
)

// refusal is a message that was written for an agent to see.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// unexplained stands in for an error whose text is withheld.
func unexplained(command remedy.Command) error {
	return refusef("this failed, for a cause that may quote private text: a person can see it by typing %s", command)
}

// sanitized lets through only the kinds of error that are known to quote nothing.
// Any other may hold a line of a case, of a run or of a server's reply.
func sanitized(err error, command remedy.Command) error {
	in, _ := errors.AsType[suiteError](err)
	message := unexplained(command.In(in.scope)).Error()
	if known, ok := errors.AsType[refusal](err); ok {
		message = known.Error()
	} else if known, ok := errors.AsType[history.Refusal](err); ok {
		message = known.Error()
	} else if known, ok := errors.AsType[runner.NoMatchError](err); ok {
		message = known.Error()
	} else if none, ok := errors.AsType[*project.NoRunError](err); ok {
		message = in.scope.Explain(none) + ", or call the run tool"
	} else if invalid, ok := errors.AsType[*suite.Error](err); ok {
		message = in.scope.Sprintf("the suite does not load: see %s; %s gives the causes, which may quote a case",
			words.Some(placesOf(invalid)), remedy.Validate)
	} else if errors.Is(err, gitstore.ErrNoSuchRun) {
		message = "there is no such run: call list_runs to see the keys"
	}
	var strays []string
	for _, stray := range in.strays {
		what := strings.TrimSpace(fmt.Sprintf("%s run %s", stray.Kind, stray.Key))
		strays = append(strays, in.scope.Sprintf("%s (%s)", what, remedy.Doctor))
	}
	if strays != nil {
		message += "\nleft out of the store: " + words.Some(strays)
	}
	return errors.New(words.Clip(message, longestText))
}

func placesOf(invalid *suite.Error) []string {
	places := make([]string, len(invalid.Problems))
	for i, problem := range invalid.Problems {
		places[i] = strings.TrimSuffix(fmt.Sprintf("%s:%d", problem.File, problem.Line), ":0")
	}
	return slices.Compact(places)
}

// suiteError is the failure of a call on a suite.
type suiteError struct {
	error
	scope remedy.Scope
	// strays stands in for the store's own message, which names files and so is withheld.
	strays []strayReply
}

func (e suiteError) Unwrap() error { return e.error }

// strayReply has no file name: a person chose it, and it may be anything.
type strayReply struct {
	Kind gitstore.StrayKind `json:"kind" jsonschema:"misfiled, copy, unreadable or too_new; a person must fix it"`
	Key  string             `json:"key,omitempty" jsonschema:"the key of the run that the file holds"`
}

func leftOut(strays []gitstore.Stray) []strayReply {
	replies := make([]strayReply, len(strays))
	for i, stray := range strays {
		replies[i].Kind = stray.Kind
		if stray.Run != nil {
			replies[i].Key = stray.Run.Key
		}
	}
	return replies
}
