package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/migrate"
)

func textconvCommand() *cli.Command {
	return &cli.Command{
		Name: "textconv", Hidden: true, ArgsUsage: "FILE",
		Usage:  "print a baseline as a table of scores, for git diff",
		Action: textconv,
	}
}

func textconv(c *cli.Context) error {
	data, err := os.ReadFile(c.Args().First())
	if err != nil {
		return err
	}
	upgraded, err := migrate.Upgrade(data)
	if err != nil {
		// A baseline with a line for each case is read as it is. So is a damaged one: a failure would stop git's diff.
		_, err = c.App.Writer.Write(data)
		return err
	}
	return report.Scores(c.App.Writer, upgraded.Run)
}
