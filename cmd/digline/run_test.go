package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/record"
)

// servedSuite is a repository whose suite asks a local server.
type servedSuite struct {
	*gittest.Repo
	t   *testing.T
	url string

	mu       sync.Mutex
	requests int
	// before, if set, sees the number of each request before it is answered.
	before func(n int)
}

func serveSuite(t *testing.T, cases int, answer func(w http.ResponseWriter, r *http.Request, body string)) *servedSuite {
	s := &servedSuite{Repo: gittest.New(t), t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		if s.requests++; s.before != nil {
			s.before(s.requests)
		}
		s.mu.Unlock()
		answer(w, r, string(body))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	t.Setenv("APP_TOKEN", "sk-CANARY-0123456789")
	s.Write("suite.toml", `[suite]
name = "s"
cases = "cases.jsonl"
[target]
type = "http"
url = "`+server.URL+`"
headers = {Authorization = "Bearer ${APP_TOKEN}"}
body = {q = "case.id"}
output_path = "q"
retries = 0
[[assertions]]
type = "not_contains"
needle = "7"
[[assertions]]
type = "recall"
over = "not_contains"
threshold = 0.5
tolerance = 0
by_group = true
`)
	var lines strings.Builder
	for i := range cases {
		fmt.Fprintf(&lines, `{"id":"c%d","label":"positive","group":"g%d"}`+"\n", i, i%2)
	}
	s.Write("cases.jsonl", lines.String())
	s.Commit("Add a suite")
	return s
}

func echoBody(w http.ResponseWriter, _ *http.Request, body string) { fmt.Fprint(w, body) }

// diglineProcess is the real binary, running in a folder.
type diglineProcess struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func startDigline(t *testing.T, dir string, args ...string) *diglineProcess {
	p := &diglineProcess{Cmd: exec.Command("digline", args...)}
	p.Dir, p.Stdout, p.Stderr = dir, &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// ends waits for an exit code, which is -1 after a kill.
func (p *diglineProcess) ends(t *testing.T, code int) *diglineProcess {
	t.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit %d\n%s%s", p.Args, err, code, &p.stdout, &p.stderr)
	}
	return p
}

// stored runs a command that prints a key, and spells the verdicts of that run.
func (s *servedSuite) stored(args ...string) (key, verdicts string) {
	s.t.Helper()
	key = strings.TrimSpace(startDigline(s.t, s.Dir, args...).ends(s.t, 0).stdout.String())
	run, err := record.Decode([]byte(s.Read(".digline/default/runs/s/" + key + ".json")))
	if err != nil {
		s.t.Fatal(err)
	}
	line, _ := record.Line([]any{run.Results, run.Aggregate})
	return key, string(line)
}

func (s *servedSuite) served() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func TestASignalCostsOnlyTheCallsInFlight(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt there")
	}
	const cases, attempts = 1000, 8
	for _, test := range []struct {
		signal            os.Signal
		exit, concurrency int
	}{{os.Kill, -1, 8}, {os.Kill, -1, 1}, {os.Interrupt, 130, 8}, {os.Interrupt, 130, 1}} {
		var gone sync.RWMutex // held from the signal until the process has ended
		s := serveSuite(t, cases, func(w http.ResponseWriter, r *http.Request, body string) {
			gone.RLock()
			defer gone.RUnlock()
			echoBody(w, r, body)
		})
		_, want := s.stored("run")
		random := rand.New(rand.NewPCG(9, uint64(test.concurrency)))
		args := []string{"run", "--concurrency", fmt.Sprint(test.concurrency)}
		for range attempts {
			s.mu.Lock()
			at := s.requests + 2*test.concurrency + random.IntN(cases/attempts-30)
			p := startDigline(t, s.Dir, args...)
			s.before = func(n int) {
				if n == at {
					gone.Lock()
					_ = p.Process.Signal(test.signal)
				}
			}
			s.mu.Unlock()
			p.ends(t, test.exit)
			gone.Unlock()
			if test.exit == 130 && !strings.Contains(p.stderr.String(), "type `digline run --resume 2") {
				t.Fatalf("no advice in: %s", &p.stderr)
			}
			args = append(args[:3], "--resume")
		}
		first, _ := filepath.Glob(s.Path(".digline/default/runs/s/.pending/*.1.jsonl"))
		key, got := s.stored(args...)
		if len(first) != 1 || filepath.Base(first[0]) != key+".1.jsonl" || got != want {
			t.Errorf("%v: run %s of journal %v has other verdicts, or another key", test, key, first)
		}
		if again := s.served() - 2*cases; again > attempts*test.concurrency {
			t.Errorf("%v: %d calls were made again after %d signals", test, again, attempts)
		}
	}
}

