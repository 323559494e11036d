package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/upkeep/sharing"
	"github.com/digline/digline-go/record"
)

func preCommitCommand() *cli.Command {
	return &cli.Command{
		Name:        "pre-commit",
		Usage:       "check what is staged, with a stored run or one from recordings alone",
		Description: "Git runs it. It prints nothing when the commit changes no suite's inputs.",
		Flags:       []cli.Flag{reasonsFlag(), allFlag()},
		Action:      inRepository(preCommit),
	}
}

func prePushCommand() *cli.Command {
	return &cli.Command{
		Name: "pre-push", ArgsUsage: "[REMOTE [URL]]",
		Usage:       "check the tip of each branch that is being pushed",
		Description: "Git runs it, and lists the branches on its standard input.",
		Flags:       []cli.Flag{reasonsFlag(), allFlag()},
		Action:      inRepository(prePush),
	}
}

func preCommit(c *cli.Context, r *repo.Repo) error {
	result, err := enforce.CheckCommit(c.Context, r, suiteRunner(c, runner.Options{}))
	if err != nil {
		return err
	}
	return endHook(c, r, result.Exit(), report.HookOutlines(result, "", showsPrivate(c)))
}

func prePush(c *cli.Context, r *repo.Repo) error {
	tips, err := enforce.CheckPush(c.Context, r, c.Args().First(), os.Stdin, suiteRunner(c, runner.Options{}))
	if err != nil {
		return err
	}
	var exit gate.Exit
	var outlines []*report.Outline
	for _, tip := range tips {
		exit = exit.Or(tip.Exit())
		outlines = append(outlines, report.HookOutlines(tip.Result, tip.Branch, showsPrivate(c))...)
	}
	return endHook(c, r, exit, outlines)
}

func endHook(c *cli.Context, r *repo.Repo, exit gate.Exit, outlines []*report.Outline) error {
	if !c.Bool("all") {
		outlines = report.BriefForHook(outlines, remedy.Hook.With(c.Command.Name, "--all"))
	}
	report.AdviseFromTop(outlines, repo.FromHere(r.Top()))
	if err := terminalFor(c, c.App.Writer).Write(c.App.Writer, outlines...); err != nil {
		return err
	}
	return exitWith(exit)
}

// suiteRunner runs a suite for a command that covers them all.
func suiteRunner(c *cli.Context, options runner.Options) enforce.Runner {
	return func(p *project.Project, request enforce.RunRequest) (*record.Run, error) {
		run := runSuiteAs
		if request.ReplayOnly {
			run = runQuietly
		}
		result, err := run(c, p, request.Options(options))
		if err != nil {
			return nil, err
		}
		return result.Run, nil
	}
}

// runQuietly prints nothing, since other runs go beside it.
func runQuietly(c *cli.Context, p *project.Project, options runner.Options) (*runner.Result, error) {
	_ = sharing.PullIfFetched(c.Context, p) // what it would have brought shows up as new requests
	options.Providers = providers
	job, err := runner.Prepare(p, options)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	result, err := job.Execute(c.Context)
	if stopped, ok := errors.AsType[*runner.StopError](err); ok {
		return nil, stopped.Public()
	}
	return result, err
}
