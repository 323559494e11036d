package main

import (
	"cmp"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/comparison"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name: "compare", Category: measureCategory,
		Usage: "say which cases got worse than the baseline, and by how much",
		Description: "It reads a stored run and calls nothing. " +
			"It exits 1 when something got worse, and 2 when the run cannot be judged.",
		Flags: suiteFlags(append([]cli.Flag{
			runFlag(),
			&cli.StringFlag{Name: "against", Usage: "use the baseline that the git revision `REV` holds"},
		}, formatFlags()...)...),
		Action: inProject(compare),
	}
}

func compare(c *cli.Context, p *project.Project) error {
	result, err := p.Compare(c.String("run"), c.String("against"))
	if isNoRun(err) {
		return cmp.Or(printNoRun(c, p, err), err)
	}
	if err != nil {
		return err
	}
	return printComparison(c, p, result)
}

func isNoRun(err error) bool {
	_, none := errors.AsType[*project.NoRunError](err)
	return none
}

// printNoRun gives a script or a CI system its document when there is nothing to compare.
func printNoRun(c *cli.Context, p *project.Project, cause error) error {
	if formatOf(c) == "text" {
		return nil
	}
	outline, document := report.NoRun(p.Store.Suite, scopeOf(c).Wrap(cause))
	layOut := func() []*report.Outline { return []*report.Outline{outline} }
	return printFormatted(c, func(bool) any { return document }, layOut)
}

// newComparison adds to the gate's result what the repository and the command line know.
func newComparison(c *cli.Context, p *project.Project, result *gate.Result) (*report.Comparison, error) {
	compared, err := comparison.New(p, result, scopeOf(c))
	return &report.Comparison{Comparison: compared, Reasons: c.Bool("reasons"), Answers: c.Bool("reasons")}, err
}

// printComparison ends a command that has formatFlags with the gate's answer.
func printComparison(c *cli.Context, p *project.Project, result *gate.Result) error {
	shown, err := newComparison(c, p, result)
	if err != nil {
		return err
	}
	shown.Reasons, shown.Answers = showsPrivate(c), showsPrivate(c)
	shown.Faults = formatOf(c) == "text"
	shown.Against = c.String("against")
	if formatOf(c) == "github" {
		shown.Place = p.Places()
	}
	layOut := func() []*report.Outline {
		outline := shown.Outline()
		if formatOf(c) == "text" && !c.Bool("all") {
			outline = outline.Brief()
		}
		return []*report.Outline{outline}
	}
	if err := printFormatted(c, func(full bool) any { return shown.JSON(full) }, layOut); err != nil {
		return err
	}
	return exitWith(result.Exit())
}
