package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/register"
)

func registerCommand() *cli.Command {
	return &cli.Command{
		Name: "register", Category: approveCategory,
		Usage:       "record a decision: on a comparison, a retirement, a rollback or the approvers",
		Description: "It takes exactly one of --disposition, --retire, --rollback and --approvers.",
		Flags: suiteFlags(append([]cli.Flag{
			&cli.StringFlag{Name: "disposition", Usage: "record the run's comparison with the baseline as `WORD`: " +
				"accepted, rejected or unsure"},
			&cli.BoolFlag{Name: "retire", Usage: "remove the suite's baseline and approve that"},
			&cli.BoolFlag{Name: "rollback", Usage: "approve the return to an earlier baseline, as after git revert"},
			&cli.BoolFlag{Name: "approvers", Usage: "sign the change that was made to .digline/approvers"},
			runFlag(),
			&cli.StringFlag{Name: "name", Usage: "with --retire or --rollback: " +
				"the suite's `NAME`, in place of its file"},
		}, commitFlags()...)...),
		Action: recordDecision,
	}
}

func recordDecision(c *cli.Context) error {
	acts := 0
	for _, chosen := range []bool{c.IsSet("disposition"), c.Bool("retire"), c.Bool("rollback"), c.Bool("approvers")} {
		if chosen {
			acts++
		}
	}
	takesName := c.Bool("retire") || c.Bool("rollback")
	switch {
	case acts != 1:
		return errors.New("register takes exactly one of --disposition accepted|rejected|unsure, --retire, " +
			"--rollback and --approvers")
	case c.IsSet("run") && !c.IsSet("disposition"):
		return errors.New("--run goes only with --disposition")
	case c.IsSet("name") && (c.IsSet("suite") || !takesName || c.String("name") == ""):
		return errors.New("--name NAME goes only with --retire or --rollback, in place of --suite")
	case c.IsSet("name") || c.Bool("approvers") && !c.IsSet("suite"):
		return inRepository(func(c *cli.Context, r *repo.Repo) error {
			writer, err := approve.OpenWriter(r, c.String("root"), c.String("tenant"), c.String("name"))
			if err != nil {
				return err
			}
			return decide(c, writer, nil)
		})(c)
	}
	return inProject(func(c *cli.Context, p *project.Project) error {
		return decide(c, approve.Writer{Store: p.Store, Repo: p.Repo}, p)
	})(c)
}

// decide needs p only for a disposition.
func decide(c *cli.Context, writer approve.Writer, p *project.Project) (err error) {
	var decision *approve.Decision
	switch how := committing(c); {
	case c.Bool("retire"):
		decision, err = writer.Retire(c.Context, how)
	case c.Bool("rollback"):
		decision, err = writer.Rollback(c.Context, how)
	case c.Bool("approvers"):
		decision, err = writer.ChangeApprovers(c.Context, how)
	default:
		disposition := register.Disposition(c.String("disposition"))
		decision, err = approve.Review(c.Context, p, c.String("run"), disposition, how)
	}
	if err != nil {
		return err
	}
	return terminalFor(c, c.App.Writer).Decision(c.App.Writer, decision)
}
