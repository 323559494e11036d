package main

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/pullrequest"
)

func prCommand() *cli.Command {
	return &cli.Command{
		Name: "pr", Category: enforceCategory,
		Usage:       "judge what HEAD adds to a base, trusting only the base",
		Description: "It covers every suite that has a baseline, and runs one whose inputs changed unless a stored run matches. It exits 1 when something got worse, and 2 when something could not be judged or was not approved.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "base", Usage: "the revision `REV` that HEAD would be merged into", DefaultText: "CI's target branch, else the main branch"},
			&cli.BoolFlag{Name: "no-run", Usage: "call no target: exit 2 when no stored run matches"},
		}, formatFlags(), spendingFlags()),
		Action: inRepository(checkPullRequest),
	}
}

func checkPullRequest(c *cli.Context, r *repo.Repo) error {
	options, err := runOptions(c)
	if err != nil {
		return err
	}
	base := c.String("base")
	if !c.IsSet("base") {
		if base, err = pullrequest.DefaultBase(r, os.Getenv); err != nil {
			return err
		}
	}
	var run enforce.Runner
	if !c.Bool("no-run") {
		run = suiteRunner(c, options)
	}
	result, err := pullrequest.Check(c.Context, r, base, run)
	if err != nil {
		return err
	}
	// A CI log is no place for an answer either, so text has no reasons unasked.
	shown := &report.PullRequest{Result: result, Reasons: c.Bool("reasons")}
	layOut := func() []*report.Outline {
		outlines := shown.Outlines()
		report.AdviseFromTop(outlines, repo.FromHere(r.Top()))
		return outlines
	}
	if err := printFormatted(c, func(full bool) any { return shown.JSON(full) }, layOut); err != nil {
		return err
	}
	return exitWith(result.Exit())
}
