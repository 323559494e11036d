package verify

import (
	"fmt"
	"path"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
)

// AboveBaselines reports whether file lies where a store, a tenant's folder or its baselines would.
func AboveBaselines(file string) bool {
	root, below, inStore := gitstore.InStore(file)
	if !inStore {
		return path.Base(file) == gitstore.Folder
	}
	isTenant := len(below) == 1 && file != gitstore.Layout{Root: root}.Approvers()
	return isTenant || len(below) == 2 && below[1] == "baselines"
}

// LinkedStores reports the links among such files. The commands read through
// one, but git does not, so the baselines behind it would gate nothing.
func LinkedStores(files []repo.File) (faults Changes) {
	for _, file := range files {
		if file.Mode.IsLink() {
			faults = append(faults, Change{Path: file.Path}.as(Damaged,
				file.Path+" is a link or a submodule, so no baseline behind it can gate a change",
				"replace it with a real folder"))
		}
	}
	return faults
}

// IgnoredFiles reports the files that would gate changes if git did not ignore
// them. It looks in the stores at the top and above each of suiteFiles.
func IgnoredFiles(r *repo.Repo, suiteFiles []string) (faults Changes, _ error) {
	ignored, err := gitstore.IgnoredFiles(r, suiteFiles)
	for _, file := range ignored {
		sentence := fmt.Sprintf("%s: %v", file.Path, file.Cause)
		faults = append(faults, Change{Path: file.Path}.as(Damaged, sentence, file.Remedy+", then commit the file"))
	}
	return faults, err
}
