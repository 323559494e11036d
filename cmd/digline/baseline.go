package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

func baselineCommand() *cli.Command {
	return &cli.Command{
		Name: "baseline", Category: readCategory,
		Usage:       "print the baseline as one JSON document, in the form of a run",
		Description: "The form is the same however the baseline is stored, so scripts can rely on it.",
		Flags: suiteFlags(
			&cli.StringFlag{Name: "at", Usage: "print the baseline that the git revision `REV` holds"}),
		Action: inProject(printBaseline),
	}
}

func printBaseline(c *cli.Context, p *project.Project) error {
	baseline, err := p.BaselineAt(c.String("at"))
	switch {
	case err != nil:
		return err
	case baseline == nil && c.IsSet("at"):
		return remedy.Errorf("suite %s has no baseline at %s: type %s to see its history",
			p.Store.Suite, c.String("at"), remedy.Audit)
	case baseline == nil:
		return remedy.Errorf("suite %s has no baseline yet: type %s, then %s",
			p.Store.Suite, remedy.Check, remedy.Promote)
	}
	return record.Encode(c.App.Writer, baseline)
}
