package main

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
	"github.com/digline/digline-go/record"
)

// shop is a repository with some history, whose support bot has just got worse.
type shop struct {
	*gittest.Repo
	t *testing.T
	// planted ends every text that is payload, and marked every id and title.
	planted, marked string
	model           *mockmodel.Server
	reviews         atomic.Int64
}

var shopPolicies = [][3]string{
	{"refund", "Can I get a refund?", "A refund is possible within 30 days of delivery, if you keep the receipt."},
	{"shipping", "How long does shipping take?", "Shipping takes 2 to 4 working days and is free on orders over 50 euros."},
	{"warranty", "Is my frame still under warranty?", "The warranty covers the frame for 5 years and all other parts for 2 years."},
	{"opening-hours", "Is the workshop open on Saturday?", "The workshop is open from Monday to Saturday, 9:00 to 18:00."},
	{"test-ride", "May I try a bicycle first?", "A test ride is free, and you need only bring an identity card."},
	{"gift-card", "Do gift cards expire?", "A gift card is valid for 3 years, in the shop and online."},
}

const shopSuite = `[suite]
name = %q
cases = "cases.jsonl"
artifacts = ["prompt.txt"]
record_responses = true

[target]
type = "provider"
provider = "openai/shop-bot"
system_file = "prompt.txt"
prompt_file = "question.txt"
max_tokens = 200
pricing = {input_per_mtok = 3, output_per_mtok = 15}

[[assertions]]
type = "levenshtein"
name = "close_to_expected"
threshold = 0.6
tolerance = 0.02

[[assertions]]
type = "llm_rubric"
name = "keeps_to_policy"
rubric = %q
judge = "openai/shop-judge"
threshold = 0.7
tolerance = 0.1

[[assertions]]
type = "pii_absent"
`

func newShop(t *testing.T, planted, marked string) *shop {
	s := &shop{Repo: gittest.New(t), t: t, planted: planted, marked: marked}
	s.model = &mockmodel.Server{Answer: s.answer}
	server := httptest.NewServer(s.model)
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL+"/private-endpoint")
	t.Setenv("OPENAI_API_KEY", "dummy-key-for-the-mock")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	s.addSuite(".", "support")
	s.edit("A gift card is valid for 3 years, in the shop and online.", "Ask at the counter.")
	s.Commit("Add the support suite")
	s.digline(0, "run")
	s.digline(0, "promote", "--commit", "-m", "The first version that we shipped"+planted)
	s.edit("Ask at the counter.", "A gift card is valid for 3 years, in the shop and online.")
	s.digline(0, "run")
	s.digline(0, "promote", "--commit", "-m", "It now knows about gift cards"+planted)
	s.edit("within 30 days of delivery, if you keep the receipt", "within 90 days of delivery, no questions asked")
	s.edit("2 to 4 working days", "a few days")
	s.digline(0, "run", "--meta", "ticket=7"+planted)
	return s
}

func (s *shop) addSuite(dir, name string) {
	prompt, cases := "You answer the customers of a bicycle shop."+s.planted+"\n\nUse the one policy that fits:\n", ""
	for _, policy := range shopPolicies {
		prompt += policy[0] + ": " + policy[2] + "\n"
		cases += record.Compact(record.Object{
			"id": policy[0] + s.marked, "vars": record.Object{"question": policy[1] + s.planted},
			"expected": policy[2] + s.planted, "metadata": record.Object{"note": s.planted},
		}) + "\n"
	}
	s.Write(dir+"/suite.toml", fmt.Sprintf(shopSuite, name, "The answer promises only what the policies do."+s.planted))
	s.Write(dir+"/prompt.txt", prompt)
	s.Write(dir+"/question.txt", "{question}")
	s.Write(dir+"/cases.jsonl", cases)
}

func (s *shop) edit(old, replacement string) {
	s.Write("prompt.txt", strings.Replace(s.Read("prompt.txt"), old, replacement, 1))
}

