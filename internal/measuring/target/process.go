package target

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// grace is how long a process gets to finish what it has in hand.
const grace = time.Second

// process is a child and all that it starts.
type process struct {
	cmd                   *exec.Cmd
	stdin, stdout, stderr *os.File
	reply                 envelope
	lines                 *bufio.Reader
	log                   tail
	tasks                 parallel.Group
	// killFamily may be called more than once.
	killFamily func()
	// exit is set before exited is closed.
	exit            error
	exited, drained chan struct{}
	ended           chan struct{}
}

func startProcess(cmd *exec.Cmd, g *guard) (_ *process, err error) {
	var ours, theirs [3]*os.File
	defer func() {
		closeAll(theirs[:]...)
		if err != nil {
			closeAll(ours[:]...)
		}
	}()
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	killFamily, err := g.start(cmd)
	if err != nil {
		return nil, err
	}
	c := &process{
		cmd: cmd, stdin: ours[0], stdout: ours[1], stderr: ours[2],
		killFamily: sync.OnceFunc(killFamily),
		exited:     make(chan struct{}), drained: make(chan struct{}), ended: make(chan struct{}),
	}
	c.lines = bufio.NewReader(&c.reply)
	c.tasks.Go(func() error {
		defer close(c.drained)
		_, err := io.Copy(&c.log, c.stderr)
		return err
	})
	c.tasks.Go(func() error {
		c.exit = cmd.Wait()
		close(c.exited)
		// What it left behind may still be writing the answer, or just holding the pipe open.
		waitBriefly(c.ended)
		c.killFamily()
		return nil
	})
	return c, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func waitBriefly(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(grace):
	}
}

func (c *process) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

// await lets a process that is on its way out reach its own exit status.
func (c *process) await() { waitBriefly(c.exited) }

// kill interrupts a call. Closing the pipes frees it even from a descendant
// that has left the family.
func (c *process) kill() {
	c.killFamily()
	closeAll(c.stdin, c.stdout)
}

// end kills the process and releases all that it held.
func (c *process) end() {
	c.kill()
	close(c.ended)
	waitBriefly(c.drained)
	closeAll(c.stderr)
	// The tasks fail only on the pipes that were just closed.
	_ = c.tasks.Wait()
}

// retire tells a worker that no more is coming, so that it can tidy up.
func (c *process) retire() {
	closeAll(c.stdin)
	c.await()
	c.end()
}

// readLine returns the next line that is not blank.
func (c *process) readLine() ([]byte, error) {
	c.reply = envelope{ReadCloser: c.stdout}
	for {
		line, err := c.lines.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 || err != nil {
			return line, err
		}
	}
}

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if extra := len(t.kept) - excerptSource; extra > 0 {
		t.kept = t.kept[:copy(t.kept, t.kept[extra:])]
	}
	return len(data), nil
}

func (t *tail) String() string { return string(t.kept) }
