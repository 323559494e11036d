// Package repo reads a git repository and commits to it.
//
// An ordinary repository needs no git binary. An operation that meets a
// feature only git implements is handed to git, through Repo.git.
// Paths are slash-separated and relative to the top of the working tree.
// Every type is safe for concurrent use.
package repo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
)

// ErrNotRepository reports a folder that belongs to no working tree.
var ErrNotRepository = errors.New("not in a git repository")

// Repo is a repository with a working tree.
type Repo struct {
	top       string
	gitDir    string // holds this working tree's HEAD
	commonDir string // holds what linked worktrees share
	indexPath string
	location  []string // the variables that lead git to this repository

	format  format
	objects *objectStore
	configs memo[string, config]
	indexes memo[indexVersion, *index]

	mu     sync.Mutex
	nested map[string]*Repo
}

// format is what a repository's own config says about its storage.
type format struct {
	hash    hashKind
	foreign string // the extension that leaves objects and refs to git, if any
}

// Open finds the repository that holds dir. It honours the variables that git
// sets for hooks.
func Open(dir string) (*Repo, error) {
	start, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	top, gitDir, err := discover(start)
	var location []string
	if named := pathVariable("GIT_DIR"); named != "" {
		found := gitDir
		gitDir = followGitFile(named)
		if gitDir == "" {
			return nil, fmt.Errorf("%w: GIT_DIR names %s", ErrNotRepository, named)
		}
		// A hook that changed folder still means the working tree it is in.
		err = nil
		if found != gitDir {
			top, err = realPath(".")
		}
		location = []string{"GIT_DIR=" + gitDir}
	}
	if err != nil {
		return nil, err
	}
	r, err := load(top, gitDir, pathVariable)
	if err != nil {
		return nil, err
	}
	if location != nil || os.Getenv("GIT_WORK_TREE") != "" {
		location = append(location, "GIT_WORK_TREE="+r.top)
	}
	for _, name := range []string{"GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"} {
		if value := pathVariable(name); value != "" {
			location = append(location, name+"="+value)
		}
	}
	r.location = location
	if name := os.Getenv("GIT_INDEX_FILE"); name != "" {
		r.indexPath = under(r.top, name)
		if here := pathVariable("GIT_INDEX_FILE"); !exists(r.indexPath) && exists(here) {
			r.indexPath = here
		}
	}
	return r, nil
}

// openAt opens the repository whose top is exactly top, ignoring git's variables.
func openAt(top string) (*Repo, error) {
	gitDir := followGitFile(under(top, ".git"))
	if gitDir == "" {
		return nil, fmt.Errorf("%s: %w", top, ErrNotRepository)
	}
	return load(top, gitDir, func(string) string { return "" })
}

func load(top, gitDir string, variable func(name string) string) (*Repo, error) {
	r := &Repo{
		top:       top,
		gitDir:    gitDir,
		commonDir: cmp.Or(variable("GIT_COMMON_DIR"), commonDirOf(gitDir)),
		indexPath: under(gitDir, "index"),
		nested:    map[string]*Repo{},
	}
	own, err := r.ownConfig()
	if err != nil {
		return nil, err
	}
	r.format = formatOf(own)
	workTree := variable("GIT_WORK_TREE")
	if workTree == "" && r.commonDir == gitDir {
		if own.flag("core.bare", false) {
			return nil, fmt.Errorf("%w: %s has no working tree", ErrNotRepository, gitDir)
		}
		if named := own.text("core.worktree"); named != "" {
			workTree = under(gitDir, named)
		}
	}
	if workTree != "" {
		r.top, err = realPath(workTree)
		if err != nil {
			return nil, err
		}
	}
	r.objects = &objectStore{repo: r, dir: cmp.Or(variable("GIT_OBJECT_DIRECTORY"), under(r.commonDir, "objects"))}
	return r, nil
}

func formatOf(own config) format {
	f := format{hash: sha1Kind}
	for key, value := range own {
		name, ok := strings.CutPrefix(key, "extensions.")
		if !ok {
			continue
		}
		switch name {
		case "noop", "noop-v1", "preciousobjects", "partialclone", "worktreeconfig", "relativeworktrees":
		default:
			if value.text != "sha1" && value.text != "files" {
				f.foreign = key + " = " + value.text
			}
		}
	}
	if own.text("extensions.objectformat") == "sha256" {
		f.hash = sha256Kind
	}
	return f
}

// Top is the absolute path of the working tree, with symlinks resolved.
func (r *Repo) Top() string { return r.top }

// CommonDir is the git folder that all linked worktrees share.
func (r *Repo) CommonDir() string { return r.commonDir }

// HooksDir is the folder in which git looks for hooks. It may not exist.
func (r *Repo) HooksDir() (string, error) {
	if err := r.refuseUnsafe(); err != nil {
		return "", err
	}
	c, err := r.config()
	if err != nil {
		return "", err
	}
	dir, plain := plainPath(c.text("core.hookspath"))
	if !plain {
		dir, err = r.ask("a special prefix in core.hooksPath", "rev-parse", "--git-path", "hooks")
	}
	return under(r.top, cmp.Or(dir, under(r.commonDir, "hooks"))), err
}

// Close releases the pack files and ends any git process.
func (r *Repo) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.objects.close()
	for _, sub := range r.nested {
		err = errors.Join(err, sub.Close())
	}
	clear(r.nested)
	return err
}

// submodule opens the repository at path, which stays open until r is closed.
func (r *Repo) submodule(path string) (*Repo, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sub := r.nested[path]; sub != nil {
		return sub, nil
	}
	sub, err := openAt(under(r.top, path))
	if errors.Is(err, ErrNotRepository) {
		return nil, fmt.Errorf("the submodule %s is not checked out; run: git submodule update --init", path)
	}
	if err == nil {
		r.nested[path] = sub
	}
	return sub, err
}

// memo keeps one value for as long as what it was made from stays the same.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	key   *K
	value V
}

func (m *memo[K, V]) get(key K, build func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.key != nil && *m.key == key {
		return m.value, nil
	}
	value, err := build()
	if err == nil {
		m.key, m.value = &key, value
	}
	return value, err
}
