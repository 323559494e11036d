//go:build unix

package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

func init() {
	entry := benchmark{name: "team-promptfoo", measure: withShop((*shop).workWithPromptfoo), slow: true}
	benchmarks = append(benchmarks, entry)
}

// promptfooSummary gives the verdict. The exit code does not: after a run from its cache, its logger may crash.
var promptfooSummary = regexp.MustCompile(`(\d+) failed .*\n\s*0 errors`)

const shopConfig = `prompts: ['{{q}}']
providers:
  - id: http
    config: {url: %q, method: POST, body: {q: '{{prompt}}'}, transformResponse: json.output}
tests: file://tests.jsonl
defaultTest:
  options:
    provider: {id: 'openai:chat:%s', config: {apiBaseUrl: %q}}
  assert:
    - {type: contains, value: '{{needle}}'}
    - {type: llm-rubric, value: %q}
`

// shopServer is the agent behind HTTP. It embeds the handbook once for each run, and only if it is asked something.
type shopServer struct {
	mu    sync.Mutex
	agent func() *agent
}

func (s *shopServer) restart(files tree, model string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agent = sync.OnceValue(func() *agent {
		a := &agent{files: files.files(), post: postTo(model)}
		a.index()
		return a
	})
}

func (s *shopServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"output": %s}`, must(json.Marshal(s.agent().answer(gjson.GetBytes(body, "q").Str))))
}

// workWithPromptfoo runs the first change of each effect, with promptfoo's cache and without.
// Without it a run pays for every request, which is checked here, so the whole history follows by counting.
func (s *shop) workWithPromptfoo() {
	if s.promptfoo == "" {
		log.Println("give -promptfoo for its counts")
		return
	}
	application := &shopServer{}
	server := httptest.NewServer(application)
	defer server.Close()
	c := clone{s, "promptfoo", s.dir}
	eval := func(about string, files tree, flags ...string) (paid int, failed bool) {
		application.restart(files, s.address)
		s.write("config.yaml", fmt.Sprintf(shopConfig, server.URL, judgeModel, s.address, rubricOf(files)))
		s.write("tests.jsonl", promptfooTests(files))
		command := s.promptfooCommand(append([]string{"eval", "-c", "config.yaml"}, flags...)...)
		e := c.try(append(command.env, "FORCE_COLOR=0"), command.args...)
		summary := promptfooSummary.FindStringSubmatch(e.output)
		if summary == nil {
			log.Panic(e.output)
		}
		fmt.Printf("promptfoo %v, %s: %s failed, %d calls\n", flags, about, summary[1], e.paid)
		return e.paid, summary[1] != "0"
	}
	eval("the first run", s.first)
	all := steps(s.first)
	for _, wanted := range []effect{sameRequests, harmless, regression, promoted} {
		step := all[slices.IndexFunc(all, func(s step) bool { return s.effect == wanted })]
		eval(step.name, step.files)
		paid, failed := eval(step.name, step.files, "--no-cache")
		requests, _ := new(counter).count(step.files, 0)
		if paid != requests || failed != (wanted == regression) {
			c.fault(step.name, "%d calls for %d requests, and failed is %t", paid, requests, failed)
		}
	}
	t := new(counter).countHistory(s.first)
	const format = "so promptfoo --no-cache, %s: %d calls in one clone, and %d with a run for each pull request\n"
	fmt.Printf(format, "on every change", t.all, 2*t.all-t.first)
	fmt.Printf(format, "only where a request changes", t.changed, 2*t.changed-t.first)
}

func promptfooTests(files tree) string {
	var tests strings.Builder
	for line := range strings.Lines(files["cases.jsonl"]) {
		question, needle := gjson.Get(line, "vars.q").Raw, gjson.Get(line, "assertions.0.needle").Raw
		fmt.Fprintf(&tests, `{"vars": {"q": %s, "needle": %s}}`+"\n", question, needle)
	}
	return tests.String()
}
