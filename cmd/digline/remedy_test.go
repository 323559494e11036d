package main

import (
	"errors"
	"flag"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/urfave/cli/v2"
)

var (
	suggestedCommand = regexp.MustCompile("`(digline(?: [^`\n]*)?)`( is not available)?")
	shellWord        = regexp.MustCompile(`(?:'[^']*'|\\'|[^ '])+`)
	placeholder      = regexp.MustCompile(`^[A-Z][A-Z_/=.]*$`)
)

// suggestions lists the commands that an output tells its reader to type.
func suggestions(output string) (lines []string) {
	for _, match := range suggestedCommand.FindAllStringSubmatch(output, -1) {
		if match[2] == "" && !slices.Contains(lines, match[1]) {
			lines = append(lines, match[1])
		}
	}
	return lines
}

// refusal says why digline would not take a command line, before it runs anything.
func refusal(line string) error {
	args := shellWord.FindAllString(line, -1)
	for i, word := range args {
		args[i] = strings.ReplaceAll(word, "'", "")
	}
	app := &cli.App{Name: "digline", Commands: allCommands()}
	parsed, err := arrange(app, args)
	if err != nil {
		return err
	}
	command, rest := &cli.Command{Subcommands: app.Commands}, parsed.words[1:]
	for len(rest) > 0 && command.Command(rest[0]) != nil {
		command, rest = command.Command(rest[0]), rest[1:]
	}
	flags := flag.NewFlagSet(line, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, known := range command.Flags {
		if err := known.Apply(flags); err != nil {
			return err
		}
	}
	rest = slices.DeleteFunc(rest, func(word string) bool {
		_, value, _ := strings.Cut(word, "=")
		return word == "--help" || word == "--version" || placeholder.MatchString(value)
	})
	return flags.Parse(rest)
}

func TestABadSuggestionIsNoticed(t *testing.T) {
	for line, valid := range map[string]bool{
		"digline check --suite 'a b/suite.toml'": true,
		"digline run --concurrency N":            true,
		"digline check --help":                   true,
		"digline pr --suite a.toml":              false,
		"digline run --concurrency many":         false,
		"digline evidence mend":                  false,
	} {
		if err := refusal(line); (err == nil) != valid {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

// follow [CODE…] types into a shell each command that the last program
// suggested, and requires that none is refused, or else exactly these exit codes.
func followSuggestions(ts *testscript.TestScript, _ bool, codes []string) {
	lines := suggestions(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if len(lines) == 0 || len(codes) > 0 && len(codes) != len(lines) {
		ts.Fatalf("the suggestions are %q", lines)
	}
	for i, line := range lines {
		ts.Logf("$ %s", line)
		if len(codes) > 0 {
			exits(ts, false, []string{codes[i], "sh", "-c", line})
			continue
		}
		err := ts.Exec("sh", "-c", line)
		if failed, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || failed.ExitCode() > 2) {
			ts.Fatalf("%s: %v", line, err)
		}
	}
}

// checkingT fails a script in whose log any program suggested a command line that digline would not take.
type checkingT struct{ *testing.T }

func (t checkingT) Verbose() bool { return true } // else the log leaves out what passed

func (t checkingT) Run(name string, script func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { script(checkingT{t}) })
}

func (t checkingT) Log(args ...any) {
	t.Helper()
	log, _ := args[0].(string)
	for line := range strings.Lines(log) {
		if strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "# ") { // the script's own lines
			continue
		}
		for _, suggested := range suggestions(line) {
			if err := refusal(suggested); err != nil {
				t.Errorf("the suggestion `%s` would be refused: %v", suggested, err)
			}
		}
	}
	// Of a failed script, the last part is the one that failed.
	if failed := strings.LastIndex(log, "\nFAIL: "); failed >= 0 && !testing.Verbose() {
		t.T.Log(log[max(0, strings.LastIndex(log[:failed], "\n# ")):])
	} else if testing.Verbose() {
		t.T.Log(args...)
	}
}
