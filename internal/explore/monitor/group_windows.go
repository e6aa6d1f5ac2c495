package monitor

import (
	"os"
	"syscall"
)

// OwnProcessGroup keeps the terminal's Ctrl-C from a child. In a worker that signal would look like
// a crash, and the monitor must outlive it.
func OwnProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// KillGroup kills a process. Windows has no way to kill its group.
func KillGroup(p *os.Process) { _ = p.Kill() }
