package runner

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// Each call of either model costs $0.01: one output token at $10,000 a million.
const (
	priced = `
[target]
type = "provider"
provider = "openai/app"
prompt_file = "prompt.txt"
max_tokens = 1
pricing = {input_per_mtok = 0, output_per_mtok = 10000}
`
	contains = `
[[assertions]]
type = "contains"
needle = "good"
`
	rubric = `
rubric = "Is it good?"
threshold = 0.5
tolerance = 0.1
type = "llm_rubric"
judge = {model = "openai/judge", max_tokens = 1, pricing = {input_per_mtok = 0, output_per_mtok = 10000}}
`
	judged   = "\n[[assertions]]" + rubric
	repeated = "\n[[assertions]]\ntype = \"repeated\"\nsamples = 3\nmin_agreement = \"2/3\"\n[assertions.inner]" + rubric
)

// rig is a project whose models answer in this process.
type rig struct {
	t   testing.TB
	dir string
	// respond is given the model's name, its prompt and the call's number, from 1.
	respond func(ctx context.Context, model, prompt string, n int) (*target.Completion, error)

	mu sync.Mutex
	// answered counts the calls that succeeded, by model.
	answered map[string]int
	calls    int
}

func newRig(t testing.TB, settings, rest string, cases ...string) *rig {
	r := &rig{t: t, dir: t.TempDir(), answered: map[string]int{}}
	r.respond = func(_ context.Context, model, prompt string, _ int) (*target.Completion, error) {
		return usual(model, prompt), nil
	}
	r.write("suite.toml", "[suite]\nname = \"s\"\ncases = \"cases.jsonl\"\n"+settings+"\n"+rest)
	r.write("cases.jsonl", strings.Join(cases, "\n"))
	r.write("prompt.txt", "{q}")
	return r
}

// numbered gives cases c0, c1… of which each third gets a bad answer.
func numbered(n int) []string {
	cases := make([]string, n)
	for i := range cases {
		cases[i] = fmt.Sprintf(`{"id":"c%d","vars":{"q":"%s %[1]d"},"label":"%[3]s"}`, i, []string{"good", "good", "awful"}[i%3], []string{"positive", "negative"}[i%2])
	}
	return cases
}

func says(text string) *target.Completion {
	return &target.Completion{Text: text, Finish: target.FinishStop, Usage: &record.Tokens{Input: 1, Output: 1}}
}

func usual(model, prompt string) *target.Completion {
	switch {
	case model == "app":
		return says("echo " + prompt)
	case strings.Contains(prompt, "awful"):
		return says(`{"score":0.25,"reason":"poor"}`)
	}
	return says(`{"score":0.75,"reason":"fine"}`)
}

type rigClient struct {
	*rig
	model string
}

func (c rigClient) Complete(ctx context.Context, request *llm.Request) (*target.Completion, error) {
	c.mu.Lock()
	c.calls++
	n := c.calls
	c.mu.Unlock()
	completion, err := c.respond(ctx, c.model, request.Input(), n)
	if err == nil {
		c.mu.Lock()
		c.answered[c.model]++
		c.mu.Unlock()
	}
	return completion, err
}

func (r *rig) write(name, content string) {
	must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o666))
}

func (r *rig) project() *project.Project {
	p, err := project.Open(project.Options{Suite: r.dir})
	must(r.t, err)
	r.t.Cleanup(func() { _ = p.Close() })
	return p
}

func (r *rig) prepare(o Options) (*Job, error) {
	o.Providers = func(_ context.Context, c target.Connection) (target.Client, error) {
		return rigClient{r, c.Model.Name}, nil
	}
	return Prepare(r.project(), o)
}

func (r *rig) try(ctx context.Context, o Options) (*Result, error) {
	job, err := r.prepare(o)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	return job.Execute(ctx)
}

// run gives the run as it is read back from the store.
func (r *rig) run(o Options) *record.Run {
	r.t.Helper()
	result, err := r.try(context.Background(), o)
	must(r.t, err)
	stored, err := r.project().Store.ReadRun(result.Run.Key())
	must(r.t, err)
	return stored
}

// interruptAt runs until the nth call, which is cut off.
func (r *rig) interruptAt(n int, o Options) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	respond := r.respond
	defer func() { r.respond = respond }()
	n += r.calls
	r.respond = func(ctx context.Context, model, prompt string, call int) (*target.Completion, error) {
		if call == n {
			cancel()
			return nil, ctx.Err()
		}
		return respond(ctx, model, prompt, call)
	}
	_, err := r.try(ctx, o)
	return err
}

// stored is every file of the store, joined.
func (r *rig) stored() string {
	var all strings.Builder
	must(r.t, filepath.WalkDir(filepath.Join(r.dir, ".digline"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	}))
	return all.String()
}

func (r *rig) journals() int {
	journals, err := r.project().Store.Journals()
	must(r.t, err)
	return len(journals)
}

// verdicts spells what a run found, without what depends on the clock.
func verdicts(t testing.TB, run *record.Run) string {
	line, err := record.Line([]any{run.Results, run.Aggregate, run.TargetConfig})
	must(t, err)
	return string(line)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("error is %v, want one with %q", err, part)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
