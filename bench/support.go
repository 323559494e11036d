//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// This file is a support application and its suite, with the variety of real ones.

func init() { roles["support-worker"] = supportWorker }

const supportChecks = `
[[assertions]]
type = "contains"
needle = "northwind"
case_sensitive = false
[[assertions]]
type = "regex"
name = "cites_an_order"
pattern = '\bORD-\d{6}\b'
[[assertions]]
type = "pii_absent"
[[assertions]]
type = "levenshtein"
threshold = 0.3
tolerance = 0.05
[[assertions]]
type = "accuracy"
over = "cites_an_order"
threshold = 0.8
tolerance = 0.01
by_group = true
`

var supportWords = strings.Fields(`a the of to within unless customer refund delivery bundle invoice warranty repair
	agent must never promise working days receipt damaged returned shipping address payment account discount cancelled
	subscription escalate café Größe 返品 "urgent" <b>now</b> 20% yes, it's`)

func sentence(random *rand.Rand, words int) string {
	chosen := make([]string, words)
	for i := range chosen {
		chosen[i] = supportWords[random.IntN(len(supportWords))]
	}
	return strings.Join(chosen, " ")
}

type supportCase struct {
	ID         string              `json:"id"`
	Vars       map[string]string   `json:"vars"`
	Expected   string              `json:"expected"`
	Label      string              `json:"label"`
	Group      string              `json:"group"`
	Assertions []map[string]string `json:"assertions,omitempty" yaml:",omitempty"`
}

// supportCases has ids in no order, groups that grow in number with the suite,
// and a check of its own on every fifth case.
func supportCases(n int) []supportCase {
	random := rand.New(rand.NewPCG(3, 4))
	cases := make([]supportCase, n)
	for i := range cases {
		group, order := fmt.Sprint("shop-", random.IntN(2+n/200)), fmt.Sprintf("ORD-%06d", random.IntN(1e6))
		question := order + ": " + sentence(random, 5+random.IntN(30)) + "?"
		cases[i] = supportCase{
			ID: fmt.Sprintf("%s/ticket-%012x", group, random.Int64N(1<<48)), Group: group,
			Vars: map[string]string{"q": question}, Expected: supportAnswer(question, 0),
			Label: []string{"positive", "negative"}[random.IntN(2)],
		}
		switch i % 10 {
		case 0:
			cases[i].Assertions = []map[string]string{{"type": "contains", "name": "right_order", "needle": order}}
		case 5:
			pattern := `(?i)\b` + order + `\b`
			cases[i].Assertions = []map[string]string{{"type": "regex", "name": "right_order", "pattern": pattern}}
		}
	}
	return cases
}

// supportAnswer gets some answers wrong: in each version, a few more.
func supportAnswer(question string, version int) string {
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(question))), 5))
	order, _, _ := strings.Cut(question, ":")
	if random.IntN(100) < 5*version {
		return "Sorry, I cannot help. Write to help@example.invalid"
	}
	return fmt.Sprintf("About %s: %s.\n\nNorthwind Support", order, sentence(random, 10+random.IntN(40)))
}

// supportWorker speaks the jsonl protocol, as the version that prompt.txt names.
func supportWorker([]string) {
	var version int
	must(fmt.Sscanf(string(must(os.ReadFile("prompt.txt"))), "Version %d", &version))
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		answer := supportAnswer(gjson.GetBytes(requests.Bytes(), "vars.q").Str, version)
		fmt.Printf("{\"output\": %s}\n", must(json.Marshal(answer)))
	}
}

// writeSupportCases writes the same cases in each format, but for the checks that CSV cannot hold.
func (b *bench) writeSupportCases(cases []supportCase) {
	var jsonl, documents, sheet bytes.Buffer
	rows := [][]string{{"id", "q", "expected", "label", "group"}}
	for i, c := range cases {
		fmt.Fprintf(&jsonl, "%s\n", must(json.Marshal(c)))
		documents.Write(must(yaml.Marshal(cases[i : i+1])))
		rows = append(rows, []string{c.ID, c.Vars["q"], c.Expected, c.Label, c.Group})
	}
	check(csv.NewWriter(&sheet).WriteAll(rows))
	b.write("cases.jsonl", jsonl.String())
	b.write("cases.json", string(must(json.Marshal(cases))))
	b.write("cases.yaml", documents.String())
	b.write("cases.csv", sheet.String())
}
