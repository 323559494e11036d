package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/record"
)

// Unconsolidated lists the units in which files, such as the index, differ from
// the manifest that they hold. It looks only at the archives that a changed path
// lies in, and reads nothing when there is none.
func Unconsolidated(files repo.Snapshot, changed []string) (changes []Change, err error) {
	roots := map[string]bool{}
	for _, file := range changed {
		if !strings.Contains(file, gitstore.EvidenceFolder+"/") {
			continue
		}
		for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
			if path.Base(dir) == gitstore.EvidenceFolder {
				roots[path.Dir(dir)] = true
			}
		}
	}
	for _, root := range slices.Sorted(maps.Keys(roots)) {
		a := At("", root, nil)
		if root != "." {
			a.Scope.Root = root
		}
		found, err := a.unconsolidated(files)
		if err != nil {
			return nil, err
		}
		for _, change := range found {
			change.Consolidate = a.Command("consolidate")
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (a *Archive) unconsolidated(files repo.Snapshot) ([]Change, error) {
	folder, file := a.folder, a.named(gitstore.EvidenceManifest)
	data, errManifest := repo.ReadFile(files, file, record.MaxDocumentBytes)
	var m manifest
	if errManifest == nil {
		m, errManifest = parseManifest(data)
	}
	listed, err := files.Files(repo.Selection{Roots: []string{folder}})
	if err != nil {
		return nil, err
	}
	c, err := a.readContents(files, namesIn(folder, listed), nil)
	switch {
	case m == nil && !slices.ContainsFunc(c.ids, func(id string) bool { return c.units[id] != nil }):
		return nil, nil // a folder of this name with no manifest and no unit is someone else's
	case err != nil:
		return nil, err
	case errManifest != nil && !errors.Is(errManifest, fs.ErrNotExist):
		return nil, fmt.Errorf("%s cannot be read, as %w: type %s", file, errManifest, a.Command("status"))
	}
	changes := c.changes(m, folder)
	for _, problem := range sorted(c.problems) { // a misnamed file has no id
		if _, isUnit := c.units[strings.TrimSuffix(problem.File[len(folder)+1:], ".md")]; !isUnit {
			changes = append(changes, Change{Kind: Added, File: problem.File})
		}
	}
	return changes, nil
}

func namesIn(folder string, files []repo.File) []string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimPrefix(file.Path, folder+"/")
	}
	return names
}
