package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/frontend/report"
)

var formats = []string{"text", "json", "markdown", "junit", "github"}

// formatFlags are the flags of a command that prints the gate's answer.
func formatFlags() []cli.Flag {
	return []cli.Flag{
		optionalFlag("json", "print JSON: the headline figures, or with `full` every row too", "headline", "full"),
		&cli.StringFlag{
			Name:  "format",
			Usage: "the `FORMAT`: " + strings.Join(formats, ", "), Value: "text", Action: checkFormat,
		},
		reasonsFlag(),
		allFlag(),
	}
}

func checkFormat(c *cli.Context, format string) error {
	switch {
	case !slices.Contains(formats, format):
		return fmt.Errorf("--format is %q, not one of %s", format, strings.Join(formats, ", "))
	case c.IsSet("json") && format != "json":
		return fmt.Errorf("--json and --format %s exclude each other", format)
	}
	return nil
}

func formatOf(c *cli.Context) string {
	if c.IsSet("json") {
		return "json"
	}
	return c.String("format")
}

// printFormatted writes the outlines, or for JSON the document, in the format
// that formatFlags chose. It builds only the one that it writes.
func printFormatted(c *cli.Context, document func(full bool) any, layOut func() []*report.Outline) error {
	out := outputOf(c)
	if formatOf(c) == "json" {
		return report.JSON(out, document(c.String("json") == "full"))
	}
	outlines := layOut()
	switch formatOf(c) {
	case "markdown":
		return report.Markdown(out, outlines...)
	case "junit":
		return report.JUnit(out, outlines...)
	case "github":
		err := errors.Join(terminalFor(c, out).Write(out, outlines...), report.Annotations(out, outlines...))
		out.failure = errors.Join(out.failure, appendStepSummary(outlines))
		return err
	}
	return terminalFor(c, out).Write(out, outlines...)
}

func appendStepSummary(outlines []*report.Outline) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(report.Markdown(file, outlines...), file.Close())
}
