package main

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/enforce"
)

func prCommand() *cli.Command {
	return &cli.Command{
		Name: "pr", Category: enforceCategory,
		Usage: "check what HEAD adds to a base, trusting only the base",
		Description: "It covers every suite that has a baseline, and runs one whose inputs or baseline changed " +
			"unless a stored run matches. It exits 1 when something got worse, and 2 when something could not be " +
			"judged, was not approved, or improved and was not promoted.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{
				Name: "base", Usage: "the revision `REV` that HEAD would be merged into",
				DefaultText: "CI's target branch, else the main branch",
			},
			&cli.BoolFlag{Name: "no-run", Usage: "call no target: exit 2 when no stored run matches"},
			&cli.BoolFlag{Name: "trust-promotion", Usage: "take the branch's promotion without running the suite"},
		}, formatFlags(), spendingFlags()),
		Action: inRepository(checkPullRequest),
	}
}

func checkPullRequest(c *cli.Context, r *repo.Repo) error {
	options, err := runOptions(c)
	if err != nil {
		return err
	}
	request := enforce.PullRequest{Base: c.String("base"), TrustPromotion: c.Bool("trust-promotion")}
	if !c.IsSet("base") {
		request.Base, err = enforce.DefaultBase(r, os.Getenv)
		if err != nil {
			return err
		}
	}
	if !c.Bool("no-run") {
		request.Run = suiteRunner(c, options)
	}
	result, err := enforce.CheckPullRequest(c.Context, r, request)
	if err != nil {
		return err
	}
	shown := &report.PullRequest{PullRequestResult: result, Reasons: showsPrivate(c)}
	layOut := func() []*report.Outline {
		outlines := shown.Outlines()
		if formatOf(c) == "text" && !c.Bool("all") {
			for i := range outlines {
				outlines[i] = outlines[i].WithoutRoutine()
			}
		}
		report.AdviseFromTop(outlines, repo.FromHere(r.Top()))
		return outlines
	}
	if err := printFormatted(c, func(full bool) any { return shown.JSON(full) }, layOut); err != nil {
		return err
	}
	return exitWith(result.Exit())
}
