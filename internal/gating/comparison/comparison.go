// Package comparison adds to the gate's result what the repository knows, and
// decides what to advise. Every front end shows what it builds.
package comparison

import (
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

// Comparison is a run beside its baseline, in a repository.
type Comparison struct {
	*gate.Result
	// Signing says whether a commit holds the run's inputs.
	Signing approve.Signing
	// ChangedInputs lists the inputs that differ from the baseline's, if that is known.
	ChangedInputs []string
	// Scope is what a suggested command must repeat to reach the suite.
	Scope remedy.Scope
	// Resumable says that the run's journal was kept, to ask again for what has no answer.
	Resumable bool
	// Against is the git revision that the baseline was taken from, if one was named.
	Against string

	// project is nil for a result that is not of the working tree.
	project *project.Project
}

// New looks up what the project knows of a result. Its advice is for commands typed in scope.
func New(p *project.Project, result *gate.Result, scope remedy.Scope) (*Comparison, error) {
	signing, err := approve.SigningOf(p, result.Run)
	if err != nil {
		return nil, err
	}
	return &Comparison{
		Result: result, Signing: signing, Scope: scope, project: p,
		ChangedInputs: p.ChangedInputs(result),
		Resumable:     p.Store.Resumable(result.Run.Key()),
	}, nil
}
