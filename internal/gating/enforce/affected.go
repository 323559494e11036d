package enforce

import (
	"maps"
	"slices"

	"github.com/digline/digline-go/internal/measuring/project"
)

// affected reports whether the inputs or the baseline differ from those of
// every gated parent. The watch that is trusted counts beside the change's own.
func (e *examination) affected(touches func(files []string) bool) bool {
	for i, parent := range e.Parents {
		if i > 0 && !parent.Gated {
			continue
		}
		promoted := e.approved() && parent.changes(e.suite.Baseline())
		if !promoted && !touches(parent.Changed) && !slices.ContainsFunc(parent.Changed, e.wasWatched) && !e.touchesBase(parent.Changed) {
			return false
		}
	}
	return true
}

func (e *examination) wasWatched(file string) bool {
	return matchesAny(e.approvedWatch, file) || slices.Contains(e.recorded.named, file)
}

// touchesBase reports whether files are inputs of the suite as a pull request's
// base has it, which may watch more than when the branch left it.
func (e *examination) touchesBase(files []string) bool {
	if e.Occasion != PullRequest || e.Base == e.Parents[0].Commit {
		return false
	}
	tree, err := project.Load(e.sourceOf(e.trusted[0]), e.suite.Root, e.suite.Path)
	return err == nil && tree.Touches(files)
}

// touchesLoaded also asks the suite as it was, since a link or a submodule that is gone leaves no trace in the new one.
func (e *examination) touchesLoaded(files []string) bool {
	if e.tree.Touches(files) {
		return true
	}
	parent := e.repo.At(e.Parents[0].Commit)
	links := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		route := parent.Route(file)
		return len(route.Links) == 0 && !route.Submodule
	})
	return len(links) > 0 && e.touchedBefore(links)
}

// touchesUnloadable goes by all that is known of a suite which does not load.
// It may not load on the other side either, as where a submodule is not checked out.
func (e *examination) touchesUnloadable(files []string) bool {
	known := map[string]bool{}
	for _, file := range slices.AppendSeq(slices.Concat(e.recorded.artifacts, e.recorded.named), maps.Keys(e.source.asked)) {
		route := e.Files.Route(file)
		for _, step := range append(route.Links, file, route.End) {
			known[step] = true
		}
	}
	// The change may have broken the way to a file, such as a link to its folder.
	return slices.ContainsFunc(files, func(file string) bool { return known[file] }) || e.touchedBefore(files)
}

func (e *examination) touchedBefore(files []string) bool {
	before, err := project.Load(e.sourceOf(e.repo.At(e.Parents[0].Commit)), e.suite.Root, e.suite.Path)
	return err == nil && before.Touches(files)
}
