package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/measuring/project"
)

func evidenceCommand() *cli.Command {
	return &cli.Command{
		Name: "evidence", Category: knowledgeCategory,
		Usage: "keep the domain rules that judges read, as Markdown files",
		Subcommands: []*cli.Command{{
			Name: "new", ArgsUsage: "ID", Usage: "write a unit from the example, and print its file",
			Flags: archiveFlags(), Action: inArchive(newUnit),
		}, {
			Name: "consolidate", Usage: "validate the units, and make them what judges read",
			Flags: archiveFlags(jsonFlag(), allFlag()), Action: inArchive(consolidateEvidence),
		}, {
			Name: "status", Usage: "show what is active, what is not consolidated, and conflicts",
			Flags: archiveFlags(jsonFlag(), allFlag()), Action: inArchive(evidenceStatus),
		}, {
			Name: "list", Usage: "list the consolidated units",
			Flags: unitFilterFlags(), Action: inCorpus(listUnits),
		}, {
			Name: "show", ArgsUsage: "ID", Usage: "print a unit as it was consolidated",
			Flags: archiveFlags(jsonFlag()), Action: inCorpus(showUnit),
		}, {
			Name: "search", ArgsUsage: "WORD...", Usage: "find consolidated units, the best match first",
			Flags:  unitFilterFlags(&cli.IntFlag{Name: "top", Usage: "give at most `N` units", Value: 10}),
			Action: inCorpus(searchUnits),
		}, {
			Name: "import", ArgsUsage: "PATH...",
			Usage: "make a unit of each Markdown draft in files, folders or local repositories",
			Flags: archiveFlags(jsonFlag()), Action: inArchive(importDrafts),
		}, {
			Name: "refresh", ArgsUsage: "[ID...]", Usage: "read the sources of imported units again; corrections stay",
			Flags: archiveFlags(jsonFlag()), Action: inArchive(refreshSources),
		}, {
			Name: "resolve", ArgsUsage: "ID", Usage: "settle a conflict between a correction and its source",
			Flags: archiveFlags(
				&cli.BoolFlag{Name: "keep", Usage: "keep the correction"},
				&cli.BoolFlag{Name: "take", Usage: "take the source's new statement"}),
			Action: inArchive(resolveConflict),
		}, {
			Name: "clear", Usage: "remove the snapshot and its index, which the next reader rebuilds",
			Flags: archiveFlags(), Action: inArchive(clearSnapshots),
		}},
	}
}

func archiveFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		&cli.StringFlag{Name: "suite", Usage: "take the evidence of the suite in `FILE`"},
		&cli.StringFlag{Name: "root",
			Usage: "the `DIR` that holds evidence/ (default: the nearest with .digline, else the repository's top)"})
}

func unitFilterFlags(own ...cli.Flag) []cli.Flag {
	return archiveFlags(append(own, jsonFlag(),
		&cli.StringFlag{Name: "kind", Usage: "only units of this `KIND`: " + strings.Join(evidence.Kinds(), ", ")},
		&cli.StringSliceFlag{Name: "tag", Usage: "only units with this `TAG`, or with any of several"})...)
}

func unitFilter(c *cli.Context) evidence.Filter {
	return evidence.Filter{Kind: c.String("kind"), Tags: c.StringSlice("tag")}
}

func inArchive(action func(*cli.Context, *evidence.Archive) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		usage := c.Command.ArgsUsage
		if usage == "ID" && c.NArg() > 1 || usage != "" && usage[0] != '[' && c.NArg() == 0 {
			return fmt.Errorf("type `%s %s`", c.Command.HelpName, usage)
		}
		act := func(archive *evidence.Archive) error {
			archive.Scope = projectOptions(c).Scope()
			return action(c, archive)
		}
		if c.String("suite") != "" {
			return inProject(func(_ *cli.Context, p *project.Project) error { return act(p.Evidence()) })(c)
		}
		archive, err := project.FindEvidence(c.String("root"))
		if err != nil {
			return err
		}
		defer archive.Close()
		return act(archive)
	}
}

func inCorpus(action func(*cli.Context, *evidence.Corpus) error) cli.ActionFunc {
	return inArchive(func(c *cli.Context, archive *evidence.Archive) error {
		corpus, err := archive.Corpus()
		if err != nil {
			return err
		}
		return action(c, corpus)
	})
}

func newUnit(c *cli.Context, archive *evidence.Archive) error {
	file, err := archive.New(c.Args().First())
	if err != nil {
		return err
	}
	say(c, "replace the example's title and text, then type %s", archive.Command("consolidate"))
	_, err = fmt.Fprintln(c.App.Writer, repo.FromHere(file))
	return err
}

