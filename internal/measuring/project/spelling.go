package project

import (
	"path/filepath"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Arguments spells paths for a suggested command, so that neither the shell nor
// git takes one for anything but a path.
func Arguments(paths ...string) string {
	spelled := make([]string, len(paths))
	for i, path := range paths {
		if strings.HasPrefix(path, "-") || strings.HasPrefix(path, ":") {
			path = "./" + path
		}
		spelled[i] = words.ShellWord(words.Line(path))
	}
	return strings.Join(spelled, " ")
}

// Typed is Arguments for files under the folder top, spelled from where the user is.
func Typed(top string, files ...string) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = repo.FromHere(filepath.Join(top, filepath.FromSlash(file)))
	}
	return Arguments(paths...)
}
