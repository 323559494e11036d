package target

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/record"
)

// The test binary is also the application: a program named digline is this binary.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "app" {
		os.Exit(m.Run())
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		act(line, gjson.Get(line, "id").Str, gjson.Get(line, "vars.text").Str)
	}
}

func act(line, action, text string) {
	switch action {
	case "echo":
		fmt.Print(line)
	case "say":
		fmt.Print(text)
	case "pid":
		fmt.Printf("{\"output\":\"%d\"}\n", os.Getpid())
	case "score":
		fmt.Printf("{\"score\":1,\"reason\":\"%d\"}\n", os.Getpid())
	case "twice":
		// The second line comes after the first has been taken for the reply.
		fmt.Println(text)
		time.Sleep(50 * time.Millisecond)
		fmt.Println(text)
	case "slow":
		time.Sleep(50 * time.Millisecond)
		fmt.Println(text)
	case "where":
		dir, _ := os.Getwd()
		fmt.Print(filepath.Base(dir), os.Getenv("GIT_INDEX_FILE"))
	case "binary":
		fmt.Print("\xff\xfe\x00")
	case "flood":
		for block := bytes.Repeat([]byte("x"), 1<<20); ; {
			_, _ = os.Stdout.Write(block)
		}
	case "crash":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 5000)+"KeyError: \x1b[31m"+os.Getenv("OPENAI_API_KEY"))
		os.Exit(3)
	case "hold":
		conn, _ := net.Dial("tcp", text)
		defer conn.Close()
		fmt.Fprintln(os.Stderr, "holding")
		time.Sleep(time.Minute)
	case "hang":
		time.Sleep(time.Minute)
	case "spawn", "spawn and hang":
		child := exec.Command(os.Args[0], "app")
		child.Stdin, child.Stdout = strings.NewReader(strings.Replace(line, action, "hold", 1)), os.Stdout
		held, _ := child.StderrPipe()
		_ = child.Start()
		_, _ = held.Read(make([]byte, 1))
		if action != "spawn" {
			time.Sleep(time.Minute)
		}
		fmt.Print("done")
	case "be digline":
		t, _ := Open(context.Background(), app(false, time.Minute), Options{})
		_, _ = t.Answer(context.Background(), caseOf("spawn and hang", text))
	}
}

func app(workers bool, timeout time.Duration) suite.Target {
	return suite.Target{Command: &suite.CommandTarget{Program: check.Program{Command: []string{"digline", "app"}, Workers: workers, Timeout: timeout}}}
}

func caseOf(id, text string) *check.Case {
	return &check.Case{ID: id, Vars: record.Object{"text": text}}
}

func open(t testing.TB, spec suite.Target, o Options) Target {
	t.Helper()
	target, err := Open(t.Context(), spec, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { target.Close() })
	return target
}

