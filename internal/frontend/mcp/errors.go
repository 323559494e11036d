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
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/history"
)

// refusal is a message that was written for an agent to see.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// censored lets through only the kinds of error that are known to quote nothing.
// Any other may hold a line of a case, of a run or of a server's reply.
func censored(err error, command string) error {
	in, _ := errors.AsType[suiteError](err)
	message := fmt.Sprintf("this failed, for a cause that may quote private text: a person can see it by typing `digline %s%s`", command, in.flags)
	if known, ok := errors.AsType[refusal](err); ok {
		message = known.Error()
	} else if known, ok := errors.AsType[history.Refusal](err); ok {
		message = known.Error()
	} else if known, ok := errors.AsType[runner.NoMatchError](err); ok {
		message = known.Error()
	} else if none, ok := errors.AsType[*project.NoRunError](err); ok {
		none.Flags = in.flags
		message = none.Error() + ", or call the run tool"
	} else if invalid, ok := errors.AsType[*suite.Error](err); ok {
		message = "the suite does not load: see " + words.Some(placesOf(invalid)) + "; `digline validate" + in.flags + "` gives the causes, which may quote a case"
	} else if errors.Is(err, gitstore.ErrNoSuchRun) {
		message = "there is no such run: call list_runs to see the keys"
	}
	if len(in.strays) > 0 {
		message += "\nleft out of the store: " + words.Some(in.strays)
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
	// flags is what a suggested command needs to reach the suite.
	flags string
	// strays stands in for the store's own message, which names files and so is withheld.
	strays []string
}

func (e suiteError) Unwrap() error { return e.error }

func straysOf(store *gitstore.Store) (strays []string) {
	if listing, err := store.List(); err == nil {
		for _, stray := range leftOut(listing.Strays) {
			strays = append(strays, strings.TrimSpace(fmt.Sprintf("%s run %s", stray.Kind, stray.Key))+" (`digline doctor`)")
		}
	}
	return strays
}

// strayReply has no file name: a person chose it, and it may be anything.
type strayReply struct {
	Kind gitstore.StrayKind `json:"kind" jsonschema:"misfiled, copy, unreadable or too_new; a person mends these with digline doctor"`
	Key  string             `json:"key,omitempty" jsonschema:"the key of the run that the file holds"`
}

func leftOut(strays []gitstore.Stray) []strayReply {
	replies := make([]strayReply, len(strays))
	for i, stray := range strays {
		if replies[i].Kind = stray.Kind; stray.Run != nil {
			replies[i].Key = stray.Run.Key
		}
	}
	return replies
}
