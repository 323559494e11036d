package approve

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// mergeInputs refuses while an input holds conflict markers, but joins a case
// file to whose end both sides added. It gives the inputs that git holds in conflict.
func mergeInputs(p *project.Project, joined func(file string)) ([]string, error) {
	conflicts, err := p.Repo.Conflicts()
	if err != nil {
		return nil, err
	}
	conflicts = slices.DeleteFunc(conflicts, func(file string) bool {
		_, _, inStore := gitstore.InStore(file)
		return inStore
	})
	marked := slices.DeleteFunc(slices.Clone(conflicts), func(file string) bool { return !hasMarkers(p.Files, file) })
	contents := joinCaseFiles(p, marked)
	marked = slices.DeleteFunc(marked, func(file string) bool { return contents[file] != nil })
	if len(marked) > 0 {
		// Either side may have made a file an input.
		marked = slices.DeleteFunc(marked, notInputOf(p, repo.Ours, repo.Theirs))
	}
	if len(marked) > 0 {
		return nil, remedy.Errorf("conflict markers are left in %s: merge that first, then type %s",
			words.Line(words.Some(marked)), remedy.Resolve)
	}
	for _, file := range conflicts {
		if contents[file] == nil {
			continue
		}
		if err := replaceFile(p.OnDisk(file), contents[file]); err != nil {
			return nil, err
		}
		joined(file)
	}
	tree, err := p.Tree()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(conflicts, func(file string) bool { return !tree.Touches([]string{file}) }), nil
}

// notInputOf gives a test for the files that the suite has as an input at none of the stages.
func notInputOf(p *project.Project, stages ...repo.Stage) func(file string) bool {
	var trees []*project.Tree
	for _, stage := range stages {
		tree, err := project.Load(p.Repo.IndexAt(stage), p.Store.Root, p.SuitePath)
		if err != nil { // then any file may be one
			return func(string) bool { return false }
		}
		trees = append(trees, tree)
	}
	return func(file string) bool {
		return !slices.ContainsFunc(trees, func(tree *project.Tree) bool { return tree.Touches([]string{file}) })
	}
}

func hasMarkers(files repo.Snapshot, file string) bool {
	data, _ := repo.ReadFile(files, file, record.MaxDocumentBytes) // one that is gone has none
	for line := range bytes.Lines(data) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			return true
		}
	}
	return false
}

// joinCaseFiles gives the new content of each of the files that holds cases and can be joined.
func joinCaseFiles(p *project.Project, files []string) map[string][]byte {
	contents := map[string][]byte{}
	for _, file := range files {
		var versions [4][]byte
		var errs [4]error
		sides := []repo.Snapshot{p.Repo.IndexAt(repo.Ancestor), p.Repo.IndexAt(repo.Ours), p.Repo.IndexAt(repo.Theirs)}
		for i, side := range append(sides, p.Files) {
			versions[i], errs[i] = repo.ReadIfPresent(side, file, record.MaxDocumentBytes)
		}
		joined := joinAdditions(versions[0], versions[1], versions[2], versions[3])
		if joined != nil && errors.Join(errs[:]...) == nil {
			contents[file] = joined
		}
	}
	if len(contents) == 0 {
		return nil
	}
	ours, err := project.Load(p.Repo.IndexAt(repo.Ours), p.Store.Root, p.SuitePath)
	for file := range contents {
		if err != nil || !slices.Contains(ours.Suite.CaseFiles, file) {
			delete(contents, file)
		}
	}
	return contents
}

// joinAdditions gives ours, then what theirs added. It gives nil unless both only
// added lines at the end, and the working file holds nothing else but git's markers.
func joinAdditions(ancestor, ours, theirs, working []byte) []byte {
	unix := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	ancestor, ours, theirs = unix(ancestor), unix(ours), unix(theirs)
	added, onlyAdded := bytes.CutPrefix(theirs, ancestor)
	wholeLines := bytes.HasSuffix(ancestor, []byte("\n")) && bytes.HasSuffix(ours, []byte("\n"))
	if !onlyAdded || !wholeLines || !bytes.HasPrefix(ours, ancestor) {
		return nil
	}
	joined := slices.Concat(ours, added)
	if !sameLines(joined, unix(working)) {
		return nil
	}
	if bytes.Contains(working, []byte("\r\n")) {
		return bytes.ReplaceAll(joined, []byte("\n"), []byte("\r\n"))
	}
	return joined
}

// sameLines reports whether two texts have the same lines, however often, and leaving git's markers aside.
func sameLines(text, marked []byte) bool {
	lines := func(text []byte) (list []string) {
		for line := range bytes.Lines(text) {
			marker := string(line[:min(len(line), 7)])
			if !slices.Contains([]string{"<<<<<<<", "|||||||", "=======", ">>>>>>>"}, marker) {
				list = append(list, string(bytes.TrimSuffix(line, []byte("\n"))))
			}
		}
		return sortedSet(list)
	}
	return slices.Equal(lines(text), lines(marked))
}

func replaceFile(file string, content []byte) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	return disk.Write(file, info.Mode()&fs.ModePerm, disk.Bytes(content))
}
