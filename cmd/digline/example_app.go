package main

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/upkeep/starter"
)

func exampleAppCommand() *cli.Command {
	return &cli.Command{
		Name: "example-app", Hidden: true, ArgsUsage: "PROMPT_FILE",
		Usage:  "answer the case on standard input as the example's application",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "model", Usage: "serve the demo's model on `ADDRESS`, and ask it"}},
		Action: exampleApp,
	}
}

func exampleApp(c *cli.Context) error {
	prompt, err := os.ReadFile(c.Args().First())
	if err != nil {
		return err
	}
	var request struct {
		Vars struct {
			Question string `json:"question"`
		} `json:"vars"`
	}
	if err := json.UnmarshalRead(c.App.Reader, &request); err != nil {
		return err
	}
	answer := starter.Answer(string(prompt), request.Vars.Question)
	if c.IsSet("model") {
		answer, err = starter.AskModel(c.Context, c.String("model"), string(prompt), request.Vars.Question)
		if err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(c.App.Writer, answer)
	return err
}
