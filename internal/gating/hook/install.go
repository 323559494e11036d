// Package hook installs digline into the hooks of git. What they check is in package enforce.
package hook

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

const textconvKey = "diff." + gitstore.DiffDriver + ".textconv"

// Installation is how the hooks stand after Install.
type Installation struct {
	Hooks  []State
	Folder string
	// Shared is set when other repositories may use Folder.
	Shared bool
	// InTree is set when Folder is in the working tree, and so is for committing.
	InTree bool
}

// Install makes git's hooks run the digline at executable, after the hooks that
// were there. A hook that a manager owns is left alone, and its State holds a snippet.
func Install(r *repo.Repo, executable string) (Installation, error) {
	f, err := findHooksFolder(r)
	if err != nil {
		return Installation{}, err
	}
	if info, err := os.Stat(f.dir); err == nil && !info.IsDir() {
		const why = "see why with: git config --show-origin core.hooksPath"
		return Installation{}, fmt.Errorf("git looks for hooks in %s, which is not a folder; %s", f.dir, why)
	}
	var free []gitHook
	for _, h := range gitHooks {
		if f.state(h).Manager != "" {
			continue
		}
		if err := f.refuseSecondBackup(h); err != nil {
			return Installation{}, err
		}
		free = append(free, h)
	}
	if err := configure(r, filepath.ToSlash(executable)); err != nil {
		return Installation{}, err
	}
	f.enabled = true
	for _, h := range free {
		if err := f.install(h); err != nil {
			return Installation{}, err
		}
	}
	wrote := len(free) > 0
	return Installation{Hooks: f.states(), Folder: f.dir, Shared: f.shared && wrote, InTree: f.inTree && wrote}, nil
}

// refuseSecondBackup lets through a hook that its own installer has merely put back.
func (f hooksFolder) refuseSecondBackup(h gitHook) error {
	path := f.path(h)
	text := readScript(path)
	putBack := text != "" && text == readScript(path+keptSuffix)
	if !isPresent(path) || h.isScript(text) || !isPresent(path+keptSuffix) || putBack {
		return nil
	}
	return remedy.Errorf("%s would be kept as %s, which exists; "+
		"merge the two into the first, remove the second, then type %s",
		path, path+keptSuffix, remedy.Hook.With("install"))
}

func (f hooksFolder) install(h gitHook) error {
	path := f.path(h)
	text := readScript(path)
	// Whoever wrote the shared form knew of other repositories.
	script := h.script(f.shared || text == h.script(true))
	if data, _ := os.ReadFile(path); string(data) == script && isRunnable(path) {
		return nil
	}
	staged, err := disk.Stage(path, 0o777, disk.Bytes([]byte(script)))
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	if isPresent(path) && !h.isScript(text) {
		if err := disk.Rename(path, path+keptSuffix); err != nil {
			return err
		}
	}
	return disk.Rename(staged, path)
}

func configure(r *repo.Repo, executable string) error {
	if err := r.SetConfig(executableKey, executable); err != nil {
		return err
	}
	if current, _, err := r.Config(textconvKey); err != nil || current != "" && !isOurTextconv(current) {
		return err
	}
	command := "digline"
	if _, err := exec.LookPath(command); err != nil { // git diff fails if it cannot run the command
		command = words.ShellWord(executable)
	}
	return r.SetConfig(textconvKey, command+" textconv")
}

func isOurTextconv(command string) bool { return strings.HasSuffix(command, " textconv") }

// Removal is what Uninstall did.
type Removal struct {
	// Removed are our scripts; Restored are the hooks that took their place again.
	Removed, Restored []string
	// LeftShared is the shared folder whose scripts now pass this repository by.
	LeftShared string
	// Remaining are the hooks that still run digline, through a manager.
	Remaining []State
}

// Uninstall undoes Install. Other repositories may rely on the scripts in a
// shared folder, so those go only if evenShared is set.
func Uninstall(r *repo.Repo, evenShared bool) (done Removal, err error) {
	f, err := findHooksFolder(r)
	if err != nil {
		return done, err
	}
	// The usual folder holds our scripts if core.hooksPath was set after they were written.
	for _, dir := range []string{f.dir, filepath.Join(r.CommonDir(), "hooks")} {
		for _, h := range gitHooks {
			if err := done.remove(h, dir, evenShared); err != nil {
				return done, err
			}
		}
	}
	if err := unconfigure(r); err != nil {
		return done, err
	}
	states, err := Status(r)
	for _, s := range states {
		if s.Condition == ManagedWithLine {
			done.Remaining = append(done.Remaining, s)
		}
	}
	return done, err
}

func (done *Removal) remove(h gitHook, dir string, evenShared bool) error {
	hook := filepath.Join(dir, string(h))
	for _, path := range []string{hook, hook + legacySuffix, hook + oldSuffix} {
		var err error
		switch text := readScript(path); {
		case text == h.script(true) && !evenShared:
			done.LeftShared = dir
		case (h.isScript(text) || path == hook && !isPresent(hook)) && isPresent(hook+keptSuffix):
			done.Restored, err = append(done.Restored, path), disk.Rename(hook+keptSuffix, path)
		case h.isScript(text):
			done.Removed, err = append(done.Removed, path), disk.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unconfigure(r *repo.Repo) error {
	if err := r.UnsetConfig(executableKey); err != nil {
		return err
	}
	if current, _, err := r.Config(textconvKey); err != nil || !isOurTextconv(current) {
		return err
	}
	return r.UnsetConfig(textconvKey)
}
