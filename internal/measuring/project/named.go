package project

import (
	"path"
	"slices"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/record"
)

// namedFile finds the file that a command's word leads to, provided that a commit can hold it.
func (t *Tree) namedFile(word string) (repo.File, bool) {
	if _, isLoaded := t.loaded[word]; !isLoaded {
		if _, end := t.seenOf(t.Files.Route(word)); end == "" || end == "." || !t.gitSees(end) {
			return repo.File{}, false
		}
	}
	file, err := t.Files.Lookup(word)
	return file, err == nil
}

// Named lists the files that the target's command names and Watch does not match.
func (t *Tree) Named() []string {
	command := t.Suite.Target.Command
	if command == nil {
		return nil
	}
	return slices.DeleteFunc(t.Suite.NamedBy(&command.Program), func(word string) bool {
		if t.Watches(word) {
			return true
		}
		_, isFile := t.namedFile(word)
		return !isFile
	})
}

// NoteUnnamed adds a weakening to the result of a run of the tree for each file
// that is still there and is no longer an input, though the baseline's command
// named it or it is among earlier. The application may well run it yet, through
// a wrapper. The gate cannot tell that from a rename, since it sees no files.
func (t *Tree) NoteUnnamed(result *gate.Result, earlier ...string) {
	files := slices.Concat(earlier, namedIn(result.Baseline, t.Layout.Root, t.Suite.Path))
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		if _, isLoaded := t.loaded[file]; isLoaded || t.isNamed(file) || t.Watches(file) {
			continue
		}
		if _, isFile := t.namedFile(file); isFile && !t.Touches([]string{t.Files.Route(file).End}) {
			result.Weakenings = append(result.Weakenings, gate.Weakening{Kind: gate.WatchNarrowed, Subject: file,
				Text: "watch was narrowed: the suite no longer names " + file + ", so add it to watch if the application still uses it, or else delete it"})
		}
	}
}

// namedIn gives a baseline's artifacts and what its command named, following a store that was moved or copied with its suite.
func namedIn(baseline *record.Run, root, suitePath string) []string {
	if baseline == nil || !baseline.HasProvenance() {
		return nil
	}
	origin := baseline.Provenance
	files := slices.Clone(origin.Named)
	for artifact := range baseline.Artifacts {
		files = append(files, path.Join(origin.Root, artifact))
	}
	if origin.Relocate(origin.SuitePath, root) == suitePath {
		for i, file := range files {
			files[i] = origin.Relocate(file, root)
		}
	}
	return files
}

// Judge is gate.Compare, with NoteUnnamed for a run of the working tree's inputs.
func (p *Project) Judge(run, baseline *record.Run) (*gate.Result, error) {
	result, err := gate.Compare(run, baseline)
	if err != nil || run.InputsDigest() == "" {
		return result, err
	}
	named := namedIn(run, p.Store.Root, p.SuitePath)
	dropped := func(file string) bool { return !slices.Contains(named, file) }
	if !slices.ContainsFunc(namedIn(baseline, p.Store.Root, p.SuitePath), dropped) {
		return result, nil
	}
	tree, _ := p.Tree() // a suite that does not load is not the run's
	if tree == nil {
		return result, nil
	}
	inputs, err := tree.Inputs()
	if err == nil && inputs.Digest() == run.InputsDigest() {
		tree.NoteUnnamed(result)
	}
	return result, err
}
