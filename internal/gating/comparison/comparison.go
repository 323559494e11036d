// Package comparison adds to the gate's result what the repository knows, and
// decides what to advise. Every front end shows what it builds.
package comparison

import (
	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

// Comparison is a run beside its baseline, in a repository.
type Comparison struct {
	*gate.Result
	Context
}

// Context is what is known of a result beyond its two documents. It is zero for two baselines.
type Context struct {
	// Store holds the run.
	Store *gitstore.Store
	// Signing says whether a commit holds the run's inputs.
	Signing approve.Signing
	// ChangedInputs lists the inputs that differ from the baseline's, if that is known.
	ChangedInputs []string
	// Scope is what a suggested command must repeat to reach the suite.
	Scope remedy.Scope
	// Resumable says that whoever reads the advice can complete the run from its journal.
	Resumable bool
	// Outdated says that the run was not asked for by name, and that the files have changed since.
	Outdated bool
	// Against is the git revision that the baseline was taken from, if one was named.
	Against string

	// project is nil for a result that is not of the working tree.
	project *project.Project
}

// Of puts a result in its context.
func Of(result *gate.Result, context Context) *Comparison { return &Comparison{result, context} }

// Exit is the gate's answer. An outdated run passes nothing.
func (c *Comparison) Exit() gate.Exit {
	if c.Outdated {
		return c.Result.Exit().Or(gate.Unjudged)
	}
	return c.Result.Exit()
}

// Sentence is the result in one line.
func (c *Comparison) Sentence() string {
	if c.Outdated {
		return "the files have changed since this run, in which " + c.Result.Sentence()
	}
	return c.Result.Sentence()
}

// New looks up the context of a result in the working tree. Its advice is for commands typed in scope.
func New(p *project.Project, result *gate.Result, scope remedy.Scope) (*Comparison, error) {
	signing, err := approve.SigningOf(p, result.Run)
	if err != nil {
		return nil, err
	}
	return Of(result, Context{
		Store: p.Store, Signing: signing, Scope: scope, project: p,
		ChangedInputs: p.ChangedInputs(result),
		Resumable:     p.Store.Resumable(result.Run.Key()) && p.IsCurrent(result.Run),
	}), nil
}
