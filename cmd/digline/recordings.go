package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/recording"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/deletion"
	"github.com/digline/digline-go/internal/upkeep/sharing"
)

const megabyte = 1 << 20

func recordingsCommand() *cli.Command {
	remote := func() cli.Flag {
		return &cli.StringFlag{Name: "remote", Usage: "the git remote's `NAME`", Value: "origin"}
	}
	return &cli.Command{
		Name: "recordings", Category: keepCategory,
		Usage:       "share, renew and prune the recorded calls to models",
		Description: "Without --suite, each command covers every suite of the repository that has [replay].",
		Subcommands: []*cli.Command{{
			Name: "push", Usage: "send the baseline's recordings to a ref of a git remote",
			Flags: suiteFlags(remote(),
				&cli.BoolFlag{
					Name:  sharing.AllowFlag,
					Usage: "declare, once in a clone, that whoever can read the remote may read requests and replies",
				},
				baseRecordingsFlag("also send those in `DIR`, which digline recordings renew wrote"),
			),
			Action: withRecordings(pushRecordings),
		}, {
			Name: "pull", Usage: "fetch the recordings that others pushed",
			Description: "From then on, a run pulls by itself once git has fetched new commits.",
			Flags:       suiteFlags(remote()),
			Action:      withRecordings(pullRecordings),
		}, {
			Name: "renew", Usage: "on the base branch, run the suites and keep their recordings for pull requests",
			Description: "It asks what is new or about to expire, and exits as digline check would.",
			Flags:       suiteFlags(spendingFlags()...),
			Action:      withRecordings(renewRecordings),
		}, {
			Name: "prune", Usage: "remove old recordings, except those of the baseline and the newest run",
			Description: "A run does this by itself once a day, with the defaults.",
			Flags: suiteFlags(
				&cli.StringFlag{
					Name: "older-than", Usage: "remove those stored more than `AGE` ago, such as 7d",
					DefaultText: "the suite's max_age",
				},
				&cli.Uint64Flag{
					Name: "max-size", Usage: "remove the oldest until a suite's fit in `MIB` mebibytes",
					Value: recording.DefaultMaxBytes / megabyte,
				},
				&cli.BoolFlag{Name: "dry-run", Usage: "count what would be removed, and remove nothing"},
			),
			Action: withRecordings(pruneRecordings),
		}},
	}
}

func baseRecordingsFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "base-recordings", Usage: usage}
}

// withRecordings calls action with the suite that the flags name or else with all, if any has [replay].
func withRecordings(action func(*cli.Context, []sharing.Suite) error) cli.ActionFunc {
	act := func(c *cli.Context, suites []sharing.Suite, err error) error {
		if err != nil {
			return err
		}
		if len(suites) == 0 {
			say(c, "no suite has [replay], so there are no recordings")
			return nil
		}
		return action(c, suites)
	}
	one := inProject(func(c *cli.Context, p *project.Project) error {
		suites, err := sharing.Replaying(p)
		return act(c, suites, err)
	})
	return func(c *cli.Context) error {
		if projectOptions(c) != (project.Options{}) {
			return one(c)
		}
		r, err := repo.Open(".")
		if errors.Is(err, repo.ErrNotRepository) {
			return one(c)
		}
		if err != nil {
			return err
		}
		defer r.Close()
		suites, skipped, err := sharing.Find(r)
		for _, why := range skipped {
			say(c, "passed over: %v", why)
		}
		return act(c, suites, err)
	}
}

var errNoRemote = fmt.Errorf("%w, so there is no remote", repo.ErrNotRepository)

func pushRecordings(c *cli.Context, suites []sharing.Suite) error {
	if suites[0].Repo == nil {
		return errNoRemote
	}
	remote, err := sharing.ForPushing(suites[0].Repo, c.String("remote"), c.Bool(sharing.AllowFlag))
	if err != nil {
		return err
	}
	for _, s := range suites {
		pushed, err := remote.Push(c.Context, s, c.String("base-recordings"))
		if err != nil {
			return err
		}
		text := "nothing new to push"
		if pushed.Changed {
			text = "pushed"
		}
		text += fmt.Sprintf("; %s holds %s of its baseline", c.String("remote"), words.Count(pushed.Held, "file"))
		if pushed.Missing > 0 {
			text += "; some are not in this clone, so push from the one that promoted"
		}
		fmt.Fprintf(c.App.Writer, "%s: %s\n", s.Store.Suite, text)
	}
	return nil
}

func pullRecordings(c *cli.Context, suites []sharing.Suite) error {
	if suites[0].Repo == nil {
		return errNoRemote
	}
	remote, err := sharing.ForPulling(suites[0].Repo, c.String("remote"))
	if err != nil {
		return err
	}
	for _, s := range suites {
		pulled, err := remote.Pull(c.Context, s.Store)
		if err != nil {
			return err
		}
		text := "pulled " + words.Count(pulled.New, "new file")
		if pulled.Damaged > 0 {
			text += ", and left out " + words.Count(pulled.Damaged, "damaged file")
		}
		fmt.Fprintf(c.App.Writer, "%s: %s\n", s.Store.Suite, text)
	}
	return nil
}

// renewRecordings goes on past a suite that cannot be run, since the others' recordings are still needed.
func renewRecordings(c *cli.Context, suites []sharing.Suite) error {
	options, err := runOptions(c)
	if err != nil {
		return err
	}
	folder := options.Replay.BaseFolder
	if folder == "" {
		return errors.New("name the folder that keeps the recordings between jobs, with --base-recordings DIR")
	}
	if err := recording.RefuseInTree(folder, suites[0].Top); err != nil {
		return err
	}
	run := func(p *project.Project, o runner.Options) (*runner.Result, error) { return runSuite(c, p, o) }
	var exit gate.Exit
	for _, s := range suites {
		result, err := sharing.Renew(s, folder, options, run)
		switch {
		case c.Err() != nil:
			return cmp.Or(err, c.Err())
		case err != nil:
			say(c, "%s: %s", s.Store.Suite, s.Scope().Explain(err))
			exit = exit.Or(gate.Unjudged)
		case result != nil:
			shown := report.Findings(result)
			shown.Scope = s.Scope()
			if err := terminalFor(c, c.App.Writer).Write(c.App.Writer, shown.Outline().Brief()); err != nil {
				return err
			}
			exit = exit.Or(result.Exit())
		}
	}
	return exitWith(exit)
}

func pruneRecordings(c *cli.Context, suites []sharing.Suite) (err error) {
	const mostMebibytes = 1 << 40
	bounds := recording.Bounds{MaxBytes: int64(min(c.Uint64("max-size"), mostMebibytes)) * megabyte}
	bounds.DryRun = c.Bool("dry-run")
	verb := "removed"
	if bounds.DryRun {
		verb = "would remove"
	}
	for _, s := range suites {
		bounds.MaxAge = s.MaxAge
		if c.IsSet("older-than") {
			bounds.MaxAge, err = deletion.ParseAge(c.String("older-than"))
			if err != nil {
				return err
			}
		}
		pruned, err := recording.Prune(s.Store, bounds)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Store.Suite, err)
		}
		removed, kept := sizeText(pruned.Removed), sizeText(pruned.Kept)
		fmt.Fprintf(c.App.Writer, "%s: %s %s; left: %s\n", s.Store.Suite, verb, removed, kept)
	}
	return nil
}

func sizeText(size recording.Size) string {
	return fmt.Sprintf("%s (%.1f MiB)", words.Count(size.Files, "file"), float64(size.Bytes)/megabyte)
}
