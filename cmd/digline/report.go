package main

import (
	"cmp"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/frontend/web"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/disk"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Category: readCategory,
		Usage: "write one printable HTML file for a reader who reads no code",
		Description: "It says what was tested, when, under which commit, who approved the baseline and what changed. " +
			"It exits as compare does, except that it needs no baseline.",
		Flags: suiteFlags(runFlag(),
			&cli.StringFlag{Name: "out", Usage: "write to `FILE` (default: stdout)"},
			&cli.BoolFlag{
				Name:  "redacted",
				Usage: "keep the verdicts, and leave out inputs, answers, reasons, prompts and settings",
			},
			&cli.BoolFlag{
				Name:  "json",
				Usage: "print the verdicts, the approver and the tables as JSON; HTML then goes only to --out",
			}),
		Action: inProject(writeReport),
	}
}

func writeReport(c *cli.Context, p *project.Project) error {
	approval := web.ReadApproval(c.Context, p)
	result, err := p.Compare(c.String("run"), "")
	if isNoRun(err) && c.Bool("json") {
		return cmp.Or(printNoRun(c, p, err), err)
	}
	if err != nil {
		return err
	}
	if c.IsSet("out") {
		if err := p.CheckOutput(c.String("out")); err != nil {
			return err
		}
	}
	made, err := web.NewReport(p, result, approval, c.Bool("redacted"))
	if err != nil {
		return err
	}
	if c.IsSet("out") {
		err = saveReport(c, p, made.HTML())
	} else if !c.Bool("json") {
		_, err = c.App.Writer.Write(made.HTML())
	}
	if err == nil && c.Bool("json") {
		err = report.JSON(c.App.Writer, made.JSON())
	}
	if err == nil {
		say(c, "reported: %s", made.Sentence)
	}
	return errors.Join(err, exitWith(made.Exit))
}

func saveReport(c *cli.Context, p *project.Project, html []byte) error {
	file := c.String("out")
	if err := p.WriteOutput(file, disk.Bytes(html)); err != nil {
		return err
	}
	if p.Watches(file) {
		say(c, "%s is now among the suite's inputs, so no run matches the working tree: "+
			"move it out of the repository, or have git ignore it", file)
	}
	return nil
}
