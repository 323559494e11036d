package project

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/check"
)

// reach is all that makes a file an input, other than that the suite is loaded from it.
type reach struct {
	patterns []string
	index    patternIndex
	// paths holds what commands name, and the links and submodules on the way to any input.
	paths map[string]bool
}

// list gives the files that Watch reaches or a command names, less those that
// the suite was loaded from. An application reads through a symlink, so what
// lies behind one is watched as if it lay in its place.
func (t *Tree) list() (files []repo.File, r reach, err error) {
	r.paths = map[string]bool{}
	for _, name := range t.named {
		r.paths[name] = true
		if end := t.pass(t.Files.Route(name), r); end != "" && end != "." && !t.Suite.IsLog(end) {
			r.paths[end] = true
		}
	}
	for more := t.Watch; ; {
		for len(more) > 0 {
			r.patterns = slices.Concat(r.patterns, more)
			var beyond []string
			for _, pattern := range more {
				base, rest := splitPattern(pattern)
				beyond = append(beyond, t.beyondLinks(base, rest, r)...)
			}
			more = gate.Uncovered(beyond, r.patterns)
		}
		r.index = indexOf(r.patterns)
		if files, err = t.Files.Files(t.selection(r)); err != nil || slices.Contains(r.patterns, "**") {
			return files, r, err
		}
		var links []string
		for _, file := range files {
			if file.Mode.IsLink() {
				links, r.paths[file.Path] = append(links, file.Path), true
			}
		}
		known := len(r.paths)
		for _, link := range links {
			for _, rest := range t.below(link, r) {
				more = append(more, t.beyondLinks(link, rest, r)...)
			}
		}
		slices.Sort(more)
		if more = gate.Uncovered(slices.Compact(more), r.patterns); len(more) == 0 && len(r.paths) == known {
			return files, r, nil
		}
	}
}

func (t *Tree) selection(r reach) repo.Selection {
	roots := slices.Collect(maps.Keys(r.paths))
	for _, pattern := range r.patterns {
		base, _ := splitPattern(pattern)
		roots = append(roots, base)
	}
	isLoaded := func(file string) bool { _, found := t.loaded[file]; return found }
	return repo.Selection{
		Roots:    roots,
		Keep:     func(file string) bool { return !isLoaded(file) && (r.paths[file] || t.matches(r.index, file)) },
		KeepLink: func(file string) bool { return !isLoaded(file) && len(t.below(file, r)) > 0 },
	}
}

// below gives what the patterns would match inside a link or a submodule.
func (t *Tree) below(link string, r reach) (rests []string) {
	if !t.canWatch(link) {
		return nil
	}
	if r.index.matches(link) {
		return []string{"**"}
	}
	for _, pattern := range r.patterns {
		for _, plain := range withoutBraces(pattern) {
			rests = append(rests, remainders(strings.Split(plain, "/"), strings.Split(link, "/"))...)
		}
	}
	return rests
}

// beyondLinks spells a pattern as git sees it, when its base lies behind a symlink or in a submodule.
func (t *Tree) beyondLinks(base, rest string, r reach) []string {
	route := t.Files.Route(base)
	switch end := t.pass(route, r); {
	case end == "":
	case route.Submodule:
		r.paths[end] = true
	case len(route.Links) > 0:
		return []string{path.Join(Literal(end), rest)}
	}
	return nil
}

// pass makes inputs of a route's links, and gives its end as seenOf does.
func (t *Tree) pass(route repo.Route, r reach) string {
	links, end := t.seenOf(route)
	for _, link := range links {
		r.paths[link] = true
	}
	return end
}

// seenOf cuts a route short at a link that git ignores: that is in no commit, which must give the same inputs.
func (t *Tree) seenOf(route repo.Route) (links []string, end string) {
	if i := slices.IndexFunc(route.Links, func(link string) bool { return !t.gitSees(link) }); i >= 0 {
		return route.Links[:i], ""
	}
	return route.Links, route.End
}

// touched builds the test behind Touches. The files that Watch reaches are
// listed only when no plainer reason is found, since that can take a while.
func (t *Tree) touched() func(files []string) bool {
	direct := map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Concat(t.Suite.CaseFiles, t.named), maps.Keys(t.loaded)) {
		route := t.Files.Route(name)
		for _, step := range append(route.Links, name, route.End) {
			// A folder is among the changed files when it is, or was, a link or a submodule.
			for ; step != "." && !direct[step]; step = path.Dir(step) {
				direct[step] = true
			}
		}
	}
	reached := sync.OnceValues(func() (reach, error) {
		if slices.Contains(t.Watch, "**") {
			return reach{}, nil
		}
		_, r, err := t.list()
		return r, err
	})
	return func(files []string) bool {
		if slices.ContainsFunc(files, func(file string) bool { return direct[file] || t.Watches(file) }) {
			return true
		}
		r, err := reached()
		// Listing the inputs will report the error.
		return err != nil || slices.ContainsFunc(files, func(file string) bool { return r.paths[file] || t.matches(r.index, file) })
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
		logs[log] = (plain.Watches(log) || slices.ContainsFunc(t.programs(), names)) && t.gitSees(log)
	}
	return logs
}

// gitSees reports whether a file is there and not ignored. It hashes nothing.
func (t *Tree) gitSees(file string) (seen bool) {
	_, err := t.Files.Files(repo.Selection{Roots: []string{file}, Keep: func(string) bool { seen = true; return false }})
	return seen || err != nil
}
