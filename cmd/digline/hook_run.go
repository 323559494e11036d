package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

func preCommitCommand() *cli.Command {
	return &cli.Command{
		Name:        "pre-commit",
		Usage:       "check what is staged, with the runs that are already stored",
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
	return func(p *project.Project, baseline *record.Run) (*record.Run, error) {
		options.Baseline, options.ResumeIfPossible = baseline, true
		result, err := runSuiteAs(c, p, options)
		if err != nil {
			return nil, err
		}
		return result.Run, nil
	}
}
