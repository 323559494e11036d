package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/plumbing/words"
)

func decisionsCommand() *cli.Command {
	return &cli.Command{
		Name: "decisions", Category: knowledgeCategory,
		Usage: "find, lint and review the decision records that govern a change",
		Subcommands: []*cli.Command{{
			Name: "check", ArgsUsage: "[FILE...]",
			Usage:  "list the decisions that govern a change, and why (default: uncommitted work)",
			Flags:  changeFlags(),
			Action: inLog(checkDecisions),
		}, {
			Name:   "lint",
			Usage:  "report what is wrong with the records",
			Flags:  logFlags(),
			Action: inLog(lintDecisions),
		}, {
			Name:  "queue",
			Usage: "list every proposed record, most urgent first",
			Flags: logFlags(
				&cli.StringFlag{Name: "format", Usage: "the `FORMAT`: text or json", Value: "text"},
				&cli.StringFlag{Name: "as-of", Usage: "measure deadlines on `DATE` (default: today in UTC)"}),
			Action: inLog(queueDecisions),
		}, {
			Name: "review", ArgsUsage: "[FILE...]",
			Usage:  "ask a model whether a change keeps to its decisions, in one call for each",
			Flags:  changeFlags(&cli.StringFlag{Name: "judge", Usage: "the `PROVIDER/MODEL` to ask"}),
			Action: inLog(reviewDecisions),
		}},
	}
}

func logFlags(own ...cli.Flag) []cli.Flag {
	const usage = "the `DIR` of records (default: what .adr-dir names, docs/adr, doc/adr or docs/decisions)"
	return append(own, jsonFlag(), &cli.StringFlag{Name: "dir", Usage: usage})
}

func changeFlags(own ...cli.Flag) []cli.Flag {
	return logFlags(append(own,
		&cli.StringFlag{Name: "base", Usage: "take the commits that HEAD has added since `REV`"},
		&cli.BoolFlag{Name: "staged", Usage: "take what is staged"})...)
}

func inLog(action func(*cli.Context, *decision.Log) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		log, err := decision.Open(".", c.String("dir"))
		if err != nil {
			return err
		}
		defer log.Close()
		return action(c, log)
	}
}

func checkChange(c *cli.Context, log *decision.Log) (*decision.Check, error) {
	scope := decision.Scope{Files: c.Args().Slice(), Base: c.String("base"), Staged: c.Bool("staged")}
	check, err := log.Check(c.Context, scope)
	if err != nil {
		return nil, err
	}
	if absent := check.MarkerScan.AbsentPaths; len(absent) > 0 && c.Args().Present() {
		say(c, "not in the working tree, so taken as deleted or planned: %s", words.Line(words.Some(absent)))
	}
	switch {
	case len(check.ChangedFiles) > 0 || c.Bool("staged"):
	case c.IsSet("base"):
		say(c, "no commit since %s changes a file; for uncommitted work, leave out --base", words.Line(scope.Base))
	default:
		say(c, "nothing is uncommitted; for a branch's commits, add --base REV")
	}
	return check, nil
}

type renderer[T any] func(report.Terminal, io.Writer, T) error

// printDecisions prints a result as JSON or as text, and ends with an exit code.
func printDecisions[T any](c *cli.Context, result T, text renderer[T], exit gate.Exit) error {
	if c.Bool("json") || c.String("format") == "json" {
		text = func(_ report.Terminal, w io.Writer, result T) error { return report.JSON(w, result) }
	}
	if err := text(terminalFor(c, c.App.Writer), c.App.Writer, result); err != nil {
		return err
	}
	return exitWith(exit)
}

func checkDecisions(c *cli.Context, log *decision.Log) error {
	check, err := checkChange(c, log)
	if err != nil {
		return err
	}
	return printDecisions(c, check, report.Terminal.DecisionCheck, report.DecisionExit(!check.OK))
}

func lintDecisions(c *cli.Context, log *decision.Log) error {
	lint, err := log.Lint(c.Context)
	if err != nil {
		return err
	}
	return printDecisions(c, lint, report.Terminal.DecisionLint, report.DecisionExit(lint.Failed()))
}

func queueDecisions(c *cli.Context, log *decision.Log) (err error) {
	if format := c.String("format"); format != "text" && format != "json" {
		return fmt.Errorf("--format is %q, not text or json", format)
	}
	asOf := time.Now()
	if c.IsSet("as-of") {
		asOf, err = decision.ParseDate(c.String("as-of"))
		if err != nil {
			return fmt.Errorf("--as-of %w", err)
		}
	}
	queue, err := log.Queue(c.Context, asOf)
	if err != nil {
		return err
	}
	return printDecisions(c, queue, report.Terminal.DecisionQueue, report.DecisionExit(queue.Failed()))
}

func reviewDecisions(c *cli.Context, log *decision.Log) error {
	if c.String("judge") == "" {
		return errors.New("name the model to ask, as in --judge openai/gpt-6-luna")
	}
	judge, err := decisionJudge(c.String("judge"))
	if err != nil {
		return err
	}
	check, err := checkChange(c, log)
	if err != nil {
		return err
	}
	if check.JudgeCalls == 0 {
		say(c, "0 judge calls: %s", check.NoCallsReason)
	} else {
		say(c, "%s to %s, one for each governing decision", words.Count(check.JudgeCalls, "judge call"), judge.Name)
	}
	review, err := check.Review(c.Context, judge)
	if err != nil {
		return err
	}
	exit := gate.Fine // no verdict fails the command
	if len(review.Unverified) > 0 {
		exit = gate.Unjudged
	}
	return printDecisions(c, review, report.Terminal.DecisionReview, exit)
}
