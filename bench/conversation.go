//go:build unix

package main

import (
	"fmt"
	"time"
)

func init() {
	benchmarks = append(benchmarks, benchmark{name: "run-conversations", measure: runConversations})
}

func runConversations(b *bench) {
	const cases, turns, workers, delay = 1000, 5, 64, 50 * time.Millisecond
	m := serveModel(delay)
	defer m.Close()
	b.write("prompt.txt", "Answer {message}")
	b.writeSuite(0, fmt.Sprintln("concurrency =", workers)+providerTarget("openai", m.Server)+fourChecks)
	b.write("cases.jsonl", lines(cases, `{"id": "case-%[1]d", "turns": ["one", "two", "three", "four", "case %[1]d"]}`))
	m.expect(cases*turns*b.rounds, func() {
		took := b.timed(b.diglineIn("run"), b.rounds)
		alone := cost{wall: (cases + workers - 1) / workers * turns * delay}
		const work = "`run`, 1,000 conversations of 5 turns, 50 ms each, concurrency 64"
		b.compareTimes(work, "the delay alone", took, alone, 1.3, 1.1)
	})
}
