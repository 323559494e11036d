package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Demo walks the real commands through approve, replay, break and catch.
type Demo struct {
	// Program is digline itself.
	Program string
	// Dir becomes the scratch repository. It must be empty or absent.
	Dir            string
	Stdout, Stderr io.Writer
}

// careless is the edit that the demo catches: one policy loses its deadline, another its last words.
var careless = strings.NewReplacer(" within 30 days of delivery", "", " on orders over 50 euros", "")

// Walk runs the demo, and fails if a command does not exit as it should.
func (d *Demo) Walk(ctx context.Context) error {
	if err := d.makeRepository(); err != nil {
		return err
	}
	for i, step := range []struct {
		story   string
		prepare func() error
		command []string
		want    gate.Exit
	}{
		{"Start from the example: a prompt, five cases and their checks.",
			nil, []string{"init", "--example"}, gate.Fine},
		{"Let the bot ask a stand-in for a model, and record its calls. Nothing is approved, so nothing is judged.",
			d.useModel, []string{"check"}, gate.Unjudged},
		{"Approve the results. The commit is the approval.",
			nil, []string{"promote", "--commit", "-m", "The first answers are right"}, gate.Fine},
		{"Run it again. The bot's code runs, and no request is new, so the model is not asked.",
			nil, []string{"check"}, gate.Fine},
		{"Shorten two policies a little too much. Only the two requests that change are asked.",
			d.breakPrompt, []string{"check", "--reasons"}, gate.Worse},
	} {
		fmt.Fprintf(d.Stdout, "%d. %s\n\n", i+1, step.story)
		if step.prepare != nil {
			if err := step.prepare(); err != nil {
				return err
			}
		}
		if err := d.run(ctx, step.command, step.want); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(d.Stdout, "Caught, also where the score still passes its threshold. "+
		"In a hook or a pull request, exit 1 blocks the change.\n"+
		"The repository is yours to play with: cd %s\n", words.ShellWord(d.Dir))
	return err
}

func (d *Demo) makeRepository() error {
	entries, err := os.ReadDir(d.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: name a new folder, or none", d.Dir)
	}
	repository, err := repo.Init(d.Dir, "main")
	if err != nil {
		return err
	}
	return repository.Close()
}

// useModel gives the example's application a model on a free port, and the suite a [replay] for it.
func (d *Demo) useModel() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	replay := fmt.Sprintf("\n[replay]\nenv = { %s = \"http://%s/v1\" }\n", modelVariableName, address)
	return errors.Join(listener.Close(), d.edit("suite.toml", strings.NewReplacer(
		"[suite]\n", "[suite]\nconcurrency = 1  # the stand-in for a model has one port\n",
		`"example-app", "prompt.txt"]`+"\n", `"example-app", "--model", "`+address+`", "prompt.txt"]`+"\n"+replay,
	)))
}

func (d *Demo) breakPrompt() error { return d.edit("prompt.txt", careless) }

func (d *Demo) edit(name string, change *strings.Replacer) error {
	file := filepath.Join(d.Dir, name)
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(change.Replace(strings.ReplaceAll(string(text), "\r\n", "\n"))), 0o666)
}

func (d *Demo) run(ctx context.Context, args []string, want gate.Exit) error {
	quoted := []string{"digline"}
	for _, arg := range args {
		quoted = append(quoted, words.ShellWord(arg))
	}
	typed := strings.Join(quoted, " ")
	fmt.Fprintln(d.Stdout, "$", typed)
	command := exec.CommandContext(ctx, d.Program, args...)
	command.Dir, command.Stdout, command.Stderr = d.Dir, d.Stdout, d.Stderr
	// The user's signing key, hooks and identity have no part in a scratch repository.
	command.Env = append(repo.WithoutHookVariables(os.Environ()),
		modelVariableName+"=", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=digline demo", "GIT_AUTHOR_EMAIL=demo@example.invalid",
		"GIT_COMMITTER_NAME=digline demo", "GIT_COMMITTER_EMAIL=demo@example.invalid")
	err := command.Run()
	if command.ProcessState == nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	if got := command.ProcessState.ExitCode(); got != int(want) {
		return fmt.Errorf("`%s` exited with %d instead of %d", typed, got, want)
	}
	_, err = fmt.Fprintf(d.Stdout, "[exit %d]\n\n", want)
	return err
}
