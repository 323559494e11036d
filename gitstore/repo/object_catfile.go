package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// catFile reads objects through one long-lived git process.
type catFile struct {
	repo *Repo
	mode string // --batch, or --batch-check for sizes alone

	mu       sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	stderr   bytes.Buffer
}

func (c *catFile) start(because string) error {
	call := gitCall{because: because, args: []string{"--no-replace-objects", "cat-file", c.mode}}
	cmd, err := c.repo.gitCommand(context.Background(), call)
	if err != nil {
		return err
	}
	c.stderr.Reset()
	cmd.Stderr = &c.stderr
	c.requests, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.replies = cmd, bufio.NewReader(replies)
	return nil
}

func (c *catFile) read(id oid, because string) (found rawObject, size int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cmd == nil {
		if err := c.start(because); err != nil {
			return found, 0, err
		}
	}
	found, size, err = c.exchange(id)
	if err != nil && !errors.Is(err, errNoObject) {
		c.stop()
		err = fmt.Errorf("git cat-file: %s", cmp.Or(strings.TrimSpace(c.stderr.String()), err.Error()))
	}
	return found, size, err
}

func (c *catFile) exchange(id oid) (found rawObject, size int64, err error) {
	_, errRequest := fmt.Fprintln(c.requests, id.hex())
	line, errReply := c.replies.ReadString('\n')
	if err := cmp.Or(errRequest, errReply); err != nil {
		return found, 0, err
	}
	var kind string
	if _, err := fmt.Sscan(line, new(string), &kind, &size); err != nil {
		return found, 0, errNoObject
	}
	found.kind, err = plumbing.ParseObjectType(kind)
	if err != nil || c.mode != "--batch" {
		return found, size, err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(c.replies, data)
	return rawObject{found.kind, data[:size]}, size, err
}

func (c *catFile) stop() {
	if c.cmd != nil {
		c.requests.Close()
		_, _ = io.Copy(io.Discard, c.replies)
		_ = c.cmd.Wait() // read has already reported any failure
		c.cmd = nil
	}
}

func (c *catFile) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stop()
}
