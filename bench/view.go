//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"time"
)

func init() { benchmarks = append(benchmarks, benchmark{name: "view", measure: serveLargeComparison}) }

// serveLargeComparison takes the worst case for a page: every case has got worse.
func serveLargeComparison(b *bench) {
	const mostBytes = 500_000
	application := serveApplication(answerTo)
	defer application.Close()
	b.writeSuite(manyCases, httpTarget(application)+fourChecks+fifthCheck)
	b.approve()
	b.write("cases.jsonl", lines(manyCases, `{"id": "case-%[1]d", "vars": {"q": "ERROR %[1]d"}}`))
	b.once(b.diglineIn("run"))

	var pages, commands []cost
	size := 0
	for range b.rounds + 1 {
		took, page := b.firstVisit("/suites/suite.toml")
		size = len(page)
		if !strings.Contains(page, "10000 of 10000 cases got worse") || !strings.Contains(page, `rel="next"`) {
			log.Panicf("not the first page of the comparison: %s", page)
		}
		pages, commands = append(pages, took), append(commands, b.once(b.diglineIn("compare").exiting(1)))
	}
	const work = "`view`, a comparison of 10,000 cases that all got worse"
	b.compareTimes(work, "`compare`", median(pages[1:]), median(commands[1:]), 2, 1)
	sent := fmt.Sprintf("%d KB", size/1000)
	b.ratios = append(b.ratios, ratio{work, "the limit on a page", sent, "500 KB", float64(size) / mostBytes, 1, 0})
}

// firstVisit times one page of a server that has just started, and so has nothing in memory.
func (b *bench) firstVisit(path string) (cost, string) {
	server := b.metered(b.diglineIn("view", "--port", "0"))
	printed := must(server.StdoutPipe())
	check(server.Start())
	address := strings.TrimSpace(must(bufio.NewReader(printed).ReadString('\n')))
	origin, _, _ := strings.Cut(address, "/?")
	client := &http.Client{Jar: must(cookiejar.New(nil))}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	get := func(address string) (int, string) {
		response, err := client.Get(address)
		check(err)
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	get(address)
	start := time.Now()
	status, page := get(origin + path)
	wall := time.Since(start)
	check(server.Process.Signal(os.Interrupt))
	took := server.finish()
	took.wall = wall
	if status != http.StatusOK {
		log.Panicf("%s: status %d: %s", path, status, page)
	}
	return took, page
}
