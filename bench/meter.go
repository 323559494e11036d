//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

func init() { roles["meter"] = meter }

// cost is what a whole process took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

func (c cost) String() string {
	return fmt.Sprintf("%s, %.0f MiB", formatTime(c.wall), c.peakMiB)
}

func formatTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

// command is a process to time, which must exit with the given code.
type command struct {
	dir   string
	args  []string
	env   []string
	stdin string
	exit  int
}

// diglineIn is a digline command in the benchmark's folder.
func (b *bench) diglineIn(args ...string) command {
	return command{dir: b.dir, args: append([]string{b.digline}, args...)}
}

// program is any other command in the benchmark's folder.
func (b *bench) program(args ...string) command { return command{dir: b.dir, args: args} }

func (c command) exiting(code int) command {
	c.exit = code
	return c
}

// process is a command under the meter.
type process struct {
	*exec.Cmd
	exit     int
	figures  string
	messages bytes.Buffer
}

func (b *bench) metered(c command) *process {
	p := &process{exit: c.exit, figures: filepath.Join(b.scratch, "figures")}
	p.Cmd = exec.Command(b.self, append([]string{"meter", p.figures}, c.args...)...)
	p.Dir, p.Env, p.Stderr = c.dir, append(os.Environ(), c.env...), &p.messages
	return p
}

// finish waits for a process that was started, and gives its cost.
func (p *process) finish() (took cost) {
	var exit int
	err := p.Wait()
	if err == nil {
		_, err = fmt.Sscan(string(must(os.ReadFile(p.figures))), &exit, &took.wall, &took.cpu, &took.peakMiB)
	}
	if err != nil || exit != p.exit {
		log.Panicf("%.200s: exit %d, want %d (%v)\n%s", fmt.Sprint(p.Args[3:]), exit, p.exit, err, &p.messages)
	}
	return took
}

// once runs a command and measures it.
func (b *bench) once(c command) cost {
	p := b.metered(c)
	p.Stdin = strings.NewReader(c.stdin)
	check(p.Start())
	return p.finish()
}

// meter runs a command from a fresh process, because a child's peak memory
// starts at its parent's. It passes an interrupt on, and writes the figures to a file.
func meter(args []string) {
	child := exec.Command(args[1], args[2:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	start := time.Now()
	check(child.Start())
	go func() { _ = child.Process.Signal(<-interrupts) }()
	if err := child.Wait(); !errors.As(err, new(*exec.ExitError)) {
		check(err)
	}
	wall, state := time.Since(start), child.ProcessState
	peakMiB := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // it counts bytes
		peakMiB /= 1024
	}
	cpu := state.UserTime() + state.SystemTime()
	check(os.WriteFile(args[0], fmt.Appendln(nil, state.ExitCode(), int64(wall), int64(cpu), peakMiB), 0o666))
}

// sideBySide runs two commands in turn, after one round to warm the caches, and gives each one's median.
func (b *bench) sideBySide(ours, theirs command) (cost, cost) {
	var left, right []cost
	for range b.rounds + 1 {
		left, right = append(left, b.once(ours)), append(right, b.once(theirs))
	}
	return median(left[1:]), median(right[1:])
}

// timed gives the median of a command over some rounds.
func (b *bench) timed(c command, rounds int) cost {
	costs := make([]cost, rounds)
	for i := range costs {
		costs[i] = b.once(c)
	}
	return median(costs)
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
	return costs[len(costs)/2]
}
