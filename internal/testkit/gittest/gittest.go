// Package gittest makes scratch repositories with the real git, for tests.
package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The identity of every commit, unless a test sets another.
const (
	Name  = "maintainer"
	Email = "maintainer@example.com"
)

// Repo is a scratch repository. Its methods fail the test on any error.
type Repo struct {
	// Dir is the top of the working tree, with symlinks resolved.
	Dir string
	t   testing.TB
}

// Isolate hides the machine's git config and variables from the test and its
// child processes, and gives them a home whose .gitconfig holds a fixed
// identity. It sets the environment, so the test cannot be parallel.
// A second call in the same test or a subtest changes nothing.
func Isolate(t testing.TB) {
	t.Helper()
	if home := os.Getenv(marker); home != "" && home == os.Getenv("HOME") {
		return
	}
	home := At(t, t.TempDir())
	home.must(isolate(home.Dir, t.Setenv))
}

// Main is for TestMain. It isolates all of a package's tests at once, so that they can be parallel.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "gittest-home-")
	if err == nil {
		defer os.RemoveAll(home)
		err = isolate(home, func(name, value string) { os.Setenv(name, value) })
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

const marker = "GITTEST_HOME"

func isolate(home string, setenv func(name, value string)) error {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" || name == "XDG_CONFIG_HOME" {
			setenv(name, "") // a test restores it afterwards
			os.Unsetenv(name)
		}
	}
	setenv("HOME", home)
	setenv(marker, home)
	setenv("GIT_CONFIG_NOSYSTEM", "1")
	setenv("GIT_ATTR_NOSYSTEM", "1")
	setenv("GIT_CEILING_DIRECTORIES", os.TempDir())
	setenv("GIT_ALLOW_PROTOCOL", "file")
	config := "[user]\n\tname = " + Name + "\n\temail = " + Email + "\n[init]\n\tdefaultBranch = main\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o666)
}

// New isolates the test and makes an empty repository on the branch main.
// The options go to `git init`.
func New(t testing.TB, options ...string) *Repo {
	t.Helper()
	Isolate(t)
	r := At(t, t.TempDir())
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, options...)...)
	return r
}

// At works in a folder that exists already, such as a linked worktree.
func At(t testing.TB, dir string) *Repo {
	t.Helper()
	r := &Repo{t: t}
	var err error
	r.Dir, err = filepath.EvalSymlinks(dir)
	r.must(err)
	return r
}

// Clone clones the repository as if from a server. The options go to `git clone`.
func (r *Repo) Clone(options ...string) *Repo {
	r.t.Helper()
	clone := At(r.t, r.t.TempDir())
	r.Git(append(append([]string{"clone", "--quiet", "--template="}, options...), "file://"+filepath.ToSlash(r.Dir), clone.Dir)...)
	return clone
}

// Path is the absolute form of a slash-separated path in the working tree.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Git runs git and returns its standard output, less the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is Git with standard input.
func (r *Repo) Pipe(stdin string, args ...string) string {
	r.t.Helper()
	out, err := r.run(stdin, args)
	r.must(err)
	return out
}

// Try is Git for a command that may fail. The error holds its standard error.
func (r *Repo) Try(args ...string) (string, error) { return r.run("", args) }

func (r *Repo) run(stdin string, args []string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.Dir, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Write writes a file, making its folders.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o777))
	r.must(os.WriteFile(r.Path(name), []byte(content), 0o666))
}

// Read returns the content of a file.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.must(err)
	return string(data)
}

// Remove removes a file or a whole folder.
func (r *Repo) Remove(name string) {
	r.t.Helper()
	r.must(os.RemoveAll(r.Path(name)))
}

// Symlink makes name a symlink to target.
func (r *Repo) Symlink(target, name string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o777))
	r.must(os.Symlink(target, r.Path(name)))
}

// Hook installs a shell script as a hook.
func (r *Repo) Hook(name, script string) {
	r.t.Helper()
	r.Write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
	r.must(os.Chmod(r.Path(".git/hooks/"+name), 0o755))
}

// Commit stages everything, commits, and returns the commit's id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
