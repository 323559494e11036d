package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/upkeep/starter"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Category: startCategory, ArgsUsage: "[DIR]",
		Usage: "approve a baseline, replay it, break a prompt and catch it, in a scratch repository",
		Description: "It needs no key, network or git identity. " +
			"DIR must be new or empty; the default is a temporary folder.",
		Action: demo,
	}
}

func demo(c *cli.Context) error {
	if c.NArg() > 1 {
		return errors.New("demo takes one folder")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	dir := c.Args().First()
	if dir == "" {
		if dir, err = os.MkdirTemp("", "digline-demo-"); err != nil {
			return err
		}
	}
	return (&starter.Demo{Program: program, Dir: dir, Stdout: c.App.Writer, Stderr: c.App.ErrWriter}).Walk(c.Context)
}
