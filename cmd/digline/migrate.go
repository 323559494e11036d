package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

func migrateCommand() *cli.Command {
	return &cli.Command{
		Name: "migrate", Category: keepCategory,
		Usage: "rewrite the suite's runs and baseline in the current schema",
		Description: "Every command reads older schemas as they are, so this is optional.\n" +
			"A copy of each original is kept until --prune.",
		Flags: suiteFlags(
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would change, and write nothing"},
			&cli.BoolFlag{Name: "prune", Usage: "instead, remove the originals that earlier migrations kept"},
		),
		Action: inProject(migrateFiles),
	}
}

func migrateFiles(c *cli.Context, p *project.Project) error {
	if c.Bool("prune") {
		return pruneOriginals(c, p)
	}
	dryRun := c.Bool("dry-run")
	tally, err := p.Store.Migrate(dryRun, func(migration gitstore.Migration) error {
		if migration.Refusal == nil {
			return terminalFor(c, c.App.Writer).Migration(c.App.Writer, migration, dryRun)
		}
		say(c, "refused: %v", migration.Refusal)
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(c.App.Writer, report.MigrationTally(tally))
	if dryRun {
		say(c, "a dry run: nothing was written")
	} else if tally.Migrated > 0 {
		say(c, "the originals are in %s until you type %s", p.Store.Originals(), remedy.Migrate.With("--prune"))
	}
	if tally.Refused > 0 {
		return fmt.Errorf("%s refused and left unchanged", words.Count(tally.Refused, "file"))
	}
	return nil
}

func pruneOriginals(c *cli.Context, p *project.Project) error {
	files, err := p.Store.PruneOriginals(c.Bool("dry-run"))
	if err != nil {
		return err
	}
	verb := "removed"
	if c.Bool("dry-run") {
		verb = "would remove"
	}
	_, err = fmt.Fprintln(c.App.Writer, verb, words.Count(len(files), "original"))
	return err
}
