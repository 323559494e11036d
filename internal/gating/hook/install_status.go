package hook

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
)

// Condition says whether a git hook runs digline, and through what.
type Condition string

// The conditions of a hook.
const (
	Installed          Condition = "installed"
	Missing            Condition = "missing"
	ManagedWithLine    Condition = "managed"
	ManagedWithoutLine Condition = "managed-without-digline"
)

// State is how one git hook stands.
type State struct {
	Name      string
	Condition Condition
	// Path is the hook or, under a manager, the file that says what it runs.
	Path string
	// Kept is the earlier hook that our script runs first, if there is one.
	Kept string
	// Manager is "husky", "lefthook", "pre-commit", "your own script" or empty.
	Manager string
	// Snippet is what to add to Path, in the condition ManagedWithoutLine.
	Snippet string
}

// Status reports on pre-commit, pre-merge-commit and pre-push, in that order.
func Status(r *repo.Repo) ([]State, error) {
	f, err := findHooksFolder(r)
	if err != nil {
		return nil, err
	}
	return f.states(), nil
}

// hooksFolder is where git looks for a repository's hooks.
type hooksFolder struct {
	dir, top string
	shared   bool // other repositories may use it
	inTree   bool
	enabled  bool // executableKey is set
}

func findHooksFolder(r *repo.Repo) (f hooksFolder, err error) {
	f.dir, err = r.HooksDir()
	if err != nil {
		return f, err
	}
	setting, _, err := r.Config("core.hooksPath")
	if err != nil {
		return f, err
	}
	executable, _, err := r.Config(executableKey)
	f.top, f.enabled = r.Top(), executable != ""
	if target := resolved(f.dir); !isBelow(target, resolved(r.CommonDir())) {
		f.inTree = isBelow(target, f.top)
		f.shared = !f.inTree || filepath.IsAbs(setting) || strings.HasPrefix(setting, "~")
	}
	return f, err
}

// resolved follows the symlinks in as much of path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

func isBelow(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func (f hooksFolder) path(h gitHook) string { return filepath.Join(f.dir, string(h)) }

func (f hooksFolder) states() (states []State) {
	for _, h := range gitHooks {
		states = append(states, f.state(h))
	}
	return states
}

func (f hooksFolder) state(h gitHook) State {
	s := State{Name: string(h), Condition: Missing, Path: f.path(h)}
	if script := readScript(s.Path); !h.isScript(script) {
		if m := f.managerOf(h, script); m != nil {
			s.Manager, s.Path, s.Condition = m.name, m.config, ManagedWithLine
			if !m.calls || !isRunnable(f.path(h)) {
				s.Condition, s.Snippet = ManagedWithoutLine, m.snippet
			}
		}
	} else if f.runsScript(h, s.Path) {
		s.Condition = Installed
		if isRunnable(s.Path + keptSuffix) {
			s.Kept = s.Path + keptSuffix
		}
	}
	return s
}

// runsScript reports whether path is our script, in force for this repository.
func (f hooksFolder) runsScript(h gitHook, path string) bool {
	text := readScript(path)
	return isRunnable(path) && (text == h.script(false) || text == h.script(true) && f.enabled)
}

// readScript is empty for a file that cannot be read, which then runs nothing of ours.
func readScript(path string) string {
	data, _ := os.ReadFile(path)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func isPresent(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRunnable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}
