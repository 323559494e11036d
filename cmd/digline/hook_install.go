package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/hook"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name: "hook", Category: enforceCategory,
		Usage: "make git enforce the gate",
		Subcommands: []*cli.Command{{
			Name:   "install",
			Usage:  "check every commit, merge and push in this repository, keeping the hooks it has",
			Action: inRepository(installHooks),
		}, {
			Name:  "uninstall",
			Usage: "remove digline's hooks and put back the earlier ones",
			Flags: []cli.Flag{&cli.BoolFlag{
				Name: "shared", Usage: "remove them even from a hooks folder that other repositories use",
			}},
			Action: inRepository(uninstallHooks),
		}, preCommitCommand(), prePushCommand()},
	}
}

// inRepository makes the action of a command that works on the repository around the current folder.
func inRepository(action func(*cli.Context, *repo.Repo) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		r, err := repo.Open(".")
		if errors.Is(err, repo.ErrNotRepository) {
			return fmt.Errorf("%w; go to one, or type `git init`", err)
		}
		if err != nil {
			return err
		}
		defer r.Close()
		return action(c, r)
	}
}

func installHooks(c *cli.Context, r *repo.Repo) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	done, err := hook.Install(r, executable)
	if err != nil {
		return err
	}
	var last hook.State
	for _, s := range done.Hooks {
		path := fromTop(r, s.Path)
		switch {
		case s.Condition == hook.ManagedWithoutLine:
			if s.Path == last.Path && s.Snippet == last.Snippet {
				say(c, "%s does not run digline yet: the same lines serve it", s.Name)
				continue
			}
			say(c, "%s does not run digline yet: it belongs to %s, so add this to %s", s.Name, s.Manager, path)
			fmt.Fprint(c.App.Writer, s.Snippet)
			last = s
		case s.Condition == hook.ManagedWithLine:
			say(c, "%s runs digline through %s (%s)", s.Name, s.Manager, path)
		case s.Kept != "":
			say(c, "installed %s; it first runs the earlier hook, now %s", path, fromTop(r, s.Kept))
		default:
			say(c, "installed %s", path)
		}
	}
	folder := fromTop(r, done.Folder)
	if done.Shared {
		say(c, "other repositories may use %s; the hooks call digline only in those where it was installed", folder)
	} else if done.InTree {
		say(c, "%s is in the working tree: commit it to share the hooks", folder)
	}
	return nil
}

func uninstallHooks(c *cli.Context, r *repo.Repo) error {
	done, err := hook.Uninstall(r, c.Bool("shared"))
	for _, path := range done.Removed {
		say(c, "removed %s", fromTop(r, path))
	}
	for _, path := range done.Restored {
		say(c, "put back the earlier %s", fromTop(r, path))
	}
	for _, s := range done.Remaining {
		say(c, "%s still runs digline through %s: remove it from %s", s.Name, s.Manager, fromTop(r, s.Path))
	}
	switch {
	case err != nil:
	case done.LeftShared != "":
		say(c, "the hooks in %s are off for this repository; to remove them for all, type %s",
			fromTop(r, done.LeftShared), remedy.Hook.With("uninstall", "--shared"))
	case len(done.Removed)+len(done.Restored)+len(done.Remaining) == 0:
		say(c, "no hook was installed")
	}
	return err
}

// fromTop shortens a path that is inside the working tree.
func fromTop(r *repo.Repo, path string) string {
	if relative, err := filepath.Rel(r.Top(), path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return words.Line(filepath.ToSlash(path))
}
