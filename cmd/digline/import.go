package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/owner/exchange"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Category: ownerCategory,
		Usage: "record a data owner's export in this repository",
		Description: "It needs no suite file, adds only what is new, and refuses a file that holds text. " +
			"It records the owner's approval and gives none.",
		ArgsUsage: "FILE",
		Flags:     append([]cli.Flag{rootFlag(), allFlag()}, commitFlags()...),
		Action:    inRepository(importBundle),
	}
}

func importBundle(c *cli.Context, r *repo.Repo) error {
	if c.NArg() != 1 {
		return remedy.Errorf("name the one file that the data owner exported: type %s", remedy.Import.With("FILE"))
	}
	bundle, err := exchange.Read(c.Args().First())
	if err != nil {
		return err
	}
	receipt, err := exchange.Import(c.Context, r, c.String("root"), bundle, committing(c))
	if err != nil {
		return err
	}
	if receipt.Differs {
		say(c, "the export has run %s with other content than it has here, as after an erasure, "+
			"and the one here stays\n"+
			"if later runs then lack a case or a check, ask the data owner to run, promote and export again",
			bundle.Projection.Key())
	}
	if receipt.Unsigned {
		say(c, "no approver signed for this baseline, and importing it again signs nothing\n"+
			"if %s refuses it, an approver imports the file on a new branch from the base: "+
			"then merge that branch into this one", remedy.PR)
	}
	return terminalFor(c, c.App.Writer).Import(c.App.Writer, receipt, scopeOf(c))
}
