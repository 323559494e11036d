package enforce

import (
	"slices"
	"sync"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/project"
)

// fileTest reports whether any of the files is of some kind.
type fileTest func(files []string) bool

// affects reports whether the suite's inputs or baseline differ from those of every gated parent.
func (c *change) affects(b baseline, touches fileTest) bool {
	for i, parent := range c.parents {
		if i > 0 && !parent.gated {
			continue
		}
		promoted := approved(b.approval) && parent.changes(b.layout.Baseline())
		if !promoted && !touches(parent.changed) {
			return false
		}
	}
	return true
}

// missingFromBase lists the base's changes to a suite's inputs or baseline that the branch lacks.
func (c *change) missingFromBase(b baseline, touches fileTest) []string {
	matters := func(file string) bool { return file == b.layout.Baseline() || touches([]string{file}) }
	return keep(c.base.missing, matters)
}

// touchesSuite tests for an input of the suite, as the change has it or as it is trusted.
func (c *change) touchesSuite(b baseline, s loadedSuite) fileTest {
	before := sync.OnceValue(func() loadedSuite { return c.load(c.before(), b.layout.Root, s.path) })
	trusted := c.touchesTrusted(b, s.path)
	if s.err != nil {
		known := c.knownFiles(b, s)
		return func(files []string) bool {
			// The change may have broken the way to a file, such as a link to its folder.
			return slices.ContainsFunc(files, known) || before().touches(files) || trusted(files)
		}
	}
	return func(files []string) bool {
		if s.touches(files) || trusted(files) {
			return true
		}
		// A link or a submodule that is gone leaves no trace in the new suite.
		links := formerLinks(c.before(), files)
		return len(links) > 0 && before().touches(links)
	}
}

// touchesTrusted tests for an input of the baseline, or of the suite as a pull
// request's base has it, which may watch more than when the branch left it.
func (c *change) touchesTrusted(b baseline, suitePath string) fileTest {
	wasInput := b.hadAsInput()
	inBase := sync.OnceValue(func() loadedSuite { return c.load(c.repo.At(c.base.tip), b.layout.Root, suitePath) })
	return func(files []string) bool {
		return slices.ContainsFunc(files, wasInput) || len(c.base.changed) > 0 && inBase().touches(files)
	}
}

func formerLinks(before repo.Snapshot, files []string) []string {
	return keep(files, func(file string) bool {
		route := before.Route(file)
		return len(route.Links) > 0 || route.Submodule
	})
}

// knownFiles tests for all that is known of a suite which does not load.
// It may not load on the other side either, as where a submodule is not checked out.
func (c *change) knownFiles(b baseline, s loadedSuite) func(file string) bool {
	known := map[string]bool{}
	for _, file := range slices.Concat(b.artifacts, b.recorded.Named, s.asked) {
		route := c.files.Route(file)
		for _, step := range append(route.Links, file, route.End) {
			known[step] = true
		}
	}
	return func(file string) bool { return known[file] }
}

// unapprovedLogs lists the edited files that the baseline watched, and that have become capture logs.
// No run can vouch for the edit, and a run made before the file was there saw no weakening.
func (c *change) unapprovedLogs(b baseline, tree *project.Tree) []string {
	wasInput := b.hadAsInput()
	return keep(c.changed(), func(file string) bool {
		if !tree.Suite.IsLog(file) || !wasInput(file) {
			return false
		}
		inherited := slices.ContainsFunc(c.parents, func(p parent) bool { return p.gated && !p.changes(file) })
		return !inherited && holds(c.files, file) && !tree.Touches([]string{file})
	})
}

// changedInputs lists the inputs that the change touches.
func (c *change) changedInputs(p plan) []string {
	wasInput := p.baseline.hadAsInput()
	return keep(c.changed(), func(file string) bool { return p.tree.Touches([]string{file}) || wasInput(file) })
}
