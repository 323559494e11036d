package decision

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const adrkitRecord = `---
id: "0012"
title: Use UTC
status: accepted
date: 2027-01-02
deciders: ["team:maintainers"]
affects:
  - {type: path, pattern: "src/**"}
---
`

func TestDialectsAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{adrkitRecord, "accepted"},
		{"\n---\nID: 0012\nTitle: Use UTC\nStatus: Accepted\nDate: 2 January 2027\nDeciders: a@example.com, team:b\ntags: {any: thing}\nsupersedes:\n...\n", "accepted"},
		{"---\n# optional\nstatus: \"superseded by ADR-0123\"\ndate: 01/02/2027\ndecision-makers: the team\n---\n# Use UTC\n", "superseded 0123"},
		{"---\nid: use-utc\nparent: Decisions\n---\n# ADR-0012: Use UTC\n\n**Status:** ✅ Accepted\n", "accepted"},
		{"# Use UTC\n\n* Status: rejected <!-- optional -->\n\n## Options\n\n* Status: accepted\n", "rejected"},
		{"# Use UTC\n\n- status: superseded on 2027-01-02\n", "superseded"},
		{"# 12. Use UTC\n\nDate: 02/01/2027\n\n## Status\n\nAccepted\n\nAmends [3. Time](0003-time.md)\n\n## Context\n\nRejected ideas\n", "accepted"},
		{"# 12. Use UTC\n\n## Status\n\nSuperceded by [14. Use TAI (mostly)](0014-use-tai.md)\n", "superseded 0014"},
		{"Use UTC\n=======\n\nSTATUS\n------\n\n_Proposed_\n\nAccepted on Monday\n", "accepted"},
		{"# Use UTC\n## Status\nAccepted, in place of the\ndeprecated clock.\n\nProposed by the maintainer.\n", "accepted"},
		{"# Use UTC\n## Status\nAccepted 2027-01-02\nsuperseded by 14\n", "superseded 0014"},
		{"# Use UTC\n## Status\nAccepted on Monday\nSuperseded by [14](0014-tai.md)\n", "superseded 0014"},
		{"# Use UTC\n## Status\n- accepted by the board\n- deprecated since May\n", "deprecated"},
		{"# Use UTC\n## Status\nAccepted by the board.\nSuperseded.\n", "superseded"},
		{"# Use UTC\n## Status\nAccepted\n\nSuperseded in part by ADR 14\n", "accepted"},
		{"# Use UTC\n## Status\nAccepted\n\nSuperseded drafts are in the wiki.\n", "accepted"},
		{"# Use UTC\n## Status\nAccepted\n\nRejected options are below.\n", "accepted"},
		{"# Use UTC\n## Status\nThe first draft was\nsuperseded by this one.\n\nAccepted\n", "accepted"},
		{"# Use UTC\n## Status\n~~Accepted~~ Superseded by ADR 14\n", "superseded 0014"},
		{"# Use UTC\n\n| Field | Value |\n|---|---|\n| Status | Accepted |\n", "accepted"},
		{"# Use UTC\n```\n## Status\nRejected\n```\n## Status: Deprecated\n", "deprecated"},
	} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.text)
		for _, saved := range []string{c.text, "\ufeff" + c.text, wide, strings.ReplaceAll(c.text, "\n", " \r\n"), strings.TrimSpace(c.text)} {
			e := parse("docs/adr/0012-use-utc.md", []byte(saved))
			if got := strings.TrimSpace(string(e.status) + " " + e.supersededBy); got != c.want || e.id != "0012" || e.title != "Use UTC" || len(e.findings) > 0 {
				t.Errorf("%q: got %s %q %s %+v, want %s", saved, e.id, e.title, got, e.findings, c.want)
			}
		}
	}
}

func TestWrappingAStatusParagraphChangesNothing(t *testing.T) {
	for _, paragraph := range []string{
		"Accepted. It replaces the local clock, which was superseded by ADR 7 last year.",
		"Accepted on 2027-01-02, and the older record is now marked Superseded.",
		"Accepted; a cache was **rejected** by the board and the old clock is deprecated.",
		"Accepted in place of [3](0003-time.md) (superseded by this record), which amends 99.",
	} {
		words := strings.Fields(paragraph)
		for i := range words {
			for _, prefix := range []string{"", "> "} {
				wrapped := prefix + strings.Join(words[:i], " ") + "\n" + prefix + strings.Join(words[i:], " ")
				e := parse("0012-a.md", []byte("# Use UTC\n## Status\n"+wrapped))
				if e.status != Accepted || len(e.links) > 0 {
					t.Errorf("%q: got %s, with links %v", wrapped, e.status, e.links)
				}
			}
		}
	}
}

