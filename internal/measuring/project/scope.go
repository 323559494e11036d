package project

import (
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

// ScopeOf is what a command typed at the top of the working tree needs to reach a suite.
func ScopeOf(worktree repo.Snapshot, root, suitePath string) (scope remedy.Scope) {
	if suitePath != DefaultSuiteFile {
		scope.Suite = suitePath
	}
	if nearest, err := RootOf(worktree, suitePath); err != nil || nearest != root {
		scope.Root = root
	}
	return scope
}

// Scope is what a suggested command must repeat to reach the suite, from where the project was opened.
func (p *Project) Scope() remedy.Scope { return p.scope }
