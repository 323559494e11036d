//go:build unix

package main

import (
	"fmt"
	"strings"
)

func init() {
	benchmarks = append(benchmarks, benchmark{name: "decisions", measure: checkManyDecisions})
}

const decisionRecord = `---
id: "%04[1]d"
title: Decision number %[1]d about the service
status: %[2]s
date: 2026-01-02
deciders: ["team:maintainers"]
affects:
  - type: path
    pattern: "src/m%[3]d/**"
  - type: path
    pattern: "**/*_%[1]d.{go,ts}"
---

# Decision %[1]d

## Context

%[4]s`

func checkManyDecisions(b *bench) {
	const records, changed, modules = 1000, 3000, 300
	prose := strings.Repeat("We weighed several options for the service and chose the simplest one that works.\n", 25)
	for n := 1; n <= records; n++ {
		status := "accepted"
		if n%5 == 0 {
			status = "proposed"
		}
		b.write(fmt.Sprintf("docs/adr/%04d-decision.md", n), fmt.Sprintf(decisionRecord, n, status, n%modules, prose))
	}
	files := make([]string, changed)
	commit := func(version string) {
		for i := range files {
			line := fmt.Sprintf("func f%%[1]d_%d%s() int { return %%[1]d } // some words", i, version)
			source := "package m\n" + lines(70, line)
			if i%10 == 0 {
				source = fmt.Sprintf("// @adr %04d\n%s", i%records+1, source)
			}
			files[i] = fmt.Sprintf("src/m%d/file_%d.go", i%modules, i)
			b.write(files[i], source)
		}
		b.git("add", "-A")
		b.git("commit", "-qm", "Write version "+version)
	}
	b.git("init", "-q", "-b", "main")
	b.git("config", "gc.auto", "0")
	commit("a")
	b.git("switch", "-qc", "change")
	commit("b")
	b.git("gc", "-q")

	// With its output discarded, grep would stop at the first match.
	grep := b.program("grep", "-r", "@absent", "src", "docs").exiting(1)
	ours, theirs := b.sideBySide(b.diglineIn(append([]string{"decisions", "check", "--json"}, files...)...), grep)
	b.compareTimes("`decisions check`, 1,000 records, 3,000 named files", "`grep -r`", ours, theirs, 3, 0)
	ours, theirs = b.sideBySide(b.diglineIn("decisions", "check", "--json", "--base", "main"), grep)
	b.compareTimes("the same change, with `--base`", "`grep -r`", ours, theirs, 3, 0)
}
