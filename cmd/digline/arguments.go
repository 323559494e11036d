package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

// optional is the value of a flag that may stand alone or take the next word,
// as in `--json` and `--json full`.
type optional struct {
	// choices is the words that it takes; nil is any word.
	choices []string
	word    string
}

// optionalFlag makes a flag whose value may be left out. Read it with c.IsSet and c.String.
func optionalFlag(name, usage string, choices ...string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &optional{choices: choices}}
}

func (o *optional) takes(word string) bool {
	return o.choices == nil && !strings.HasPrefix(word, "-") || slices.Contains(o.choices, word)
}

func (o *optional) Set(word string) error {
	if word != "" && !o.takes(word) {
		return fmt.Errorf("it takes %s", strings.Join(o.choices, " or "))
	}
	o.word = word
	return nil
}

func (o *optional) String() string { return o.word }

// commandLine is what the user typed, sorted by role.
type commandLine struct {
	path, flags, arguments []string
	command                *cli.Command
	values                 map[string]string
}

// arranged is a command line as the library takes it.
type arranged struct {
	words []string
	scope remedy.Scope
}

// arrange puts the flags where the library expects them, between the command
// and its arguments, so that users may type them anywhere.
func arrange(app *cli.App, args []string) (arranged, error) {
	if len(args) == 1 || args[1] == "help" || args[len(args)-1] == "--generate-bash-completion" {
		return arranged{words: args}, nil
	}
	top := &cli.Command{Flags: []cli.Flag{cli.VersionFlag}, Subcommands: app.Commands}
	line := commandLine{path: []string{app.Name}, command: top, values: map[string]string{}}
	rest := line.findCommand(args[1:])
	for len(rest) > 0 {
		var err error
		switch word := rest[0]; {
		case word == "--":
			line.arguments, rest = append(line.arguments, rest[1:]...), nil
		case !isFlag(word):
			line.arguments, rest = append(line.arguments, word), rest[1:]
		case len(line.arguments) > 0 && line.command.Action == nil:
			rest = nil // the unknown command is the fault to name
		default:
			rest, err = line.takeFlag(rest)
		}
		if err != nil {
			return arranged{}, line.pointToHelp(err)
		}
	}
	if err := line.checkArguments(); err != nil {
		return arranged{}, line.pointToHelp(err)
	}
	if len(line.arguments) > 0 && !slices.Contains(line.flags, "--help") {
		line.flags = slices.Concat(line.flags, []string{"--"}, line.arguments)
	}
	scope := remedy.Scope{Suite: line.values["suite"], Root: line.values["root"]}
	return arranged{slices.Concat(line.path, line.flags), scope}, nil
}

func (l *commandLine) pointToHelp(err error) error {
	if _, explained := errors.AsType[unsupportedError](err); explained {
		return err
	}
	return fmt.Errorf("%w; type `%s --help`", err, strings.Join(l.path, " "))
}

// unknown refuses a flag or a command, with what to type instead.
func (l *commandLine) unknown(word, described string, known []string) error {
	if typed := strings.Join(l.path, " ") + " " + word; unsupported[typed] != "" {
		return unsupportedError(typed)
	}
	return fmt.Errorf("unknown %s%s", described, form.Suggest(word, known))
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// findCommand follows the words that name commands, and returns the others.
func (l *commandLine) findCommand(args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		word := args[i]
		if isFlag(word) && word != "--" {
			rest = append(rest, word)
			if i+1 < len(args) && needsValue(l.command, strings.TrimLeft(word, "-")) {
				i++
				rest = append(rest, args[i])
			}
			continue
		}
		next := l.command.Command(word)
		if next == nil {
			return append(rest, args[i:]...)
		}
		l.command, l.path = next, append(l.path, word)
	}
	return rest
}

// needsValue reports whether the flag takes the next word in the command or in one below it.
func needsValue(command *cli.Command, name string) bool {
	if flag := flagNamed(command, name); flag != nil {
		return optionalOf(flag) == nil && flag.(cli.DocGenerationFlag).TakesValue()
	}
	return slices.ContainsFunc(command.Subcommands, func(below *cli.Command) bool { return needsValue(below, name) })
}

func flagNamed(command *cli.Command, name string) cli.Flag {
	for _, flag := range append([]cli.Flag{cli.HelpFlag}, command.Flags...) {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func optionalOf(flag cli.Flag) *optional {
	generic, ok := flag.(*cli.GenericFlag)
	if !ok {
		return nil
	}
	value, _ := generic.Value.(*optional)
	return value
}

func (l *commandLine) takeFlag(words []string) (rest []string, err error) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
	flag, rest := flagNamed(l.command, name), words[1:]
	if flag == nil {
		if len(l.arguments) > 0 && strings.HasPrefix(l.command.ArgsUsage, "[-- ") {
			return nil, fmt.Errorf("unknown flag %s: if it is your program's, put -- before the program", words[0])
		}
		var known []string
		for _, flag := range l.command.VisibleFlags() {
			known = append(known, "--"+flag.Names()[0])
		}
		typed, _, _ := strings.Cut(words[0], "=")
		return nil, l.unknown(typed, "flag "+typed, known)
	}
	name = flag.Names()[0]
	switch choice := optionalOf(flag); {
	case hasValue:
	case !flag.(cli.DocGenerationFlag).TakesValue():
		l.flags = append(l.flags, "--"+name)
		return rest, nil
	case choice != nil && (len(rest) == 0 || !choice.takes(rest[0])):
	case len(rest) == 0:
		return nil, fmt.Errorf("--%s needs a value", name)
	default:
		value, rest = rest[0], rest[1:]
	}
	// A script whose `key=$(digline run)` failed must not be given an older run.
	if value == "" && slices.Contains([]string{"run", "against", "replacing", "base", "out"}, name) {
		return nil, fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
	}
	_, repeatable := flag.(*cli.StringSliceFlag)
	if earlier, seen := l.values[name]; seen && earlier != value && !repeatable {
		return nil, fmt.Errorf("--%s is given twice, as %q and as %q", name, earlier, value)
	}
	l.values[name], l.flags = value, append(l.flags, "--"+name+"="+value)
	return rest, nil
}

func (l *commandLine) checkArguments() error {
	var names []string
	for _, below := range l.command.VisibleCommands() {
		names = append(names, below.Name)
	}
	switch {
	case l.command.ArgsUsage != "":
	case len(l.arguments) > 0 && len(names) > 0:
		return l.unknown(l.arguments[0], fmt.Sprintf("command %q", l.arguments[0]), names)
	case len(l.arguments) > 0:
		return fmt.Errorf("unexpected argument %q", l.arguments[0])
	case l.command.Action == nil && len(l.flags) == 0:
		return fmt.Errorf("name one of its commands: %s", strings.Join(names, ", "))
	}
	return nil
}
