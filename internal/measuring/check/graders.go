// Package check scores an answer. A check is a function of its inputs: the
// judges and programs that it needs are handed to it.
package check

import (
	"context"
	"encoding/base64"
	"maps"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// Case is what a check may know of a case.
type Case struct {
	ID             string
	Vars, Metadata record.Object
	// Files holds the variables that are an image or a PDF. In Vars each has its path.
	Files map[string]*llm.File
	// Expected is a JSON value, or nil. A whole number is a string of its digits.
	Expected any
	Context  []string
	// Sources are those that the application should retrieve.
	Sources []string
	Script
	// Now is set in each call of a conversation or a tool loop.
	Now *Dialogue
	// AllowsEmpty says that one of its checks allows an empty answer.
	AllowsEmpty bool
}

// WithDataURLs gives the case as an application gets it: with each image or PDF as a data: URL.
func (c *Case) WithDataURLs() *Case {
	if len(c.Files) == 0 {
		return c
	}
	sent := *c
	sent.Vars = maps.Clone(c.Vars)
	for name, file := range c.Files {
		sent.Vars[name] = "data:" + file.MediaType + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
	}
	return &sent
}

// Graders reaches the judges and programs that checks ask for. The first
// line of an error names its cause and quotes nothing.
type Graders interface {
	// Ask sends one prompt to a judge's model and returns the text of its reply.
	Ask(ctx context.Context, judge *llm.Model, system, user string) (string, error)
	// Run gives a program one line of JSON and returns what it printed.
	Run(ctx context.Context, program *Program, request []byte) ([]byte, error)
}

// Program is a command of the user's, run without a shell in the suite's folder.
type Program struct {
	Command []string
	Timeout time.Duration
	// Workers keeps processes alive and talks to them one JSON line at a time.
	Workers bool
	// Judge marks a program whose calls count as judge calls.
	Judge bool
	// Files is a grader's files key as it was written, or nil.
	Files []string
}