func TestRecordsMayShareADate(t *testing.T) {
	for _, dates := range [][2]string{
		{"20270102", "20270102"}, {"2027-01-02", "2027-01-02"}, {"2027-01-02", "2027-03-04"},
		{"2027_01_02", "2027.01.02"}, {"2027-01", "2027-01"},
	} {
		const text = "---\nstatus: accepted\naffects: [{type: path, pattern: a.go}]\n---\n# A rule\n"
		one, other := parse(dates[0]+"-a.md", []byte(text)), parse(dates[1]+"-b.md", []byte(text))
		both := newCorpus([]*entry{one, other}, nil)
		if found := both.findings(); len(found) > 0 || len(decide(both, nil, []string{"a.go"}, nil)) != 2 {
			t.Errorf("%v: %+v", dates, found)
		}
		// Deleting one and adding the other is no edit of the first.
		got := decide(newCorpus([]*entry{other}, nil), []*entry{one}, []string{one.path, other.path, "a.go"}, nil)
		if len(got) != 2 || got[0].ChangedHere != "deleted" {
			t.Errorf("%v: got %d decisions, the first %+v", dates, len(got), got[0])
		}
	}
	numbered := newCorpus([]*entry{{id: "2027", path: "2027-a.md"}, {id: "2027", path: "2027-b.md"}}, nil)
	if found := numbered.findings(); len(found) != 2 || found[0].Rule != "unique-id" {
		t.Errorf("two records of one number gave %+v", found)
	}
}

func TestFindings(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"title: Use UTC", "title: Go", "3 error invalid-size"},
		{"date: 2027-01-02\n", "", "2 error required-field"},
		{"2027-01-02", "2027-02-30", "5 error invalid-format"},
		{"accepted", "acepted", "4 error invalid-enum-value"},
		{"accepted", "superseded", "4 error superseded-requires-supersededBy"},
		{"accepted", "accepted\nsupersededBy: other:0001", "4 error supersededBy-requires-superseded-status"},
		{"accepted", "accepted\nrelatesTo: [7]", "5 error dangling-relatesTo"},
		{"accepted", "accepted\nprovenance: {authoredBy: agent-drafted}", "5 error agent-accepted-requires-ratifier"},
		{"accepted", "accepted\nreversibility: one-way-door\nreview: {tier: auto}", "6 error one-way-door-disallows-auto"},
		{"accepted", "accepted\nreview: {quorum: 0}", "5 error invalid-size"},
		{"accepted", "accepted\nreview: {quorum: 2, approvals: [\"@a\", \"@A\"]}", "5 warn accepted-without-quorum"},
		{"accepted", "accepted\nreview: {objections: [{by: \"@a\"}]}", "5 warn accepted-with-objections"},
		{`["team:maintainers"]`, "[]", "6 error accepted-requires-decider-unless-imported"},
		{"team:maintainers", "the team", "6 error invalid-format"},
		{`"team:maintainers"`, "@maintainer", "6 error frontmatter-parse"},
		{`"0012"`, `"0013"`, "2 warn id-differs-from-file"},
		{"affects", "afects", "7 warn affects-misspelled"},
		{"type: path", "type: paths", "8 error invalid-enum-value"},
		{`{type: path, pattern: "src/**"}`, "src/**", "8 error invalid-type"},
		{`"src/**"`, `"src/**", negate: "no"`, "8 error invalid-type"},
		{`"src/**"`, `"src/**", repo: other`, "8 info affects-other-repo"},
		{"src/**", "/src/**", "8 warn affects-bad-pattern"},
		{"}\n---", "}", "1 error frontmatter-parse"},
		{"UTC", "caf\xe9", "3 error frontmatter-parse"},
		{"UTC", strings.Repeat("x", maxRecordBytes), "0 error file-read"},
		{adrkitRecord, "# Use UTC\n* Status: on hold", "0 warn status-unknown"},
	} {
		e := parse("0012-a.md", []byte(strings.Replace(adrkitRecord, c.old, c.replacement, 1)))
		var got []string
		for _, f := range newCorpus([]*entry{e}, nil).findings() {
			got = append(got, fmt.Sprintf("%d %s %s", f.Line, f.Severity, f.Rule))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%.60q: got %q, want %s", c.replacement, got, c.want)
		}
	}
}

func TestFileNames(t *testing.T) {
	for name, want := range map[string]string{
		"0012-a.md": "0012", "012_a.MD": "0012", "ADR-12 a.markdown": "0012", "20270102-a.md": "20270102", "0000-use-madr.md": "0000",
		"2027-01-02-a.md": "2027-01-02", "0012-10-20-rule.md": "0012", "202701021200-a.md": "202701021200",
		"0003-prompt-templates.md": "0003", "0000-template.md": "", "adr-template.md": "", "README.md": "", "0012-a.png": "", "2fa.md": "",
	} {
		if got := idOfFile("docs/adr/" + name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(adrkitRecord)
	f.Add("# 1. A\n## Status\nSuperseded by [2](0002-b.md)\n")
	f.Add("---\nreview: {objections: [{resolved: [1]}], queuedAt: 1}\n---")
	f.Fuzz(func(t *testing.T, text string) {
		if e := parse("0001-a.md", []byte(text)); e.id == "" || e.status == "" && len(e.findings) == 0 {
			t.Errorf("passed over in silence: %+v", e)
		}
	})
}
