package heapfloor

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestThePaceFollowsTheHeap(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set")
	}
	await := func(what string, holds func(percent uint64) bool) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 1000 {
			runtime.GC()
			if metrics.Read(percent); holds(percent[0].Value.Uint64()) {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatalf("%s: GOGC is %d", what, percent[0].Value.Uint64())
	}
	held := make([]byte, 2*floor)
	await("a large heap", func(percent uint64) bool { return percent == 100 })
	runtime.KeepAlive(held)
	await("a small heap", func(percent uint64) bool { return percent > 500 })
}
