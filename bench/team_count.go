//go:build unix

package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// counter counts the requests that are really new, with no help from digline.
// It runs the agent in this process, on a model that remembers what each case has asked.
type counter struct {
	// forgetsAfter is in days. Zero never forgets.
	forgetsAfter int
	model        shopModel
	known        map[string]remembered
}

type remembered struct {
	reply []byte
	day   int
}

var rubricLine = regexp.MustCompile(`rubric = "(.*)"`)

func rubricOf(files tree) string { return rubricLine.FindStringSubmatch(files["suite.toml"])[1] }

// count gives the requests of one run of the suite, and how many of them are new.
func (c *counter) count(files tree, day int) (all, fresh int) {
	if c.known == nil {
		c.known = map[string]remembered{}
	}
	caseID := ""
	post := func(path string, body []byte) []byte {
		key := string(body)
		if path != embeddingsPath {
			key += caseID
		}
		all++
		earlier, found := c.known[key]
		if !found || c.forgetsAfter > 0 && day-earlier.day >= c.forgetsAfter {
			fresh++
			c.known[key] = remembered{c.model.reply(path, body), day}
		}
		return c.known[key].reply
	}
	a := &agent{files: files.files(), post: post}
	a.index()
	for line := range strings.Lines(files["cases.jsonl"]) {
		caseID = gjson.Get(line, "id").Str
		graded := rubricOf(files) + a.answer(gjson.Get(line, "vars.q").Str)
		post(chatPath, fmt.Appendf(nil, `{"model":%q,"messages":[{"content":%q}]}`, judgeModel, graded))
	}
	return all, fresh
}

// totals is what the first commit and the history come to.
type totals struct {
	// all counts every request of every run, and changed leaves out the changes that alter no request.
	all, changed, fresh int
	// first counts the requests of the first commit.
	first int
}

func (c *counter) countHistory(first tree) (t totals) {
	t.first, t.fresh = c.count(first, 0)
	t.all, t.changed = t.first, t.first
	for _, s := range steps(first) {
		all, fresh := c.count(s.files, s.day)
		t.all, t.fresh = t.all+all, t.fresh+fresh
		if s.effect != sameRequests {
			t.changed += all
		}
	}
	return t
}