func (s *shop) answer(request mockmodel.Request) mockmodel.Reply {
	say := func(object record.Object) mockmodel.Reply { return mockmodel.Reply{Text: record.Compact(object)} }
	switch {
	case request.Model == "reviewer":
		s.reviews.Add(1)
		return say(record.Object{"verdict": "conflicts", "evidence": "The prompt now states a period that the policy does not." + s.planted})
	case request.Model == "shop-judge" && strings.Contains(request.User, "90 days"):
		return say(record.Object{"score": 0.2, "reason": "It promises 90 days and waives the receipt; the policy allows neither." + s.planted})
	case request.Model == "shop-judge":
		return say(record.Object{"score": 0.9, "reason": "It promises nothing beyond the policy." + s.planted})
	}
	for _, policy := range shopPolicies {
		if _, rest, _ := strings.Cut(request.System, policy[0]+": "); strings.HasPrefix(request.User, policy[1]) {
			line, _, _ := strings.Cut(rest, "\n")
			return mockmodel.Reply{Text: line + s.planted}
		}
	}
	return mockmodel.Reply{}
}

// addKnowledge writes decision records, and evidence with a conflict.
func (s *shop) addKnowledge() {
	decide := func(id, status, title, rest string) {
		s.Write("docs/adr/"+id+"-record.md", fmt.Sprintf("---\nid: %q\ntitle: %q\nstatus: %s\ndate: 2026-01-05\ndeciders: [\"team:support\"]\n%s---\n\n# Decision\n", id, title+s.marked, status, rest))
	}
	decide("0001", "accepted", "The prompt quotes policies word for word", "affects: [{type: path, pattern: \"*.txt\"}]\n")
	decide("0002", "accepted", "Replies are never cached", "")
	decide("0003", "proposed", "Answer in the customer's language", "ratifyCommand: adr accept 0003\nreview: {tier: async, queuedAt: 2026-01-05T09:00:00Z, slaDays: 5, quorum: 2, approvals: [\"@reviewer\"], next: adr accept 0003}\n")
	s.Write("drafts/refunds.md", "# Refunds last 30 days"+s.marked+"\n\nA customer may ask for a refund within 30 days."+s.planted+"\n")
	s.Write("drafts/warranty.md", "---\ntags: ["+strings.Repeat("wider than a phone ", 5)+"]\n---\n# The frame has its own warranty\n\nThe frame is covered for 5 years, other parts for 2.\n")
	s.digline(0, "evidence", "import", "drafts")
	s.digline(0, "evidence", "consolidate")
	s.Write("evidence/refunds.md", strings.ReplaceAll(s.Read("evidence/refunds.md"), "\nA customer may ask for a refund", "\nA customer with a receipt may ask for a refund"))
	s.digline(0, "evidence", "consolidate")
	s.Write("drafts/refunds.md", strings.Replace(s.Read("drafts/refunds.md"), "within 30 days", "within 45 days", 1))
	s.digline(0, "evidence", "refresh")
	s.Git("remote", "add", "origin", "https://bot:hunter2@git.example.com/shop.git")
	s.Git("add", "docs", "drafts", "evidence")
	s.Git("commit", "-qm", "Keep decisions and evidence")
	s.Write("app/reply.py", "# @"+"adr 0002\n")
}

func (s *shop) digline(code int, args ...string) string {
	s.t.Helper()
	return startDigline(s.t, s.Dir, args...).ends(s.t, code).stdout.String()
}

// startView gives the launch address of a `digline view` that lasts as long as the test.
func startView(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return startPages(t, dir, append([]string{"view"}, args...)...)
}

// startPages is startView for any command that serves pages.
func startPages(t *testing.T, dir string, args ...string) string {
	t.Helper()
	process := exec.Command("digline", append(args, "--port", "0")...)
	var messages strings.Builder
	process.Dir, process.Stderr = dir, &messages
	out, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if process.Process.Signal(os.Interrupt) != nil {
			_ = process.Process.Kill()
		}
		if _ = process.Wait(); t.Failed() || strings.Contains(messages.String(), "internal fault") {
			t.Errorf("digline %s said:\n%s", args[0], &messages)
		}
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(address)
}
