package project

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/watch"
	"github.com/digline/digline-go/record"
)

// Local digests what decides the suite's answers and is in no commit: the ignored
// files that it names, the ignored .env files, and the variables of watch_env.
// top is the folder of the working tree.
func (t *Tree) Local(top string, worktree repo.Snapshot) (record.Local, error) {
	local := record.Local{}
	for _, name := range t.Suite.WatchEnv {
		if value, isSet := os.LookupEnv(name); isSet {
			local["$"+name] = digestOf(value)
		}
	}

	names := slices.Concat(t.loadedFiles(), t.named, t.envFiles(top))
	names = slices.AppendSeq(names, maps.Keys(t.sought)) // a grader may create one, as its log
	seen, err := visible(worktree, names, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, isSeen := slices.BinarySearch(seen, name); isSeen && len(worktree.Route(name).Links) == 0 {
			continue
		}
		// A word of a command need not be a file, and a link may lead to one that git sees or ignores.
		if file, err := worktree.Lookup(name); err == nil && !gitSees(worktree, file.Path) {
			local[name] = digestOf(string(versionOf(file)))
		}
	}

	unseen, err := t.unseenPatterns(worktree)
	for _, pattern := range unseen {
		if versions := t.ignoredMatches(top, worktree, pattern); len(versions) > 0 {
			local[patternName(pattern)] = digestOf(strings.Join(versions, "\x00"))
		}
	}
	return local, err
}

// Local is the working tree's local inputs as they are now.
func (p *Project) Local() (record.Local, error) {
	tree, err := p.TreeWithoutCases()
	if err != nil {
		return nil, err
	}
	return tree.Local(p.Top, p.Files)
}

// unseenPatterns lists the inclusions of watch that match no file that git sees.
func (t *Tree) unseenPatterns(worktree repo.Snapshot) ([]string, error) {
	patterns := slices.DeleteFunc(watch.Inclusions(t.Watch), func(p string) bool { return p == watch.Everything })
	return unmatchedIn(worktree, patterns)
}

func unmatchedIn(files repo.Snapshot, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	names, err := visible(files, basesOf(patterns), func(string) bool { return true })
	return watch.New(patterns).Unmatched(names), err
}

// ignoredMatches gives the version and name of each file on disk that a pattern names.
func (t *Tree) ignoredMatches(top string, worktree repo.Snapshot, pattern string) (versions []string) {
	for _, name := range t.matchesOnDisk(top, pattern) {
		if file, err := worktree.Lookup(name); err == nil {
			versions = append(versions, string(versionOf(file))+" "+name)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// matchesOnDisk lists the watched paths that a pattern names, whether or not git ignores them.
func (t *Tree) matchesOnDisk(top, pattern string) []string {
	// From the top, any depth would reach into every installed package.
	if strings.HasPrefix(pattern, "**/") {
		return nil
	}
	names, _ := doublestar.Glob(os.DirFS(top), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return slices.DeleteFunc(append(names, patternName(pattern)), func(name string) bool { return !t.Watches(name) })
}

// patternName is a pattern as users write it: a plain name stands for a file or a folder.
func patternName(pattern string) string { return strings.TrimSuffix(pattern, "/**") }

// Unmatched lists the suite's own patterns that match no file of the working tree, ignored or not.
func (t *Tree) Unmatched(local record.Local) ([]string, error) {
	patterns := slices.DeleteFunc(slices.Clone(t.Watch), func(p string) bool { return p == watch.Everything })
	unmatched, err := unmatchedIn(t.Files, patterns)
	return slices.DeleteFunc(unmatched, func(pattern string) bool { return local[patternName(pattern)] != "" }), err
}

// visible lists, sorted, the wanted files below roots that git does not ignore. It hashes nothing.
func visible(files repo.Snapshot, roots []string, wanted func(file string) bool) (names []string, err error) {
	_, err = files.Files(repo.Selection{Roots: roots, Keep: func(file string) bool {
		if wanted(file) {
			names = append(names, file)
		}
		return false
	}})
	slices.Sort(names)
	return names, err
}

// gitSees reports whether a file is there and not ignored.
func gitSees(files repo.Snapshot, file string) bool {
	names, err := visible(files, []string{file}, func(string) bool { return true })
	return len(names) > 0 || err != nil
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
