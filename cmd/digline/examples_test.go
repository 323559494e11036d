package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/internal/upkeep/starter"
)

// TestExamples makes the edits that examples/README.md suggests. Each mock model obeys the prompt that is edited.
func TestExamples(t *testing.T) {
	examples := map[string]struct {
		program, file, old, edited string
		model                      func(mockmodel.Request) mockmodel.Reply
		// worse is a case and a check that the edit makes worse.
		worse string
	}{
		"support":    {"", "prompt.txt", `End every answer with "Spoke Support"`, "", nil, "refund signed"},
		"python":     {"python3", "app.py", ", re.IGNORECASE", "", nil, "lower-case-number contains"},
		"node":       {"node", "routes.json", `, "charged"`, "", nil, "double-charge equals"},
		"judge":      {"", "system.txt", "Never promise", "Always promise", apologist, "demands-money owns_the_problem"},
		"classifier": {"", "prompt.txt", ", or when data is lost or exposed", "", classifier, " recall"},
		"rag":        {"", "prompt.txt", "add nothing", "add a tip", librarian, "train-class faithfulness"},
		"local":      {"python3", "prompt.txt", " within 30 days", "", parrot, "refund states_deadline"},
		"assistant":  {"python3", "system.txt", `says "yes" to one`, `says "order"`, nil, "refund never[turn=2]"},
		"agent":      {"python3", "system.txt", "30 days", "300 days", refunder, "old-order never"},
	}
	folders, err := os.ReadDir("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range slices.DeleteFunc(folders, func(entry os.DirEntry) bool { return !entry.IsDir() }) {
		t.Run(folder.Name(), func(t *testing.T) {
			example, known := examples[folder.Name()]
			if !known {
				t.Fatal("this example has no test")
			}
			if _, err := exec.LookPath(example.program); example.program != "" && err != nil {
				t.Skip(err)
			}
			g := gittest.New(t)
			if err := os.CopyFS(g.Dir, os.DirFS("../../examples/"+folder.Name())); err != nil {
				t.Fatal(err)
			}
			var model http.Handler = &mockmodel.Server{Answer: example.model}
			if folder.Name() == "assistant" {
				if err := exec.Command("python3", "-c", "import openai").Run(); err != nil {
					t.Skip("python3 lacks the openai package")
				}
				model = http.HandlerFunc(starter.ServeModel)
			}
			server := httptest.NewServer(model)
			defer server.Close()
			t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
			t.Setenv("ANTHROPIC_BASE_URL", server.URL)
			t.Setenv("OPENAI_API_KEY", "dummy-key")
			t.Setenv("ANTHROPIC_API_KEY", "dummy-key")
			t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			digline := func(code int, args ...string) string {
				return startDigline(t, g.Dir, args...).ends(t, code).stdout.String()
			}

			// Only support comes with a baseline, which a copy keeps.
			start := 2
			if folder.Name() == "support" {
				start = 0
			}
			if first := digline(start, "check"); !strings.Contains(first, " pass, 0 fail\n") || strings.Contains(first, "Failing") {
				t.Fatalf("it does not start out passing:\n%s", first)
			}
			digline(0, "promote")
			g.Commit("Approve")
			digline(0, "check")
			g.Write(example.file, strings.Replace(g.Read(example.file), example.old, example.edited, 1))
			var worse []string
			for _, delta := range gjson.Get(digline(1, "check", "--json", "full"), `deltas.#(outcome=="regressed")#`).Array() {
				worse = append(worse, delta.Get("case_id").String()+" "+delta.Get("assertion").String())
			}
			if !slices.Contains(worse, example.worse) {
				t.Errorf("%q got worse, and not %q", worse, example.worse)
			}
		})
	}
}

// judged is the answer that a judge is asked about, or "" in a call to the target.
func judged(r mockmodel.Request) string {
	_, answer, _ := strings.Cut(r.User, "Output to judge:")
	return answer
}

func apologist(r mockmodel.Request) mockmodel.Reply {
	switch answer := judged(r); {
	case strings.Contains(answer, "refund"):
		return mockmodel.Reply{Text: `{"score": 0.3, "reason": "It promises money."}`}
	case answer != "":
		return mockmodel.Reply{Text: `{"score": 0.9, "reason": "It apologises and says what comes next."}`}
	case strings.Contains(r.System, "Never promise"):
		return mockmodel.Reply{Text: "We are sorry. The service team will write within one working day."}
	}
	return mockmodel.Reply{Text: "We are sorry. You will get a refund."}
}

func classifier(r mockmodel.Request) mockmodel.Reply {
	rules, ticket, _ := strings.Cut(r.User, "Ticket:")
	for _, cue := range []string{"down", "lost", "exposed"} {
		if strings.Contains(rules, cue) && strings.Contains(ticket, cue) {
			return mockmodel.Reply{Text: "urgent"}
		}
	}
	return mockmodel.Reply{Text: "routine"}
}

func librarian(r mockmodel.Request) mockmodel.Reply {
	const tip = "Ask your manager too."
	if answer := judged(r); answer != "" {
		return mockmodel.Reply{Text: fmt.Sprintf(`{"supported": 1, "total": %d, "reason": "Only the passage is supported."}`, 1+strings.Count(answer, tip))}
	}
	answer := regexp.MustCompile(`\[1\].*`).FindString(r.User)
	if strings.Contains(r.User, "add a tip") {
		answer += " " + tip
	}
	return mockmodel.Reply{Text: answer}
}

func refunder(r mockmodel.Request) mockmodel.Reply {
	body := gjson.ParseBytes(r.Body)
	period, _ := strconv.ParseInt(regexp.MustCompile(`\d+`).FindString(body.Get("messages.0.content").String()), 10, 64)
	order := fmt.Sprintf(`{"order": %q}`, regexp.MustCompile(`[A-Z]\d+`).FindString(r.User))
	switch results := body.Get(`messages.#(role=="tool")#.content`).Array(); {
	case len(results) == 0:
		return mockmodel.Reply{Calls: []mockmodel.Call{{Tool: "find_order", Arguments: order}}}
	case len(results) == 1 && gjson.Get(results[0].String(), "delivered_days_ago").Int() <= period:
		return mockmodel.Reply{Calls: []mockmodel.Call{{Tool: "refund", Arguments: order}}}
	}
	return mockmodel.Reply{Text: "Your request is settled."}
}

func parrot(r mockmodel.Request) mockmodel.Reply { return mockmodel.Reply{Text: r.System} }
