//go:build unix

package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
)

// This file is the agent's repository and what its team does to it.

const (
	historyDays = 60
	judgeModel  = "gpt-4o-mini"
	rubric      = "The reply is courteous."
)

var products = strings.Fields("kettle toaster blender lamp sofa mirror carpet pillow heater radio")

// tree is the files of one commit.
type tree map[string]string

func (t tree) files() fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range t {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func (t tree) writeTo(dir string) {
	for name, text := range t {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

const shopSuite = `[suite]
name = "shop"
cases = "cases.jsonl"
concurrency = 2

[target]
type = "command"
protocol = "jsonl"
command = [%q, "shop-agent"]

[replay]
env = { OPENAI_BASE_URL = %q }

[[assertions]]
type = "llm_rubric"
name = "courteous"
rubric = %q
threshold = 0.7
tolerance = 0.15
judge = { model = "openai/%s", base_url = %[2]q, api_key_env = "OPENAI_API_KEY" }
`

func shopCase(id, question, needle string) string {
	const format = `{"id": %q, "vars": {"q": %q}, "assertions": [{"type": "contains", "needle": %q}]}` + "\n"
	return fmt.Sprintf(format, id, question, needle)
}

// firstTree has 30 cases: ten for each of the agent's routes.
func firstTree(program, model string) tree {
	const conduct = "Be polite.\nQuote what you are given.\n"
	t := tree{
		"suite.toml":           fmt.Sprintf(shopSuite, program, model, rubric, judgeModel),
		"settings.json":        `{"temperature": 0.7, "chunk_lines": 2, "chunk_prefix": "", "order_field": "status"}`,
		"prompts/router.txt":   "Route the question.\nrefund: refunds\ndeliver: shipping\nORD-: orders\n",
		"prompts/refunds.txt":  "You handle refunds.\n" + conduct,
		"prompts/shipping.txt": "You handle shipping.\n" + conduct,
		"prompts/orders.txt":   "You handle orders.\n" + conduct,
		"tools/lookup.json":    `{"type":"function","function":{"name":"lookup","description":"An order's status"}}`,
		"reply.tmpl":           "{{.}}\n",
		"style.css":            "body { margin: 0 }\n",
		"README.md":            "# Shop\n",
	}
	var orders []string
	for i, product := range products {
		window, delay := fmt.Sprintf("%d days", 20+i), fmt.Sprintf("%d hours", 40+i)
		order, place := fmt.Sprint("ORD-", 100+i), fmt.Sprint("depot ", 10+i)
		t["handbook/refunds.txt"] += fmt.Sprintf("To refund a %s:\nask within %s.\n", product, window)
		t["handbook/shipping.txt"] += fmt.Sprintf("To deliver a %s:\nwe need %s.\n", product, delay)
		orders = append(orders, fmt.Sprintf(`%q: {"status": "It is at %s.", "payment": "It is paid."}`, order, place))
		t["cases.jsonl"] += shopCase("refund-"+product, "Can you refund my "+product+"?", window) +
			shopCase("deliver-"+product, "When do you deliver a "+product+"?", delay) +
			shopCase(order, "Where is "+order+"?", place)
	}
	t["tools/orders.json"] = "{" + strings.Join(orders, ",\n") + "}\n"
	return t
}

// effect is what a change does.
type effect int

const (
	// sameRequests leaves every request as it was.
	sameRequests effect = iota
	// harmless changes requests, and merges without a promotion.
	harmless
	// promoted changes requests or cases, and comes with a promotion.
	promoted
	// regression is never merged.
	regression
)

// change replaces old in a file, or appends to it when old is empty.
type change struct {
	effect                effect
	name, file, old, with string
}

func (c change) applyTo(before tree) tree {
	after := maps.Clone(before)
	switch {
	case c.old == "":
		after[c.file] += c.with
	case strings.Contains(before[c.file], c.old):
		after[c.file] = strings.Replace(before[c.file], c.old, c.with, 1)
	default:
		log.Panicf("%s: %s does not hold %q", c.name, c.file, c.old)
	}
	return after
}

func cssEdit(rule string) change { return change{sameRequests, "CSS", "style.css", "", rule + "\n"} }

func newCase(id, question, needle string) change {
	return change{promoted, "a new case", "cases.jsonl", "", shopCase(id, question, needle)}
}

// history is spread evenly over historyDays.
var history = []change{
	cssEdit("p { color: navy }"),
	{harmless, "reword a prompt", "prompts/refunds.txt", "You handle", "You look after"},
	{sameRequests, "README", "README.md", "", "It answers customers.\n"},
	{regression, "a prompt loses its instruction", "prompts/shipping.txt", "Quote what you are given.\n", ""},
	{harmless, "reword a passage", "handbook/refunds.txt", "ask within 21", "write within 21"},
	newCase("refund-again", "I want to refund a lamp.", "23 days"),
	{sameRequests, "a comment in the code", "reply.tmpl", "", "{{/* Shown in the chat window. */}}\n"},
	{regression, "a passage states a wrong fact", "handbook/refunds.txt", "24 days", "14 days"},
	{harmless, "reword the tool", "tools/lookup.json", "An order's status", "The status of an order"},
	cssEdit("a { color: teal }"),
	{regression, "the chunker parts a heading from its fact", "settings.json", `lines": 2`, `lines": 1`},
	{harmless, "the code adds a signature", "reply.tmpl", "{{.}}", "{{.}} Yours, the shop."},
	{harmless, "reword the router", "prompts/router.txt", "the question", "this question"},
	{regression, "the tool returns the wrong field", "settings.json", `"status"`, `"payment"`},
	cssEdit("h1 { font-size: 2em }"),
	{promoted, "reword a prompt", "prompts/orders.txt", "You handle", "You track"},
	{regression, "the code cuts answers short", "reply.tmpl", "{{.}}", "{{slice . 0 30}}"},
	{harmless, "the chunker labels its chunks", "settings.json", `prefix": ""`, `prefix": "Handbook. "`},
	cssEdit("li { margin: 1px }"),
	{sameRequests, "reformat the settings", "settings.json", ", ", ",\n "},
	{regression, "a prompt loses its manners", "prompts/refunds.txt", "Be polite.\n", ""},
	{harmless, "an order moves on", "tools/orders.json", "It is at depot 12", "It has reached depot 12"},
	{promoted, "edit the rubric", "suite.toml", rubric, "The reply is courteous and calm."},
	cssEdit("img { border: 0 }"),
	{regression, "the router loses a route", "prompts/router.txt", "ORD-: orders\n", ""},
	{harmless, "reword a prompt", "prompts/shipping.txt", "You handle", "You explain"},
	{sameRequests, "refactor the code", "reply.tmpl", "{{.}}", "{{$reply := .}}{{$reply}}"},
	newCase("deliver-again", "How fast do you deliver a radio?", "49 hours"),
	{regression, "the tool's description misleads", "tools/lookup.json", "The status", "The price"},
	{harmless, "lower the temperature", "settings.json", "0.7", "0.5"},
	cssEdit("table { width: 100% }"),
	{harmless, "reword a passage", "handbook/shipping.txt", "we need 45", "it takes 45"},
	{regression, "a passage is lost", "handbook/shipping.txt", "To deliver a kettle:\nwe need 40 hours.\n", ""},
	{harmless, "undo the rewording of a prompt", "prompts/refunds.txt", "You look after", "You handle"},
	{sameRequests, "README", "README.md", "", "Run it with care.\n"},
	cssEdit("nav { float: left }"),
}

// step is a change on its day, with the files that it leads to.
type step struct {
	change
	day   int
	files tree
}

func steps(main tree) (all []step) {
	for i, c := range history {
		all = append(all, step{c, (i + 1) * historyDays / len(history), c.applyTo(main)})
		if c.effect != regression {
			main = all[i].files
		}
	}
	return all
}
