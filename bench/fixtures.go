//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// fourChecks are the checks that promptfoo is given too. Every answer of the mocks passes them.
const fourChecks = `
[[assertions]]
type = "contains"
needle = "answer"
[[assertions]]
type = "not_contains"
needle = "ERROR"
[[assertions]]
type = "regex"
pattern = "case [0-9]+"
[[assertions]]
type = "is_json"
`

const fifthCheck = `
[[assertions]]
type = "length"
maximum = 200
`

func answerTo(prompt string) string {
	return fmt.Sprintf(`{"answer": %s, "status": "ok"}`, must(json.Marshal(prompt)))
}

// write makes a file in the benchmark's folder.
func (b *bench) write(name, content string) {
	file := filepath.Join(b.dir, name)
	check(os.MkdirAll(filepath.Dir(file), 0o777))
	check(os.WriteFile(file, []byte(content), 0o666))
}

// lines fills in a format once for each number from 1 to n.
func lines(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

// writeSuite writes suite.toml, whose text after [suite] is rest, and its cases.
func (b *bench) writeSuite(cases int, rest string) {
	b.write("cases.jsonl", lines(cases, `{"id": "case-%[1]d", "vars": {"q": "case %[1]d"}}`))
	b.write("suite.toml", "[suite]\nname = \"bench\"\ncases = \"cases.jsonl\"\n"+rest)
}

// serveApplication starts an application that answers at once.
func serveApplication(answer func(question string) string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"output": %s}`, must(json.Marshal(answer(gjson.GetBytes(body, "q").Str))))
	}))
}

func httpTarget(application *httptest.Server) string {
	const table = "[target]\ntype = 'http'\nurl = %q\nbody = { q = 'case.vars.q' }\noutput_path = 'output'\n"
	return fmt.Sprintf(table, application.URL)
}

// providerTarget sends prompt.txt to a mock.
func providerTarget(provider string, mock *httptest.Server) string {
	const table = "[target]\ntype = 'provider'\nprompt_file = 'prompt.txt'\nmax_tokens = 100\n"
	return table + fmt.Sprintf("provider = '%s/echo'\nbase_url = %q\n", provider, mock.URL)
}

// workerTarget is this program in a role that speaks the jsonl protocol.
func (b *bench) workerTarget(role string) string {
	return fmt.Sprintf("[target]\ntype = \"command\"\nprotocol = \"jsonl\"\ncommand = [%q, %q]\n", b.self, role)
}

// head is the commit that the benchmark's folder is at.
func (b *bench) head() string {
	return strings.TrimSpace(string(must(exec.Command("git", "-C", b.dir, "rev-parse", "HEAD").Output())))
}

// git runs git in the benchmark's folder.
func (b *bench) git(args ...string) { b.once(b.program(append([]string{"git"}, args...)...)) }

// approve runs the suite and makes that run its baseline.
func (b *bench) approve() {
	b.once(b.diglineIn("run"))
	b.once(b.diglineIn("promote"))
}
