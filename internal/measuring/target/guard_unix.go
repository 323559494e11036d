//go:build unix

package target

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// watchScript tracks process groups and kills those that remain when its input
// ends, which happens however digline dies.
const watchScript = `live=' '
while read -r change group; do
	case $change in
	+) live="$live$group " ;;
	-) live="${live%% $group *} ${live#* $group }" ;;
	esac
done
for group in $live; do kill -s KILL -- "-$group"; done`

// guard gives each child a process group that cannot outlive digline.
type guard struct {
	once    sync.Once
	watcher *exec.Cmd
	changes io.WriteCloser
}

// start starts cmd and returns the function that kills it and its descendants.
func (g *guard) start(cmd *exec.Cmd) (kill func(), err error) {
	g.once.Do(g.watch)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := cmd.Process.Pid
	g.tell('+', group)
	return func() {
		// Either fails only when there is nothing left to kill.
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = cmd.Process.Kill()
		g.tell('-', group)
	}, nil
}

// watch does nothing on a system without a shell, where groups are still
// killed on every exit that digline can observe.
func (g *guard) watch() {
	watcher := exec.Command("/bin/sh", "-c", watchScript)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	watcher.Env = []string{}
	if changes, err := watcher.StdinPipe(); err == nil && watcher.Start() == nil {
		g.watcher, g.changes = watcher, changes
	}
}

func (g *guard) tell(change rune, group int) {
	if g.watcher != nil {
		fmt.Fprintf(g.changes, "%c %d\n", change, group)
	}
}

func (g *guard) close() {
	g.once.Do(func() {})
	if g.watcher != nil {
		_ = g.changes.Close()
		_ = g.watcher.Wait()
	}
}
