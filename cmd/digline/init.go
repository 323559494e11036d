package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/internal/upkeep/starter"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Category: startCategory, ArgsUsage: "[-- COMMAND…]",
		Usage: "write a starter suite in this folder",
		Description: "COMMAND is your application: it reads one case as JSON on standard input and prints its answer. " +
			"No file is overwritten.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "example", Usage: "write a complete example that runs with no key and no network"},
			&cli.StringFlag{Name: "name", Usage: "the suite's `NAME` (default: this folder's)"},
			&cli.StringFlag{Name: "url", Usage: "reach the application by a POST to `URL` instead of a command"},
		},
		Action: initSuite,
	}
}

func initSuite(c *cli.Context) error {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	}
	var files []starter.File
	var unwatched []string
	next := "edit [target] in suite.toml and the cases in cases.jsonl, then type `digline check`"
	switch {
	case c.Bool("example") && (c.NArg() > 0 || c.IsSet("url") || c.IsSet("name")):
		return errors.New("--example brings its own name and application, so it takes nothing else")
	case c.Bool("example"):
		files, err = starter.Example()
		next = "type `digline check`"
	default:
		wishes := starter.Wishes{Name: c.String("name"), URL: c.String("url"), Command: c.Args().Slice()}
		files, unwatched, err = starter.Draft(dir, wishes)
		if c.NArg() > 0 {
			next = "put your own cases in cases.jsonl, then type `digline check`"
		}
	}
	if err != nil {
		return err
	}
	if err := starter.Create(dir, files); err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(c.App.Writer, "wrote", file.Name)
	}
	if len(unwatched) > 0 {
		say(c, "not watched: %s; if your application reads any of that, take it out of watch in suite.toml",
			words.Line(strings.Join(unwatched, ", ")))
	}
	say(c, "%s", next)
	return nil
}
