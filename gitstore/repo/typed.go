package repo

import (
	"path/filepath"

	"github.com/digline/digline-go/internal/plumbing/words"
)

// Typed formats files under the folder top as a command's arguments, as seen from where the user is.
func Typed(top string, files ...string) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = FromHere(filepath.Join(top, filepath.FromSlash(file)))
	}
	return words.ShellPaths(paths...)
}
