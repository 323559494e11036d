package project

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/digline/digline-go/internal/measuring/imports"
	"github.com/digline/digline-go/internal/measuring/secret"
)

// envFolders lists where the suite's programs may find a .env file. Loaders look
// in the working directory or beside the script, and then in each folder above.
func (t *Tree) envFolders() []string {
	starts := append([]string{t.Suite.Dir}, t.named...)
	if command := t.Suite.Target.Command; command != nil {
		for _, module := range imports.OfCommand(command.Program.Command) {
			starts = append(starts, path.Join(t.Suite.Dir, path.Dir(module.Path)))
		}
	}
	folders := map[string]bool{".": true}
	for _, folder := range starts {
		for ; filepath.IsLocal(folder) && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// envFiles lists the .env files below top that the suite's programs may load.
func (t *Tree) envFiles(top string) (files []string) {
	if t.Suite.Target.HTTP == nil && len(t.programs()) == 0 {
		return nil
	}
	for _, folder := range t.envFolders() {
		entries, _ := os.ReadDir(filepath.Join(top, folder)) // most words of a command name no folder
		for _, entry := range entries {
			if secret.IsDotenv(entry.Name()) {
				files = append(files, path.Join(folder, entry.Name()))
			}
		}
	}
	return files
}

// EnvFolders gives the places on disk, below top, whose .env files the application may load. top is the first.
func (t *Tree) EnvFolders(top string) (folders []string) {
	for _, folder := range t.envFolders() {
		folders = append(folders, filepath.Join(top, folder))
	}
	slices.Sort(folders)
	return folders
}
