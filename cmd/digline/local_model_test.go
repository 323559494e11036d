package main

import (
	"os"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/testkit/gittest"
)

// localModel gives the address of a real model server on this machine, or skips the test.
func localModel(t *testing.T) string {
	address := os.Getenv("DIGLINE_TEST_MODEL_URL")
	if address == "" {
		t.Skip("set DIGLINE_TEST_MODEL_URL to a local server, such as http://127.0.0.1:11434/v1")
	}
	t.Setenv("OPENAI_BASE_URL", address)
	t.Setenv("OPENAI_API_KEY", "dummy")
	return address
}

func TestLocalModelBreaksAndIsCaught(t *testing.T) {
	localModel(t)
	g := gittest.New(t)
	if err := os.CopyFS(g.Dir, os.DirFS("../../examples/local")); err != nil {
		t.Fatal(err)
	}
	digline := func(code int, args ...string) string {
		return startDigline(t, g.Dir, args...).ends(t, code).stdout.String()
	}
	g.Commit("Add the assistant")
	if first := digline(2, "check"); !strings.Contains(first, "2 pass, 0 fail") {
		t.Fatalf("the model does not start out passing:\n%s", first)
	}
	digline(0, "promote", "--commit")

	g.Write("prompt.txt", strings.Replace(g.Read("prompt.txt"), " within 30 days", "", 1))
	g.Git("add", "-A")
	digline(2, "hook", "pre-commit")
	digline(1, "check")
	if blocked := digline(1, "hook", "pre-commit"); !strings.Contains(blocked, "states_deadline") {
		t.Errorf("the hook does not name the check:\n%s", blocked)
	}

	g.Commit("Shorten the prompt")
	if err := os.RemoveAll(g.Path(".digline/default/runs")); err != nil {
		t.Fatal(err)
	}
	if report := digline(1, "pr", "--base", "HEAD~"); !strings.Contains(report, "-Refunds are possible within 30 days.") {
		t.Errorf("pr does not show the prompt's diff:\n%s", report)
	}
}
