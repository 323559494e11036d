package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/upkeep/history"
)

func logCommand() *cli.Command {
	return &cli.Command{
		Name: "log", Category: readCategory,
		Usage: "show model version changes in the stored runs",
		Flags: suiteFlags(
			&cli.StringFlag{Name: "since", Usage: "leave out runs before `DATE`, " +
				"a day or a time (UTC unless it has a zone)"},
			&cli.StringFlag{Name: "until", Usage: "leave out runs after `DATE`"},
			jsonFlag(), allFlag()),
		Action: inProject(logModels),
	}
}

func logModels(c *cli.Context, p *project.Project) error {
	window, err := history.ParseWindow(c.String("since"), c.String("until"))
	if err != nil {
		return err
	}
	log, err := history.ReadLog(p.Store, window)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return report.JSON(c.App.Writer, report.NewLogJSON(log))
	}
	for _, stray := range log.LeftOut {
		say(c, "left out: %s", stray.Message)
	}
	return terminalFor(c, c.App.Writer).Log(c.App.Writer, log, p.Scope())
}