func consolidateEvidence(c *cli.Context, archive *evidence.Archive) error {
	result, err := archive.Consolidate()
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return report.EvidenceJSON(c.App.Writer, result)
	}
	return terminalFor(c, c.App.Writer).EvidenceConsolidation(c.App.Writer, archive, result)
}

func evidenceStatus(c *cli.Context, archive *evidence.Archive) error {
	status, err := archive.Status()
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = report.EvidenceJSON(c.App.Writer, status)
	} else {
		err = terminalFor(c, c.App.Writer).EvidenceStatus(c.App.Writer, status)
	}
	if err == nil && status.Unreadable {
		return errors.New("the evidence cannot be read, so the status is incomplete: fix the problem that it names")
	}
	return err
}

func listUnits(c *cli.Context, corpus *evidence.Corpus) error {
	units, err := corpus.List(unitFilter(c))
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printUnitsJSON(c, corpus, units)
	}
	return printUnits(c, units)
}

func printUnitsJSON[T any](c *cli.Context, corpus *evidence.Corpus, units []T) error {
	return report.EvidenceJSON(c.App.Writer, report.EvidenceUnits[T]{Digest: corpus.Digest, Units: units})
}

func printUnits(c *cli.Context, units []evidence.Unit) error {
	if len(units) == 0 {
		say(c, "no consolidated unit matches")
	}
	return terminalFor(c, c.App.Writer).EvidenceList(c.App.Writer, units)
}

func showUnit(c *cli.Context, corpus *evidence.Corpus) error {
	unit, err := corpus.Unit(c.Args().First())
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printUnitsJSON(c, corpus, []evidence.Unit{unit})
	}
	return terminalFor(c, c.App.Writer).EvidenceUnit(c.App.Writer, &unit)
}

func searchUnits(c *cli.Context, corpus *evidence.Corpus) error {
	if c.Int("top") < 1 {
		return errors.New("--top must be at least 1")
	}
	hits, err := corpus.Search(strings.Join(c.Args().Slice(), " "), unitFilter(c), c.Int("top"))
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printUnitsJSON(c, corpus, hits)
	}
	units := make([]evidence.Unit, len(hits))
	for i := range hits {
		units[i] = hits[i].Unit
	}
	return printUnits(c, units)
}

func importDrafts(c *cli.Context, archive *evidence.Archive) error {
	done, err := archive.Import(c.Args().Slice())
	if err != nil {
		return err
	}
	return printAcquisitions(c, archive, done)
}

func refreshSources(c *cli.Context, archive *evidence.Archive) error {
	done, err := archive.Refresh(c.Args().Slice())
	if err != nil {
		return err
	}
	if len(done) == 0 {
		say(c, "no unit has a source: type %s", archive.Command("import", "PATH"))
	}
	return printAcquisitions(c, archive, done)
}

func printAcquisitions(c *cli.Context, archive *evidence.Archive, done []evidence.Acquisition) error {
	some := func(outcome evidence.Outcome) bool {
		return slices.ContainsFunc(done, func(one evidence.Acquisition) bool { return one.Outcome == outcome })
	}
	if some(evidence.Known) {
		say(c, "to take in changes to drafts that were imported before, type %s", archive.Command("refresh"))
	}
	if some(evidence.StaysDeleted) {
		say(c, "to bring back a deleted unit, type %s", archive.Command("new", "ID"))
	}
	if some(evidence.InConflict) {
		say(c, "corrections stay in force; to see their conflicts, type %s", archive.Command("status"))
	}
	if some(evidence.Imported) || some(evidence.Updated) {
		say(c, "review the units, then type %s", archive.Command("consolidate"))
	}
	if c.Bool("json") {
		return report.EvidenceJSON(c.App.Writer, struct {
			Sources []evidence.Acquisition `json:"sources"`
		}{done})
	}
	return terminalFor(c, c.App.Writer).EvidenceAcquisitions(c.App.Writer, done)
}

func resolveConflict(c *cli.Context, archive *evidence.Archive) error {
	if c.Bool("keep") == c.Bool("take") {
		return errors.New("choose one: --keep for the correction, or --take for the source's new statement")
	}
	if err := archive.Resolve(c.Args().First(), c.Bool("take")); err != nil {
		return err
	}
	say(c, "settled: review the unit, then type %s", archive.Command("consolidate"))
	return nil
}

func clearSnapshots(c *cli.Context, archive *evidence.Archive) error {
	err := archive.Clear()
	if err == nil {
		say(c, "removed the snapshot; the units and the manifest are as they were")
	}
	return err
}
