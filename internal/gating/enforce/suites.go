package enforce

import (
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
)

// Found is a suite file or, where none resolves to a baseline, that baseline's file.
type Found struct {
	Path string
	// Layout is zero for a file that is named like a suite and cannot be read as one.
	gitstore.Layout
}

// Find lists the suites of a snapshot, whether or not they have a baseline or load.
func Find(files repo.Snapshot) ([]Found, error) {
	v, err := takeInventory(files)
	if err != nil {
		return nil, err
	}
	suites, err := v.suites()
	if err != nil {
		return nil, err
	}
	var found []Found
	for _, file := range suites {
		found = append(found, Found{file.path, file.layout})
	}
	for _, file := range v.namedLikeSuites {
		if !slices.ContainsFunc(suites, func(s suiteFile) bool { return s.path == file }) {
			found = append(found, Found{Path: file})
		}
	}
	for _, file := range v.baselines {
		layout, _ := gitstore.BaselineOf(file)
		if !slices.ContainsFunc(suites, func(s suiteFile) bool { return s.layout == layout }) {
			found = append(found, Found{Path: file, Layout: layout})
		}
	}
	return found, nil
}
