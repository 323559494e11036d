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

	"github.com/go-git/go-git/v5/plumbing"
)

// catFile is a long-lived git process that reads objects.
type catFile struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	stderr   bytes.Buffer
}

func (r *Repo) startCatFile(because string) (*catFile, error) {
	call := gitCall{because: because, args: []string{"--no-replace-objects", "cat-file", "--batch"}}
	cmd, err := r.gitCommand(context.Background(), call)
	if err != nil {
		return nil, err
	}
	requests, errRequests := cmd.StdinPipe()
	replies, errReplies := cmd.StdoutPipe()
	c := &catFile{cmd: cmd, requests: requests, replies: bufio.NewReader(replies)}
	cmd.Stderr = &c.stderr
	if err := cmp.Or(errRequests, errReplies, cmd.Start()); err != nil {
		return nil, err
	}
	return c, nil
}

func (s *objectStore) fromGit(id ID, because string) (_ plumbing.EncodedObject, err error) {
	if s.git == nil {
		s.git, err = s.repo.startCatFile(because)
		if err != nil {
			return nil, err
		}
	}
	git := s.git
	found, err := git.read(id)
	if err != nil && !errors.Is(err, errNoObject) {
		s.stopGit()
		err = fmt.Errorf("git cat-file: %s", cmp.Or(strings.TrimSpace(git.stderr.String()), err.Error()))
	}
	return found, err
}

func (c *catFile) read(id ID) (*plumbing.MemoryObject, error) {
	_, errRequest := fmt.Fprintln(c.requests, id)
	line, errReply := c.replies.ReadString('\n')
	if err := cmp.Or(errRequest, errReply); err != nil {
		return nil, err
	}
	var kindName string
	var size int64
	if _, err := fmt.Sscan(line, new(string), &kindName, &size); err != nil {
		return nil, errNoObject
	}
	found := &plumbing.MemoryObject{}
	kind, errKind := plumbing.ParseObjectType(kindName)
	found.SetType(kind)
	_, errContent := io.CopyN(found, c.replies, size)
	_, errNewline := c.replies.Discard(1)
	return found, cmp.Or(errKind, errContent, errNewline)
}

func (s *objectStore) stopGit() {
	if s.git != nil {
		s.git.requests.Close()
		_, _ = io.Copy(io.Discard, s.git.replies)
		_ = s.git.cmd.Wait() // fromGit has already reported any failure
		s.git = nil
	}
}
