package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
)

func mergeCommand() *cli.Command {
	return &cli.Command{
		Name: "merge", Category: measureCategory, ArgsUsage: "FILE...",
		Usage: "store the shards of a run as one whole run",
		Description: "Each FILE comes from `digline run --shard I/N --out FILE`. " +
			"It refuses a missing, repeated or mismatched shard, and calls nothing.",
		Flags:  suiteFlags(jsonFlag()),
		Action: inProject(mergeShards),
	}
}

func mergeShards(c *cli.Context, p *project.Project) error {
	result, err := runner.Merge(p, c.Args().Slice())
	if err != nil {
		return err
	}
	say(c, "%s", report.RunNotes(result))
	return printStored(c, result)
}
