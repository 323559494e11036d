package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	locationVariables = []string{
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
		"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS",
		"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
	}
	configVariables = []string{"GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"}
)

// WithoutHookVariables returns env less the variables that tie git to one
// repository, so that a child process started from a hook finds its own.
func WithoutHookVariables(env []string) []string {
	return slices.DeleteFunc(without(without(env, locationVariables), configVariables), func(entry string) bool {
		return strings.HasPrefix(entry, mergeHeadVariable)
	})
}

func without(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// gitCall is one operation handed to the git binary.
type gitCall struct {
	because string // what the repository uses that only git implements
	args    []string
	env     []string
	stdin   string
	stderr  io.Writer // receives git's messages, besides the error
}

// gitError is a git process that ended badly.
type gitError struct {
	command string
	status  int
	message string
}

func (e *gitError) Error() string {
	return "git " + e.command + ": " + cmp.Or(strings.TrimSpace(e.message), "exit status "+strconv.Itoa(e.status))
}

func exitedWith(err error, status int) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.status == status
}

// gitCommand is the one place where a git process is made.
func (r *Repo) gitCommand(ctx context.Context, call gitCall) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "git", call.args...)
	if cmd.Err != nil {
		const advice = "install git and put it on PATH"
		return nil, fmt.Errorf("this repository uses %s, which needs git; %s", call.because, advice)
	}
	cmd.Dir = r.top
	inherited := without(os.Environ(), locationVariables)
	cmd.Env = slices.Concat(inherited, r.location, []string{"GIT_INDEX_FILE=" + r.indexPath}, call.env)
	// An interrupt lets git remove its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	return cmd, nil
}

// git runs call and returns what it printed.
func (r *Repo) git(ctx context.Context, call gitCall) (string, error) {
	cmd, err := r.gitCommand(ctx, call)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(call.stdin), &stdout, &stderr
	if call.stderr != nil {
		cmd.Stderr = io.MultiWriter(&stderr, call.stderr)
	}
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		isCommand := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }
		command := call.args[slices.IndexFunc(call.args, isCommand)]
		return "", &gitError{command, exit.ExitCode(), stderr.String()}
	}
	if errors.Is(err, exec.ErrWaitDelay) { // a hook left a process in the background
		err = nil
	}
	return stdout.String(), err
}

// ask runs a quick git command and returns its output less the final newline.
func (r *Repo) ask(because string, args ...string) (string, error) {
	out, err := r.git(context.Background(), gitCall{because: because, args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// gitProgram is the path of the installed git, or "".
func gitProgram() string {
	path, err := exec.LookPath("git")
	if err != nil {
		return ""
	}
	return path
}

// refuseUnsafe fails, in git's words, where the installed git will not work in
// the repository: it is another user's, and safe.directory does not list it.
// Git is asked because the rule depends on its version and on the platform.
func (r *Repo) refuseUnsafe() error {
	if gitProgram() == "" {
		return nil
	}
	_, err := r.ask("safe.directory", "rev-parse", "--git-dir")
	return err
}
