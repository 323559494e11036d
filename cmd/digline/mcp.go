package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/mcp"
)

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name: "mcp", Category: readCategory,
		Usage: "serve results to a coding agent over the Model Context Protocol",
		Description: "It speaks on stdin and stdout, and serves the suites under --root or the working directory. " +
			"Replies carry no inputs, answers or reasons, and no tool approves anything.",
		// Configurations for the Python digline pass --names.
		Flags: suiteFlags(&cli.StringFlag{Name: "names", Hidden: true, Action: requireClearNames}),
		Action: func(c *cli.Context) error {
			return mcp.Serve(c.Context, projectOptions(c), providers, c.App.ErrWriter)
		},
	}
}

func requireClearNames(_ *cli.Context, names string) error {
	if names != "clear" {
		return fmt.Errorf("--names %s is not available: replies name cases by their ids, "+
			"so serve a store that holds only tokens", names)
	}
	return nil
}
