package main

import (
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/approving/audit"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
)

func auditCommand() *cli.Command {
	return &cli.Command{
		Name: "audit", Category: enforceCategory,
		Usage: "list every baseline that was ever in force, and who approved it",
		Description: "It reads git history alone, for every suite unless --suite or --root names one. " +
			"It exits 1 on a rewritten register or ledger, an unapproved baseline change, " +
			"or an approval by someone who was not an approver.",
		Flags: suiteFlags(jsonFlag(), allFlag(),
			&cli.StringFlag{Name: "since", Usage: "list, but do not fail on, the faults in the history of `REV`"}),
		Action: auditHistory,
	}
}

func auditHistory(c *cli.Context) error {
	var only gitstore.Layout
	if c.IsSet("suite") || c.IsSet("tenant") || c.IsSet("env") {
		return inProject(func(c *cli.Context, p *project.Project) error {
			if p.Repo == nil {
				return repo.ErrNotRepository
			}
			return printAudit(c, p.Repo, p.Store.Layout)
		})(c)
	}
	return inRepository(func(c *cli.Context, r *repo.Repo) (err error) {
		if c.IsSet("root") {
			only.Root, err = approve.StoreRoot(r, c.String("root"))
			if err != nil {
				return err
			}
		}
		return printAudit(c, r, only)
	})(c)
}

func printAudit(c *cli.Context, r *repo.Repo, only gitstore.Layout) error {
	result, err := audit.Read(c.Context, r, audit.Request{Only: only, Since: c.String("since")})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = report.JSON(c.App.Writer, report.NewAuditJSON(result))
	} else {
		err = terminalFor(c, c.App.Writer).Audit(c.App.Writer, result)
	}
	if err != nil {
		return err
	}
	return exitWith(result.Exit())
}
