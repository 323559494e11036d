package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/owner/exchange"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Category: ownerCategory,
		Usage:       "write what may leave the data owner: elections and scores, with tokens for names",
		Description: "The file holds no text and no hash of any. The maintainers record it with `digline import`.",
		Flags: suiteFlags(
			&cli.StringFlag{Name: "out", Usage: "the `FILE` to write"},
			&cli.StringFlag{Name: "run", Usage: "project the run `KEY`, or latest (default: the baseline)"}),
		Action: inProject(export),
	}
}

func export(c *cli.Context, p *project.Project) error {
	if c.String("out") == "" {
		return errors.New("say where to write the export: add --out FILE")
	}
	bundle, err := exchange.Export(p, c.String("run"), c.String("out"))
	if err != nil {
		return err
	}
	return terminalFor(c, c.App.Writer).Export(c.App.Writer, bundle, c.String("out"))
}
