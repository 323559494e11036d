package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/upkeep/history"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Category: readCategory, ArgsUsage: "LEFT RIGHT",
		Usage:       "set two runs side by side, with neither as the baseline",
		Description: "Each is a key, `latest` or `baseline`. It does not gate: it exits 0 however they differ.",
		Flags: suiteFlags(
			optionalFlag("json", "print JSON: the counts, or with `full` every check too", "counts", "full"),
			allFlag(),
		),
		Action: inProject(diffRuns),
	}
}

func diffRuns(c *cli.Context, p *project.Project) error {
	if c.NArg() > 2 {
		return remedy.Errorf("diff takes two runs; type %s", remedy.Diff.With("--help").Anywhere())
	}
	diff, err := history.DiffNamed(p, c.Args().Get(0), c.Args().Get(1))
	switch out := c.App.Writer; {
	case err != nil:
		return err
	case c.String("json") == "full":
		return report.JSON(out, report.NewFullDiffJSON(diff))
	case c.IsSet("json"):
		return report.JSON(out, report.NewDiffJSON(diff))
	default:
		return terminalFor(c, out).Diff(out, diff)
	}
}
