package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// program runs a command of the user's: a process for each call, or workers
// that are kept between calls, one for each call in flight.
type program struct {
	spec    *check.Program
	name    string
	dir     string
	secrets *secret.Set
	path    func() (string, error)
	guard   *guard

	mu   sync.Mutex
	idle []*process
}

func newProgram(spec *check.Program, g *guard, o Options) *program {
	p := &program{spec: spec, guard: g, dir: o.Dir, secrets: o.Secrets}
	p.name = "`" + words.Line(words.Clip(strings.Join(spec.Command, " "), 60)) + "`"
	p.path = sync.OnceValues(p.locate)
	return p
}

func (p *program) locate() (path string, err error) {
	switch path = p.spec.Command[0]; {
	case path == "digline":
		return os.Executable()
	case filepath.Base(path) != path && !filepath.IsAbs(path):
		if path, err = filepath.Abs(filepath.Join(p.dir, path)); err != nil {
			return "", err
		}
	}
	return exec.LookPath(path)
}

// call sends one line and returns what the program printed in reply. A worker
// whose line has none of the reply's keys is replaced: that line may be a log
// entry, and the reply that follows it would be taken for the next case's.
func (p *program) call(ctx context.Context, request []byte, replyKeys ...string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	child, err := p.take()
	if err != nil {
		return nil, err
	}
	bounded, cancel := within(ctx, p.spec.Timeout)
	defer cancel()
	spare := context.AfterFunc(bounded, child.kill)
	line := append(bytes.Clone(bytes.TrimRight(request, "\n")), '\n')
	var said []byte
	if p.spec.Workers {
		said, err = child.exchange(line)
	} else {
		said, err = child.runOnce(line)
	}
	present := func(key string) bool { return gjson.GetBytes(said, key).Type != gjson.Null }
	if alive := spare(); alive && err == nil && p.spec.Workers && slices.ContainsFunc(replyKeys, present) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, child)
		return said, nil
	}
	child.end()
	switch {
	case err == nil:
		return said, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, p.explain(bounded, child, said, err)
}

func (p *program) explain(ctx context.Context, child *process, said []byte, err error) *Fault {
	log := ending(p.secrets, child.log.String())
	switch {
	case timedOut(ctx):
		fault := raised(tooSlow(p.name, p.spec.Timeout), log)
		if fault.TimedOut = true; p.spec.Workers {
			fault.Cause += ", and see that it flushes each line"
		}
		return fault
	case errors.Is(err, errTooLarge), errors.Is(err, errReplyTooLarge):
		return misshapen(err, "")
	case errors.Is(err, errStrayLine):
		return misshapen(fmt.Errorf("%s %w", p.name, err), opening(p.secrets, said))
	case log == "":
		log = opening(p.secrets, said)
	}
	if p.spec.Workers {
		return raised(fmt.Sprintf("%s ended without a reply (%s)", p.name, child.cmd.ProcessState), log)
	}
	return raised(fmt.Sprintf("%s failed (%s)", p.name, err), log)
}

// take returns an idle worker that is still running, or else a new process.
func (p *program) take() (*process, error) {
	for child := p.pop(); child != nil; child = p.pop() {
		if child.running() {
			return child, nil
		}
		child.end()
	}
	child, err := p.start()
	if err == nil {
		return child, nil
	}
	root := err
	for errors.Unwrap(root) != nil {
		root = errors.Unwrap(root)
	}
	fault := raised(fmt.Sprintf("cannot start %s: %s", p.name, root), "")
	if len(p.spec.Command) == 1 && strings.Contains(p.spec.Command[0], " ") {
		fault.Cause += `; command runs without a shell, so give each word apart, as in ["python3", "app.py"]`
	}
	for _, lasting := range []error{exec.ErrNotFound, exec.ErrDot, fs.ErrNotExist, fs.ErrPermission, syscall.ENOEXEC, syscall.EISDIR} {
		fault.Fatal = fault.Fatal || errors.Is(err, lasting)
	}
	return nil, fault
}

func (p *program) start() (*process, error) {
	path, err := p.path()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, p.spec.Command[1:]...)
	cmd.Dir = p.dir
	cmd.Env = repo.WithoutHookVariables(cmd.Environ())
	return startProcess(cmd, p.guard)
}

func (p *program) pop() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	child := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return child
}

func (p *program) close() {
	var retiring parallel.Group
	for child := p.pop(); child != nil; child = p.pop() {
		retiring.Go(func() error {
			child.retire()
			return nil
		})
	}
	_ = retiring.Wait()
}

// runOnce gives a process its whole input and reads its whole output.
func (c *process) runOnce(line []byte) ([]byte, error) {
	c.tasks.Go(func() error {
		// A program may answer without reading its input.
		_, _ = c.stdin.Write(line)
		return c.stdin.Close()
	})
	const limit = record.MaxAnswerBytes + len("\r\n")
	said, err := io.ReadAll(io.LimitReader(c.stdout, int64(limit)+1))
	if len(said) > limit {
		return nil, errTooLarge
	}
	if err != nil {
		return said, err
	}
	<-c.exited
	return said, c.exit
}

var errStrayLine = errors.New("printed something other than one line with a JSON object: send logs to stderr")

// exchange sends a worker one line and reads one back. After any error the
// worker may be out of step, and must not be asked again.
func (c *process) exchange(line []byte) ([]byte, error) {
	c.tasks.Go(func() error {
		// A worker that has gone shows as the end of its output.
		_, _ = c.stdin.Write(line)
		return nil
	})
	said, err := c.readLine()
	if err != nil {
		if errors.Is(err, io.EOF) {
			c.await()
		}
		return said, err
	}
	more, _ := c.lines.Peek(c.lines.Buffered())
	reply := jsontext.Value(said)
	if reply.Kind() != '{' || !reply.IsValid(jsontext.AllowInvalidUTF8(true)) || len(bytes.TrimSpace(more)) > 0 {
		return append(append(said, '\n'), more...), errStrayLine
	}
	return said, nil
}
