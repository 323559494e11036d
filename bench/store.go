//go:build unix

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

func init() {
	benchmarks = append(benchmarks,
		benchmark{name: "compare", measure: compareLargeRuns}, benchmark{name: "list", measure: listManyRuns})
}

var layout = gitstore.Layout{Root: ".", Tenant: "default", Suite: "bench"}

func compareLargeRuns(b *bench) {
	application := serveApplication(answerTo)
	defer application.Close()
	b.writeSuite(manyCases, httpTarget(application)+fourChecks+fifthCheck)
	b.approve()
	run := must(filepath.Glob(filepath.Join(b.dir, layout.Run("2*"))))[0]
	// The interpreter itself, since a version manager's wrapper would add its own time.
	where := exec.Command("python3", "-c", "import sys; print(sys.executable)")
	const script = "import json, sys; both = [json.load(open(name)) for name in sys.argv[1:]]"
	load := b.program(strings.TrimSpace(string(must(where.Output()))), "-c", script, run, layout.Baseline())
	ours, theirs := b.sideBySide(b.diglineIn("compare"), load)
	b.compareTimes("`compare`, 10,000 cases × 5 checks", "Python's `json.load` of the two files", ours, theirs, 1, 0.5)
}

func listManyRuns(b *bench) {
	application := serveApplication(answerTo)
	defer application.Close()
	few, many := *b, *b
	few.dir, many.dir = filepath.Join(b.dir, "few"), filepath.Join(b.dir, "many")
	for side, runs := range map[*bench]int{&few: 10, &many: 1000} {
		side.writeSuite(1000, httpTarget(application)+fourChecks)
		side.git("init", "-q")
		side.git("add", "-A")
		side.git("commit", "-qm", "Add the suite")
		side.approve()
		side.storeEarlierRuns(runs - 1)
	}
	for _, work := range [][]string{{"list"}, {"compare", "--run", "latest"}} {
		ours, theirs := b.sideBySide(many.diglineIn(work...), few.diglineIn(work...))
		name := "`" + strings.Join(work, " ") + "`, 1,000 stored runs of 1,000 cases"
		b.compareTimes(name, "the same with 10 runs", ours, theirs, 3, 1.5)
	}
}

// storeEarlierRuns copies the one stored run, a minute earlier each time.
func (b *bench) storeEarlierRuns(n int) {
	store := must(gitstore.Open(b.dir, layout))
	run := must(store.ReadRun(must(store.List()).Runs[0].Key))
	for range n {
		run.CreatedAt = record.FormatTime(must(record.ParseTime(run.CreatedAt)).Add(-time.Minute))
		check(disk.Write(filepath.Join(b.dir, layout.Run(run.Key())), 0o600, gitstore.Document(run)))
	}
}
