package project

import (
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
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

// Arguments formats paths for a suggested command, so that neither the shell nor
// git takes one for anything but a path.
func Arguments(paths ...string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		if strings.HasPrefix(path, "-") || strings.HasPrefix(path, ":") {
			path = "./" + path
		}
		quoted[i] = words.ShellWord(words.Line(path))
	}
	return strings.Join(quoted, " ")
}