func answer(t testing.TB, target Target, c *check.Case) *Reply {
	t.Helper()
	reply, err := target.Answer(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func faultOf(t *testing.T, target Target, c *check.Case, cause string) Fault {
	t.Helper()
	_, err := target.Answer(t.Context(), c)
	fault, ok := errors.AsType[*Fault](err)
	if !ok || !strings.Contains(fault.Cause, cause) {
		t.Fatalf("got %v, want a fault with %q", err, cause)
	}
	if strings.Contains(fault.Error(), "CANARY") || strings.ContainsAny(fault.Cause, "\n") || strings.Contains(fault.Detail, "\x1b") {
		t.Errorf("the fault is not safe to show: %q", fault)
	}
	return *fault
}

func TestCommandAnswers(t *testing.T) {
	t.Setenv("GIT_INDEX_FILE", "/elsewhere/index")
	dir := t.TempDir()
	target := open(t, app(false, time.Minute), Options{Dir: dir})
	echo := caseOf("echo", `{{7*7}} {# "<&> $(x) é`)
	echo.Expected = "hidden"
	long := strings.Repeat("x", 1<<20)
	for c, want := range map[*check.Case]string{
		echo:                    `{"context":[],"id":"echo","metadata":{},"vars":{"text":"{{7*7}} {# \"<&> $(x) \u00e9"}}`,
		caseOf("say", " a\n\n"): " a\n",
		caseOf("say", "a\r\n"):  "a",
		caseOf("say", long):     long,
		caseOf("where", ""):     filepath.Base(dir),
	} {
		if reply := answer(t, target, c); *reply.Output != want || *reply.Input != record.Compact(c.Vars) {
			t.Errorf("%s: got %.200q, want %.200q", c.ID, *reply.Output, want)
		}
	}
}

func TestCommandFaults(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-CANARY")
	for _, workers := range []bool{false, true} {
		target := open(t, app(workers, time.Minute), Options{})
		crash := faultOf(t, target, caseOf("crash", ""), "exit status 3")
		if !strings.Contains(crash.Detail, "KeyError") || len(crash.Detail) > 200 || crash.Fatal {
			t.Errorf("crash: %+v", crash)
		}
		faultOf(t, target, caseOf("flood", ""), "larger than 16 MiB")
		if slow := faultOf(t, open(t, app(workers, 50*time.Millisecond), Options{}), caseOf("hang", ""), "timed out after 50ms"); !slow.TimedOut {
			t.Errorf("hang: %+v", slow)
		}
	}
	faultOf(t, open(t, app(false, time.Minute), Options{}), caseOf("binary", ""), "not UTF-8")
}

func TestMissingProgramIsFatal(t *testing.T) {
	for _, name := range []string{"digline-no-such-program", "./absent.py", "./"} {
		spec := app(false, time.Minute)
		spec.Command.Program.Command = []string{name}
		if fault := faultOf(t, open(t, spec, Options{Dir: t.TempDir()}), caseOf("say", ""), "cannot start `"+name); !fault.Fatal {
			t.Errorf("%s is not fatal: %v", name, fault)
		}
	}
}

func TestCommandInOneWordIsExplained(t *testing.T) {
	spec := app(false, time.Minute)
	spec.Command.Program.Command = []string{"python3 app.py"}
	faultOf(t, open(t, spec, Options{Dir: t.TempDir()}), caseOf("say", ""), "give each word apart")
}

func TestWorkerIsKeptUntilItFallsOutOfStep(t *testing.T) {
	target := open(t, app(true, time.Minute), Options{})
	pid := func() string { return *answer(t, target, caseOf("pid", "")).Output }
	for _, row := range []struct {
		action, text, cause string
		replaced            bool
	}{
		{"say", `{"error":"no index"}` + "\n", "reported an error", false},
		{"say", `{"output":"a","cost_usd":-1}` + "\n", "negative", false},
		{"say", `{"output":"a","costusd":1}` + "\n", `did you mean "cost_usd"`, false},
		{"say", `{"output":"a","id":"other"}` + "\n", "not its request's", true},
		{"say", "loading…\n", "send logs to stderr", true},
		{"say", `{"level":"info"}` + "\n", `neither "output" nor "error"`, true},
		{"say", `{"output":"a"}` + "\n" + `{"output":"b"}` + "\n", "send logs to stderr", true},
		{"crash", "", "ended without a reply", true},
	} {
		before := pid()
		faultOf(t, target, caseOf(row.action, row.text), row.cause)
		if replaced := pid() != before; replaced != row.replaced {
			t.Errorf("%s %q: replaced = %v", row.action, row.text, replaced)
		}
	}
}

func TestWorkerReport(t *testing.T) {
	reply := answer(t, open(t, app(true, time.Minute), Options{}), caseOf("say", "\ufeff\r\n"+
		`{"output":{"b":1,"a":2.0},"error":null,"cost_usd":0.5,"usage":{"input_tokens":3,"output_tokens":4},`+
		`"config":{"provider":"p","model":"m"},"tool_calls":[]}`+"\r\n"))
	if *reply.Output != `{"a":2.0,"b":1}` || reply.Kind != record.Structured || *reply.CostUSD != 0.5 ||
		reply.Usage.Output != 4 || reply.Config["model"] != "m" || reply.ToolCalls == nil {
		t.Errorf("%+v", reply)
	}
}

func TestWorkersKeepAnswersWithTheirCases(t *testing.T) {
	target := open(t, app(true, time.Minute), Options{Concurrency: 4})
	err := parallel.Each(t.Context(), 400, 4, func(ctx context.Context, i int) error {
		reply, err := target.Answer(ctx, caseOf("say", fmt.Sprintf("{\"output\":\"%d\"}\n", i)))
		if err == nil && *reply.Output != fmt.Sprint(i) {
			err = fmt.Errorf("case %d got %s", i, *reply.Output)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnExtraReplyPutsItsWorkersCasesInDoubt(t *testing.T) {
	const plain = `{"output":"a"}`
	type call struct{ id, text string }
	for name, row := range map[string]struct {
		calls   []call
		doubted []string
	}{
		"none":            {[]call{{"pid", ""}, {"slow", plain}}, nil},
		"a log line":      {[]call{{"pid", ""}, {"slow", "log\n" + plain}}, nil},
		"before the next": {[]call{{"pid", ""}, {"twice", plain}, {"slow", plain}}, []string{"pid", "slow", "twice"}},
		"after the last":  {[]call{{"twice", plain}}, []string{"twice"}},
		"with ids": {
			[]call{{"slow", `{"id":"slow","output":"a"}`}, {"twice", `{"id":"twice","output":"a"}`}, {"pid", ""}},
			[]string{"twice"},
		},
	} {
		target := open(t, app(true, time.Minute), Options{})
		failed := map[string]bool{}
		for _, c := range row.calls {
			_, err := target.Answer(t.Context(), caseOf(c.id, c.text))
			failed[c.id] = err != nil
		}
		reasons := map[string]string{}
		target.(Paired).Unpaired(reasons)
		for _, c := range row.calls {
			// A busy machine may see both lines at once, which fails the call itself.
			got, want := reasons[c.id] != "", slices.Contains(row.doubted, c.id)
			if got != want && !failed[c.id] && (got || !failed["twice"]) {
				t.Errorf("%s: %s is in doubt = %v", name, c.id, got)
			}
		}
	}
}

func TestALeftoverChildAddsNoLatency(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	for script, late := range map[string]bool{"sleep 30 & echo a": false, "(sleep 0.3; echo a) &": true} {
		spec := app(false, time.Minute)
		spec.Command.Program.Command = []string{"sh", "-c", script}
		reply := answer(t, open(t, spec, Options{}), caseOf("c", ""))
		if ms := *reply.LatencyMS; *reply.Output != "a" || ms >= 1000 || late && ms < 300 {
			t.Errorf("%s: %q after %v ms", script, *reply.Output, ms)
		}
	}
}

// A grandchild holds a connection to the test, which ends when it dies.
func TestNoDescendantOutlivesTheRun(t *testing.T) {
	for name, start := range map[string]func(t *testing.T, address string) (end func()){
		"answered": func(t *testing.T, address string) func() {
			if reply := answer(t, open(t, app(false, time.Minute), Options{}), caseOf("spawn", address)); *reply.Output != "done" {
				t.Error(*reply.Output)
			}
			return func() {}
		},
		"interrupted": func(t *testing.T, address string) func() {
			ctx, cancel := context.WithCancel(t.Context())
			target := open(t, app(true, time.Minute), Options{})
			var call parallel.Group
			call.Go(func() error {
				_, err := target.Answer(ctx, caseOf("spawn and hang", address))
				return err
			})
			return func() {
				cancel()
				if err := call.Wait(); !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}
		},
		"killed": func(t *testing.T, address string) func() {
			digline := exec.Command(os.Args[0], "app")
			digline.Stdin = strings.NewReader(`{"id":"be digline","vars":{"text":"` + address + "\"}}\n")
			if err := digline.Start(); err != nil {
				t.Fatal(err)
			}
			return func() {
				_ = digline.Process.Kill()
				_ = digline.Wait()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			deadline := time.Now().Add(40 * time.Second)
			_ = listener.SetDeadline(deadline)
			end := start(t, listener.Addr().String())
			conn, err := listener.Accept()
			end()
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			_ = conn.SetDeadline(deadline)
			if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Error("the grandchild is still alive")
			}
		})
	}
}

func TestRulesShareAProgram(t *testing.T) {
	rules := []*check.Rule{{Program: &app(true, 0).Command.Program}, {Program: &app(true, 0).Command.Program}, {}}
	tools, err := OpenTools(t.Context(), rules, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer tools.Close()
	first, err1 := tools.Run(t.Context(), rules[0].Program, []byte(`{"id":"score"}`))
	second, err2 := tools.Run(t.Context(), rules[1].Program, []byte(`{"id":"score"}`+"\n"))
	if err1 != nil || err2 != nil || !bytes.Equal(first, second) {
		t.Errorf("%s, %v; %s, %v", first, err1, second, err2)
	}
}
