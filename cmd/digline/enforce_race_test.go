//go:build unix

package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func TestCommitsThatRaceLoseNothing(t *testing.T) {
	const each, suites = 50, 5
	for _, hooked := range []bool{true, false} {
		t.Run(fmt.Sprint("hooks ", hooked), func(t *testing.T) {
			r := gittest.New(t)
			t.Setenv("CALLS", r.Path(".git/calls"))
			digline := func(args ...string) error {
				command := exec.Command("digline", args...)
				command.Dir = r.Dir
				if out, err := command.CombinedOutput(); err != nil {
					return fmt.Errorf("digline %s: %w\n%s", args, err, out)
				}
				return nil
			}
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			suite := func(i int) string { return fmt.Sprint("s", i%suites) }
			for i := range suites {
				for name, content := range gatedApp {
					r.Write(suite(i)+"/"+name, strings.Replace(content, "NAME", suite(i), 1))
				}
				must(digline("run", "--suite", suite(i)))
				must(digline("promote", "--suite", suite(i)))
			}
			for i := range each {
				r.Write(fmt.Sprint("notes/", i), "old")
			}
			r.Commit("start")
			for i := range each {
				r.Write(fmt.Sprint("notes/", i), "new")
			}
			r.Write("staged", "mine")
			r.Git("add", "staged")
			if hooked {
				must(digline("hook", "install"))
			}

			var oneGit sync.Mutex
			must(parallel.Each(t.Context(), 2*each, 2*each, func(ctx context.Context, i int) error {
				if i%2 == 0 {
					return digline("register", "--suite", suite(i/2), "--disposition", "unsure", "--commit")
				}
				// Two `git commit` calls can undo each other's change to the index, which is not ours to test.
				oneGit.Lock()
				defer oneGit.Unlock()
				// Git does not wait for a lock, so its user tries again. So too when HEAD moved
				// under git: the hook then sees a dropped line, and git would have refused anyway.
				for {
					before := r.Git("rev-parse", "HEAD")
					_, err := r.Try("commit", "-qm", "note", fmt.Sprint("notes/", i/2))
					if err == nil || ctx.Err() != nil || !strings.Contains(err.Error(), ".lock") && r.Git("rev-parse", "HEAD") == before {
						return err
					}
					time.Sleep(5 * time.Millisecond)
				}
			}))

			if status := r.Git("status", "--porcelain"); status != "A  staged" {
				t.Errorf("git status:\n%s", status)
			}
			if notes := strings.Count(r.Git("grep", "-h", "", "HEAD", "--", "notes"), "new"); notes != each {
				t.Errorf("HEAD holds %d of the notes", notes)
			}
			if lines := strings.Count(r.Git("grep", "-h", "", "HEAD", "--", ".digline/default/register"), `"disposition":"unsure"`); lines != each {
				t.Errorf("HEAD holds %d of the register lines", lines)
			}
			r.Git("fsck", "--strict")
			must(digline("audit"))
		})
	}
}
