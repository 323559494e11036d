package project

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/watch"
)

// reach is what makes a file an input, besides Watch itself and the loading of the suite.
// An application reads through a symlink, so what lies behind one is watched as if it lay in its place.
type reach struct {
	// linked holds the patterns of Watch as they continue behind links.
	linked  []string
	matcher *watch.Set
	// paths holds what commands name, and the links and submodules on the way to any input.
	paths map[string]bool
}

func (t *Tree) reaches(r *reach, file string) bool {
	return r.paths[file] || t.Watches(file) || t.canWatch(file) && r.matcher.Matches(file)
}

// watchesAll reports whether no link can lead to a file that is not watched anyway.
func (t *Tree) watchesAll() bool {
	return slices.Contains(t.Watch, watch.Everything) && !slices.ContainsFunc(t.Watch, watch.IsExclusion)
}

// list gives the files that Watch reaches or a command names, less those that the suite was loaded from.
func (t *Tree) list() ([]repo.File, *reach, error) {
	r := &reach{paths: map[string]bool{}}
	for _, name := range t.named {
		r.paths[name] = true
		if end := t.follow(t.Files.Route(name), r); end != "" && end != "." && !t.Suite.IsLog(end) {
			r.paths[end] = true
		}
	}
	var more []string
	for _, pattern := range watch.Inclusions(t.Watch) {
		base, rest := watch.Split(pattern)
		more = append(more, t.behindLinks(base, rest, r)...)
	}

	// Each listing may turn up links that lead further.
	for {
		r.linked = append(r.linked, more...)
		r.matcher = watch.New(r.linked)
		files, err := t.Files.Files(t.selection(r))
		if err != nil || t.watchesAll() {
			return files, r, err
		}
		links := slices.DeleteFunc(slices.Clone(files), func(file repo.File) bool { return !file.Mode.IsLink() })
		for _, link := range links {
			r.paths[link.Path] = true
		}
		known := len(r.paths)
		more = nil
		for _, link := range links {
			for _, rest := range t.inside(link.Path, r) {
				more = append(more, t.behindLinks(link.Path, rest, r)...)
			}
		}
		slices.Sort(more)
		more = watch.Uncovered(slices.Compact(more), r.linked)
		if len(more) == 0 && len(r.paths) == known {
			return files, r, nil
		}
	}
}

func (t *Tree) selection(r *reach) repo.Selection {
	isLoaded := func(file string) bool { _, found := t.loaded[file]; return found }
	return repo.Selection{
		Roots:    slices.AppendSeq(basesOf(slices.Concat(watch.Inclusions(t.Watch), r.linked)), maps.Keys(r.paths)),
		Keep:     func(file string) bool { return !isLoaded(file) && t.reaches(r, file) },
		KeepLink: func(file string) bool { return !isLoaded(file) && len(t.inside(file, r)) > 0 },
	}
}

// basesOf lists the folders that hold all that the patterns match.
func basesOf(patterns []string) (bases []string) {
	for _, pattern := range patterns {
		if watch.IsExclusion(pattern) {
			pattern = pattern[1:]
		}
		base, _ := watch.Split(pattern)
		bases = append(bases, base)
	}
	return bases
}

// inside gives what the patterns would match inside a link or a submodule.
func (t *Tree) inside(link string, r *reach) (rests []string) {
	patterns := r.linked
	switch {
	case !t.canWatch(link):
		return nil
	case t.Watches(link) || r.matcher.Matches(link):
		return []string{watch.Everything}
	case !t.watched.Excludes(link):
		patterns = slices.Concat(watch.Inclusions(t.Watch), r.linked)
	}
	for _, pattern := range patterns {
		rests = append(rests, watch.Inside(pattern, link)...)
	}
	return rests
}

// behindLinks gives a pattern as git sees it, when its base lies behind a symlink or in a submodule.
func (t *Tree) behindLinks(base, rest string, r *reach) []string {
	route := t.Files.Route(base)
	switch end := t.follow(route, r); {
	case end == "":
	case route.Submodule:
		r.paths[end] = true
	case len(route.Links) > 0:
		return []string{path.Join(watch.Literal(end), rest)}
	}
	return nil
}

// follow makes inputs of a route's links, and gives its end as visiblePart does.
func (t *Tree) follow(route repo.Route, r *reach) string {
	links, end := t.visiblePart(route)
	for _, link := range links {
		r.paths[link] = true
	}
	return end
}

// visiblePart cuts a route short at a link that git ignores: that is in no commit, which must give the same inputs.
func (t *Tree) visiblePart(route repo.Route) (links []string, end string) {
	if i := slices.IndexFunc(route.Links, func(link string) bool { return !gitSees(t.Files, link) }); i >= 0 {
		return route.Links[:i], ""
	}
	return route.Links, route.End
}

// touched builds the test behind Touches. The files that Watch reaches are
// listed only when no plainer reason is found, since that can take a while.
func (t *Tree) touched() func(files []string) bool {
	direct := maps.Clone(t.sought)
	for _, name := range slices.Concat(t.Suite.CaseFiles, t.named, t.loadedFiles()) {
		route := t.Files.Route(name)
		for _, step := range append(route.Links, name, route.End) {
			// A folder is among the changed files when it is, or was, a link or a submodule.
			for ; step != "."; step = path.Dir(step) {
				direct[step] = true
			}
		}
	}
	sought := watch.New(t.soughtPatterns)
	isDirect := func(file string) bool { return direct[file] || t.Watches(file) || sought.Matches(file) }
	reached := sync.OnceValues(func() (*reach, error) {
		_, r, err := t.list()
		return r, err
	})
	return func(files []string) bool {
		if found := slices.ContainsFunc(files, isDirect); found || t.watchesAll() {
			return found
		}
		r, err := reached()
		// Listing the inputs will report the error.
		return err != nil || slices.ContainsFunc(files, func(file string) bool { return t.reaches(r, file) })
	}
}

// logs gives each capture log, and whether it would be an input if it were not one.
func (t *Tree) logs() map[string]bool {
	capture := t.Suite.Capture
	if capture == nil {
		return nil
	}
	plain, bare := *t, *t.Suite
	plain.Suite, bare.Capture = &bare, nil
	logs := map[string]bool{}
	for _, log := range []string{capture.Log, capture.Flags} {
		if log == "" {
			continue
		}
		names := func(program *check.Program) bool { return slices.Contains(bare.NamedBy(program), log) }
		logs[log] = (plain.Watches(log) || slices.ContainsFunc(t.programs(), names)) && gitSees(t.Files, log)
	}
	return logs
}
