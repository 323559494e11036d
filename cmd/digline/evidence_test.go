package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

func init() { scriptCommands["serve-logging-judge"] = serveLoggingJudge }

// serve-logging-judge FILE serves, at $OPENAI_BASE_URL, a judge that passes every answer and appends
// each request to the file. While a file named FILE.refuse exists, it refuses the key for a prompt that holds its text.
func serveLoggingJudge(ts *testscript.TestScript, _ bool, args []string) {
	var mu sync.Mutex
	file := ts.MkAbs(args[0])
	server := httptest.NewServer(&mockmodel.Server{Answer: func(r mockmodel.Request) mockmodel.Reply {
		mu.Lock()
		defer mu.Unlock()
		if text, err := os.ReadFile(file + ".refuse"); err == nil && strings.Contains(r.User, strings.TrimSpace(string(text))) {
			return mockmodel.Reply{Fault: &mockmodel.Fault{Status: http.StatusUnauthorized}}
		}
		earlier, _ := os.ReadFile(file)
		if err := os.WriteFile(file, fmt.Appendf(earlier, "%s\n", r.Body), 0o666); err != nil {
			return mockmodel.Reply{Text: err.Error()}
		}
		return mockmodel.Reply{Text: `{"score": 1, "supported": 1, "total": 1, "reason": "fine"}`}
	}})
	ts.Defer(server.Close)
	ts.Setenv("OPENAI_BASE_URL", server.URL)
	ts.Setenv("OPENAI_API_KEY", "dummy-key-for-the-mock")
}

func (w workshop) writeFile(name, text string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.dir, name)), 0o777))
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o666))
}

func TestAKillAtAnyStepOfConsolidateLeavesTheOldCorpusOrTheNew(t *testing.T) {
	t.Parallel()
	template := workshop{t, t.TempDir()}
	unit := func(id, statement string) {
		template.writeFile("evidence/"+id+".md", "---\nformat: 1\nid: "+id+"\nkind: rule\ntitle: A rule\n---\n"+statement)
	}
	unit("edited", "old rule")
	unit("removed", "old rule")
	template.writeFile("drafted.md", "old rule")
	template.digline("evidence", "import", "drafted.md")
	template.digline("evidence", "consolidate")
	unit("edited", "new rule")
	unit("added", "new rule")
	template.must(os.Remove(filepath.Join(template.dir, "evidence/removed.md")))
	drafted, err := os.ReadFile(filepath.Join(template.dir, "evidence/drafted.md"))
	template.must(err)
	template.writeFile("evidence/drafted.md", strings.Replace(string(drafted), "\nold rule", "\nnew rule", 1))

	// A search shows the text and, in its scores, the index.
	seen := func(w workshop) string {
		var lines []string
		for line := range strings.Lines(w.digline("evidence", "search", "new", "rule", "--json")) {
			if !strings.Contains(line, `"file":`) {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "")
	}
	whole := template.copyTo(t, t.TempDir())
	whole.digline("evidence", "consolidate")
	before, after := seen(template), seen(whole)
	left := map[string]int{}
	for step := 1; ; step++ {
		w := template.copyTo(t, t.TempDir())
		command := exec.Command("faulty-digline", "crash", strconv.Itoa(step), "evidence", "consolidate")
		command.Dir = w.dir
		if output, _ := command.CombinedOutput(); !strings.Contains(string(output), faultMark) {
			break
		}
		left[seen(w)]++
		if w.digline("evidence", "consolidate"); seen(w) != after {
			t.Errorf("a rerun after step %d gives %s", step, seen(w))
		}
	}
	if len(left) != 2 || left[before] == 0 || left[after] == 0 || strings.Count(before, `"statement": "old rule"`) != 3 || strings.Count(after, `"statement": "new rule"`) != 3 {
		t.Errorf("readers saw %v", left)
	}
}
