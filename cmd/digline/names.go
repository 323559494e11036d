package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/owner/exchange"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

func namesCommand() *cli.Command {
	return &cli.Command{
		Name: "names", Category: ownerCategory,
		Usage: "say what a token stands for, or erase that",
		Description: "It works only at the data owner's side, which has the name table. " +
			"With no token it lists every row.",
		ArgsUsage: "[TOKEN...]",
		Flags: suiteFlags(
			&cli.BoolFlag{Name: "erase", Usage: "show the token's row, then erase it for good"},
			jsonFlag(),
		),
		Action: inProject(resolveNames),
	}
}

func resolveNames(c *cli.Context, p *project.Project) error {
	show := func(found []exchange.Name) error {
		if c.Bool("json") {
			return report.JSON(c.App.Writer, report.NamesJSON(found))
		}
		return report.Names(c.App.Writer, found)
	}
	if !c.Bool("erase") {
		found, err := exchange.Resolve(p, c.Args().Slice()...)
		if err != nil {
			return err
		} else if len(found) == 0 {
			say(c, "the name table is empty: an election at the review page, or an export, fills it")
		}
		return show(found)
	}
	if c.NArg() != 1 {
		return remedy.Errorf("rows are erased one by one: type %s", remedy.Names.With("--erase", "TOKEN"))
	}
	if err := exchange.Erase(p, c.Args().First(), show); err != nil {
		return err
	}
	say(c, "erased: the token now stands for nothing\nonly the row is gone: "+
		"where a case, baseline or run still holds the text, the next export of that gives it a new token")
	return nil
}
