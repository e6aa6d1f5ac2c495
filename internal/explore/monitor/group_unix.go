//go:build unix

package monitor

import (
	"os"
	"syscall"
)

// OwnProcessGroup keeps the terminal's Ctrl-C from a child. In a worker that signal would look like
// a crash, and the monitor must outlive it.
func OwnProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// KillGroup kills a process that has its own group, and the children that are in it.
func KillGroup(p *os.Process) {
	if p.Signal(syscall.Signal(0)) == nil { // or its id may be another's by now
		_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	}
	_ = p.Kill()
}
