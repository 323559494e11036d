//go:build unix

package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

func init() { benchmarks = append(benchmarks, benchmark{name: "capture", measure: listLargeLog}) }

const captureTable = `
[target]
type = "command"
command = ["true"]
[[assertions]]
type = "contains"
needle = "am"
[capture]
log = "large.jsonl"
cases_file = "cases.jsonl"
repository = "private"
explicit = { spam = "spam", ham = "ham" }
`

func listLargeLog(b *bench) {
	const rows, candidates = 1_000_000, 20_000
	b.writeSuite(1, captureTable)
	b.writeLog("large.jsonl", rows, candidates)
	b.writeLog("small.jsonl", rows/10, candidates)
	const work = "`capture`, 1,000,000 rows, 20,000 candidates"
	large, small := b.diglineIn("capture"), b.diglineIn("capture", "--log", "small.jsonl")
	b.compareMemory(work, "a tenth of the rows, as many candidates", b.once(large), b.once(small), 1.5)
	if _, err := exec.LookPath("jq"); err != nil {
		log.Println("jq is not on the PATH, so capture is not timed")
		return
	}
	ours, theirs := b.sideBySide(large, b.program("jq", "-c", ".", "large.jsonl"))
	b.compareTimes(work, "`jq -c .`", ours, theirs, 1, 0.5)
}

// writeLog labels every row, and spreads the failures evenly.
func (b *bench) writeLog(name string, rows, failures int) {
	const row = `{"source_id":"m%d","vars":{"subject":"Order %[1]d",` +
		`"text":"Could you tell me where order %[1]d is now?"},"verdict":"ham","label":%q,"labelled_at":%q}` + "\n"
	file := must(os.Create(filepath.Join(b.dir, name)))
	text := bufio.NewWriter(file)
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	for i := range rows {
		label := "ham"
		if i%(rows/failures) == 0 {
			label = "spam"
		}
		fmt.Fprintf(text, row, i, label, start.Add(time.Duration(i)*time.Second).Format(time.RFC3339))
	}
	check(text.Flush())
	check(file.Close())
}
