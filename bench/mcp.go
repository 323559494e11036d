//go:build unix

package main

import (
	"bufio"
	"fmt"
	"log"
	"time"

	"github.com/tidwall/gjson"
)

// firstCall times one MCP tool of a server that has just started.
func (b *bench) firstCall(tool string) cost {
	server := b.metered(b.diglineIn("mcp"))
	requests, replies := must(server.StdinPipe()), bufio.NewReader(must(server.StdoutPipe()))
	check(server.Start())
	ask := func(message string) string {
		fmt.Fprintln(requests, message)
		return must(replies.ReadString('\n'))
	}
	ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	start := time.Now()
	reply := ask(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"` + tool + `","arguments":{}}}`)
	wall := time.Since(start)
	if result := gjson.Get(reply, "result"); !result.Exists() || result.Get("isError").Bool() {
		log.Panicf("%s: %s", tool, reply)
	}
	check(requests.Close())
	took := server.finish()
	took.wall = wall
	return took
}
