package check

import (
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/plumbing/form"
)

const defaultProgramTimeout = time.Minute

// ParseProgram reads command, protocol and timeout. Problems go to t, whose other keys are left to the caller.
func ParseProgram(t *form.Table) *Program {
	program := &Program{Timeout: llm.ParseTimeout(t, defaultProgramTimeout)}
	program.Workers = t.Choice("protocol", "", "jsonl") == "jsonl"
	t.Require("command")
	if _, isText := t.Values()["command"].(string); isText {
		t.Problem("command", `command runs without a shell, so it is a list of words, such as ["python3", "app.py"]`)
		return program
	}
	program.Command = t.Strings("command")
	if program.Command != nil && (len(program.Command) == 0 || program.Command[0] == "") {
		t.Problem("command", "command must begin with the program to run")
	}
	return program
}
