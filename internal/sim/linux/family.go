//go:build linux && (amd64 || arm64)

package linux

import (
	"fmt"
	"maps"
	"slices"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
)

// family is a process's place among the others of its boot.
type family struct {
	// parent is nil for the boot's first process, and for an orphan.
	parent            *Process
	group, session    int
	parentDeathSignal syscall.Signal

	ended, stopped bool
	// If hasNews is set, news is the status that the parent's next wait4 will report.
	news    syscall.WaitStatus
	hasNews bool
	// childChanged is woken when a child has news, or has ended its vfork.
	childChanged kernel.WaitList
}

// The first process has a supervisor as its parent, which runs as the same user and ignores
// signals. It is not init, since a program whose parent is init takes itself for an orphan.
const initPID, parentPID = 1, 500

// maxProcesses is how many a boot may have at once. Beyond it, fork fails with EAGAIN.
const maxProcesses = 1024

// IsFirst reports whether the boot ends with p.
func (p *Process) IsFirst() bool { return p == p.processes[0] }

func (s *system) find(pid int) *Process {
	if i := slices.IndexFunc(s.processes, func(p *Process) bool { return p.pid == pid }); i >= 0 {
		return s.processes[i]
	}
	return nil
}

// newChild returns a process that has no descriptors and no threads yet.
func (p *Process) newChild() (*Process, error) {
	if len(p.processes) >= maxProcesses {
		return nil, syscall.EAGAIN
	}
	child := &Process{
		system: p.system, pid: p.newID(), config: p.config, executable: p.executable, attributes: p.attributes,
		family: family{parent: p, group: p.group, session: p.session}, diskUser: p.files().Fork(), addressSpace: newAddressSpace(),
	}
	child.attributes.started, child.attributes.random, child.attributes.limits = p.clock.Monotonic(), nil, maps.Clone(p.attributes.limits)
	p.processes = append(p.processes, child)
	return child, nil
}

// Exit ends the process with a status. If the caller is one of its tasks, that must end next.
func (p *Process) Exit(status int) {
	if p.IsFirst() {
		p.boot.Exit(status)
	} else {
		p.end(syscall.WaitStatus(status & 0xff << 8))
	}
}

// die is Exit by a signal that the process does not handle.
func (p *Process) die(signal syscall.Signal) {
	if p.IsFirst() {
		p.boot.Die(signal)
	} else {
		p.end(syscall.WaitStatus(signal))
	}
}

// end ends any process but the first.
func (p *Process) end(status syscall.WaitStatus) {
	if p.ended {
		return
	}
	p.release()
	if p.kernel.Recording() && status != 0 {
		p.kernel.Note(kernel.Event{Kind: kernel.KindLog, Host: p.boot.Host.ID, Peer: kernel.NoHost},
			fmt.Sprintf("process %d (%s) %s", p.pid, p.commandName(), describeEnd(status)))
	}
	for _, child := range slices.Clone(p.processes) {
		if child.parent == p {
			child.orphan()
		}
	}
	if p.parent == nil || p.parent.traced != nil && p.parent.traced.reapsChildren() {
		p.reap()
	}
	p.tellParent(status)
	p.proc.Kill() // This comes last, since the disk would not let a dead task close its files.
}

func describeEnd(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "died of the signal " + status.Signal().String()
	}
	return fmt.Sprint("exited with status ", status.ExitStatus())
}

func (p *Process) release() {
	p.ended = true
	c := &call{Process: p}
	c.closeDescriptors(func(int, *descriptor) bool { return true })
	c.leaveProgram()
	p.diskUser.Leave()
}

// leaveProgram releases what the process holds for the sake of its present program.
func (c *call) leaveProgram() {
	for len(c.inUse) > 0 {
		c.doneWith(c.inUse[len(c.inUse)-1])
	}
	c.addressSpace.leave()
	c.addressSpace = newAddressSpace()
	if c.parent != nil {
		c.parent.childChanged.WakeAll() // It may be waiting in vfork.
	}
}

func (p *Process) orphan() {
	p.parent = nil
	switch {
	case p.ended:
		p.reap()
	case p.parentDeathSignal != 0:
		p.Signal(p.parentDeathSignal)
	}
}

func (p *Process) reap() {
	p.processes = slices.DeleteFunc(p.processes, func(other *Process) bool { return other == p })
}

func (p *Process) tellParent(status syscall.WaitStatus) {
	p.news, p.hasNews = status, true
	if p.parent != nil {
		p.parent.childChanged.WakeAll()
		p.parent.post(p.childInfo())
	}
}

// wait4 reports these for a child that has stopped or continued.
const stoppedStatus, continuedStatus = 0x7f, 0xffff

// stop freezes the process until SIGCONT.
func (p *Process) stop(signal syscall.Signal) {
	if !p.stopped {
		p.stopped = true
		p.proc.Freeze(true)
		p.tellParent(syscall.WaitStatus(signal)<<8 | stoppedStatus)
	}
}

func (p *Process) resume() {
	if p.stopped {
		p.stopped = false
		p.proc.Freeze(false)
		p.tellParent(continuedStatus)
	}
}

// childInfo is the SIGCHLD that tells p's parent of its news.
func (p *Process) childInfo() signalInfo {
	const exited, killed, stopped, continued = 1, 2, 5, 6
	info := signalInfo{signal: syscall.SIGCHLD, sender: p.pid, uid: p.config.User.UID}
	switch news := p.news; {
	case news.Exited():
		info.code, info.status = exited, news.ExitStatus()
	case news.Continued():
		info.code, info.status = continued, int(syscall.SIGCONT)
	case news.Stopped():
		info.code, info.status = stopped, int(news.StopSignal())
	default:
		info.code, info.status = killed, int(news.Signal())
	}
	return info
}
