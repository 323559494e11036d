//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

func init() {
	benchmarks = append(benchmarks, benchmark{name: "evidence", measure: consolidateOneEdit})
}

func consolidateOneEdit(b *bench) {
	const units = 10_000
	const text = "---\nformat: 1\nid: rule-%d\nkind: rule\ntitle: Rule %[1]d\ntags: [area-%d]\n---\n\n%s.\n"
	random := rand.New(rand.NewPCG(1, 2))
	writeUnit := func(n int) {
		b.write(fmt.Sprintf("evidence/rule-%d.md", n), fmt.Sprintf(text, n, n%50, sentence(random, 80)))
	}
	b.git("init", "-q")
	for n := range units {
		writeUnit(n)
	}
	consolidate := b.diglineIn("evidence", "consolidate")
	var first, edit []cost
	for round := range b.rounds {
		check(os.RemoveAll(filepath.Join(b.dir, "evidence", ".snapshot")))
		check(os.RemoveAll(filepath.Join(b.dir, "evidence", "manifest.json")))
		first = append(first, b.once(consolidate))
		writeUnit(round)
		edit = append(edit, b.once(consolidate))
	}
	b.compareTimes("`evidence consolidate`, one edit among 10,000 units", "the first consolidation",
		median(edit), median(first), 0.2, 0)
}