func TestAFaultyServerIsNamedAndItsSecretIsNot(t *testing.T) {
	for cause, answer := range map[string]func(http.ResponseWriter, *http.Request, string){
		"401": func(w http.ResponseWriter, r *http.Request, _ string) {
			http.Error(w, "bad key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		},
		"500": func(w http.ResponseWriter, r *http.Request, _ string) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusInternalServerError)
		},
		"timed out": func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() },
		"JSON": func(w http.ResponseWriter, r *http.Request, _ string) {
			fmt.Fprint(w, "<html>", r.Header.Get("Authorization"))
		},
	} {
		s := serveSuite(t, 4, answer)
		if cause == "timed out" {
			s.Write("suite.toml", strings.Replace(s.Read("suite.toml"), "retries = 0", "retries = 0\ntimeout = 0.2", 1))
		}
		for _, command := range []string{"run", "check"} {
			p := startDigline(t, s.Dir, command).ends(t, 2)
			if said := p.stdout.String() + p.stderr.String(); !strings.Contains(said, cause) || strings.Contains(said, "CANARY") {
				t.Errorf("%s, for %s, said:\n%s", command, cause, said)
			}
		}
		s.holdsNoSecret()
	}
}

func (s *servedSuite) holdsNoSecret() {
	s.t.Helper()
	found, err := s.Try("grep", "--no-index", "--no-exclude-standard", "CANARY")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		s.t.Errorf("looking for the secret in files: %v\n%s", err, found)
	}
}

func TestAnswersAndReasonsKeepNoSecret(t *testing.T) {
	var score atomic.Int32
	score.Store(1)
	s := serveSuite(t, 2, func(w http.ResponseWriter, r *http.Request, _ string) {
		w.Header().Set("Content-Type", "application/json")
		if key := r.Header.Get("Authorization"); r.URL.Path == "/" {
			fmt.Fprintf(w, `{"q":"the answer is %s"}`, key)
		} else {
			verdict := fmt.Sprintf(`{"score":%d,"reason":"I was given %s"}`, score.Load(), key)
			fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"content":%q}}]}`, verdict)
		}
	})
	t.Setenv("OPENAI_BASE_URL", s.url+"/v1")
	t.Setenv("OPENAI_API_KEY", "sk-CANARY-of-the-judge")
	s.Write("suite.toml", strings.Replace(s.Read("suite.toml"), "[target]", "record_responses = true\n[target]", 1)+
		"[[assertions]]\ntype = \"llm_rubric\"\nrubric = \"Good?\"\njudge = \"openai/judge\"\nthreshold = 0.5\ntolerance = 0.1\n")
	_, recorded := s.stored("run")
	startDigline(t, s.Dir, "promote").ends(t, 0)
	baseline := s.Read(".digline/default/baselines/s.json") + s.Read(".digline/default/baselines/s.details")
	if strings.Contains(baseline, "the answer is") || !strings.Contains(recorded, "the answer is Bearer [redacted]") {
		t.Errorf("answers belong in the run and not in its baseline:\n%s\n%s", recorded, baseline)
	}
	score.Store(0)
	p := startDigline(t, s.Dir, "check", "--reasons").ends(t, 1)
	if said := p.stdout.String() + p.stderr.String(); !strings.Contains(said, "I was given") || strings.Contains(said, "CANARY") {
		t.Errorf("check said:\n%s", said)
	}
	s.holdsNoSecret()
}

func TestFourClonesMakeOneRun(t *testing.T) {
	const cases = 200
	s := serveSuite(t, cases, echoBody)
	key, want := s.stored("run")
	s.Write(".digline/default/baselines/s.json", s.Read(".digline/default/runs/s/"+key+".json"))
	s.Remove(".digline/default/runs")
	s.Commit("Approve")

	var files []string
	var processes []*diglineProcess
	for i := range 4 {
		files = append(files, filepath.Join(t.TempDir(), "shard.json"))
		t.Setenv("JOB_COMPLETION_INDEX", fmt.Sprint(i))
		processes = append(processes, startDigline(t, s.Clone().Dir, "run", "--shard", "4", "--out", files[i]))
	}
	for _, p := range processes {
		startDigline(t, p.ends(t, 0).Dir, "compare", "--run", "latest").ends(t, 2)
	}
	startDigline(t, s.Dir, slices.Concat([]string{"merge"}, files[1:])...).ends(t, 64)
	if _, got := s.stored(slices.Concat([]string{"merge"}, files)...); got != want || s.served() != 2*cases {
		t.Fatalf("after %d calls the merged run is\n%s\nwant\n%s", s.served(), got, want)
	}
	startDigline(t, s.Dir, "compare").ends(t, 0)
}
