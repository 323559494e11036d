//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"time"
)

func init() {
	benchmarks = append(benchmarks,
		benchmark{name: "hook", measure: hookInLargeTree},
		benchmark{name: "audit", measure: auditLongHistory},
		benchmark{name: "audit-deep", measure: auditDeepHistory})
}

func hookInLargeTree(b *bench) {
	application := serveApplication(answerTo)
	defer application.Close()
	for i := range 50_000 {
		b.write(fmt.Sprintf("src/m%d/p%d/f%d.py", i/1000, i/25%40, i), fmt.Sprintln("value =", i))
	}
	b.write("prompt.txt", "first\n")
	// No watch, so that every file is an input: the most that a hook can have to do.
	b.writeSuite(100, "artifacts = [\"prompt.txt\"]\n"+httpTarget(application)+fourChecks)
	time.Sleep(time.Second) // git rereads files as young as its index
	b.git("init", "-q")
	b.git("config", "gc.auto", "0")
	b.git("add", "-A")
	b.approve()
	b.git("add", "-A")
	b.git("commit", "-qm", "Approve")
	b.git("repack", "-adq")
	status := b.program("git", "status", "--porcelain")

	const watchesNothing = "[suite]\nname = \"stamp\"\ncases = \"../cases.jsonl\"\nwatch = []\n"
	b.write("stamp/suite.toml", watchesNothing+httpTarget(application)+fourChecks)
	b.git("add", "-A")
	b.git("commit", "-qm", "Add a suite that watches nothing")
	time.Sleep(time.Second)
	// A clean tree is the slow one: every file has to be looked at.
	ours, theirs := b.sideBySide(b.diglineIn("run", "--suite", "stamp", "--case", "case-1"), status)
	b.compareTimes("the dirty stamp, as a whole `run` of one case, 50,000 tracked files",
		"`git status`", ours, theirs, 2, 1)

	b.write("prompt.txt", "second\n")
	b.once(b.diglineIn("check"))
	time.Sleep(time.Second)
	b.git("add", "-A")
	ours, theirs = b.sideBySide(b.diglineIn("hook", "pre-commit"), status)
	b.compareTimes("pre-commit with a matching run, 50,000 tracked files, all of them inputs",
		"`git status`", ours, theirs, 2, 0.5)
}

func auditLongHistory(b *bench) {
	ours, theirs := b.auditOf(func(i int) []string {
		return []string{fmt.Sprintf("src/p%d/f%d.py", i%40, i%1000)}
	})
	b.compareTimes("`audit`, 20,000 commits of one file, 20 of them promotions",
		"`git log -- path`", ours, theirs, 10, 1)
}

func auditDeepHistory(b *bench) {
	random := rand.New(rand.NewPCG(1, 1))
	ours, theirs := b.auditOf(func(int) (files []string) {
		for range 3 {
			folder := fmt.Sprintf("src/a%d/b%d/c%d", random.IntN(8), random.IntN(8), random.IntN(8))
			files = append(files, fmt.Sprintf("%s/f%d.py", folder, random.IntN(20)))
		}
		return files
	})
	b.compareTimes("`audit`, 20,000 commits of three files, four folders deep",
		"`git log -- path`", ours, theirs, 10, 1)
}

// auditOf times a history in which commit i changes filesOf(i).
func (b *bench) auditOf(filesOf func(i int) []string) (ours, theirs cost) {
	const promotions, between = 20, 999
	application := serveApplication(answerTo)
	defer application.Close()
	b.git("init", "-q", "-b", "main")
	b.git("config", "gc.auto", "0")
	b.writeSuite(100, "artifacts = [\"prompt.txt\"]\nwatch = []\n"+httpTarget(application)+fourChecks)
	for p := range promotions {
		b.write("prompt.txt", fmt.Sprintln("version", p))
		b.once(b.diglineIn("run"))
		b.once(b.diglineIn("promote", "--commit", "-m", "Approve"))
		b.addCommits(p*between, between, filesOf)
	}
	b.git("repack", "-adfq")
	return b.sideBySide(b.diglineIn("audit"), b.program("git", "log", "--", layout.Baseline()))
}

// addCommits adds commits that change files outside the suite.
func (b *bench) addCommits(first, n int, filesOf func(i int) []string) {
	var stream strings.Builder
	stream.WriteString("reset refs/heads/main\nfrom refs/heads/main^0\n")
	for i := first; i < first+n; i++ {
		content := fmt.Sprintln("value =", i)
		stream.WriteString("commit refs/heads/main\n")
		fmt.Fprintf(&stream, "committer bench <bench@example.invalid> %d +0000\ndata 5\nEdit\n", time.Now().Unix())
		for _, file := range filesOf(i) {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s", file, len(content), content)
		}
	}
	importer := exec.Command("git", "fast-import", "--quiet")
	importer.Dir, importer.Stdin = b.dir, strings.NewReader(stream.String())
	check(importer.Run())
	b.git("reset", "-q", "--hard")
}
