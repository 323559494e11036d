package main

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Category: startCategory, ArgsUsage: "bash|zsh|fish",
		Usage: "print a shell's completion script",
		Description: "Put `source <(digline completion bash)` in ~/.bashrc, the same with zsh in ~/.zshrc, " +
			"or `digline completion fish | source` in config.fish.",
		Action: completion,
	}
}

// Only the names of commands are passed on, so that completing can never run one.
const bashCompletion = `_digline() {
  local current=${COMP_WORDS[COMP_CWORD]} word asked=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == -* ]] && break
    asked+=("$word")
  done
  [[ $current == -* ]] && asked+=(-)
  COMPREPLY=($(compgen -W "$(SHELL=bash digline "${asked[@]}" --generate-bash-completion 2>/dev/null)" -- "$current"))
}
complete -o default -F _digline digline
`

func completion(c *cli.Context) (err error) {
	script := bashCompletion
	switch c.Args().First() {
	case "bash":
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + script
	case "fish":
		script, err = c.App.ToFishCompletion()
	default:
		err = errors.New("name the shell: `digline completion bash`, zsh or fish")
	}
	if err == nil {
		_, err = io.WriteString(c.App.Writer, script)
	}
	return err
}
