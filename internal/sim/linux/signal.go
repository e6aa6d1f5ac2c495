//go:build linux && (amd64 || arm64)

package linux

import (
	"slices"
	"syscall"

	"github.com/dst/dst/internal/sim/ptrace"
)

// This file sends signals. What a process does with one depends on its kind of program.

const lastSignal = 64

// signalInfo is a signal, with what its handler can learn of it.
type signalInfo struct {
	signal               syscall.Signal
	code, sender, status int
	uid                  uint32
	// thread is the ID of the thread that must take the signal, or zero if any may.
	thread int
}

// These values of si_code say where a signal came from.
const fromKill, fromTgkill, fromKernel = 0, -6, 0x80

type siginfo = ptrace.SignalInfo

func (i signalInfo) encode() siginfo {
	return siginfo{Signal: int32(i.signal), Code: int32(i.code), Sender: int32(i.sender), UID: i.uid, Status: int32(i.status)}
}

// Signal sends the process a signal from its supervisor.
func (p *Process) Signal(signal syscall.Signal) {
	p.post(signalInfo{signal: signal, sender: parentPID})
}

func (p *Process) post(info signalInfo) {
	if info.signal == syscall.SIGCONT {
		p.resume()
	}
	switch {
	case p.ended || info.signal == 0:
	case info.signal == syscall.SIGKILL:
		p.die(info.signal)
	case info.signal == syscall.SIGSTOP:
		p.stop(info.signal)
	case p.traced != nil:
		p.traced.send(info)
	default:
		p.sendToGo(info.signal)
	}
}

func sysKill(c *call) (int, error) {
	which, signal := c.int(0), syscall.Signal(c.int(1))
	switch {
	case signal < 0 || signal > lastSignal:
		return 0, syscall.EINVAL
	case which == initPID && c.config.User.UID != 0:
		return 0, syscall.EPERM
	case which == initPID || which == parentPID:
		return 0, nil
	}
	targets := slices.DeleteFunc(slices.Clone(c.processes), func(p *Process) bool {
		return !c.names(which, p) && (which != -1 || p == c.Process)
	})
	return 0, c.signalAll(targets, signalInfo{signal: signal, code: fromKill})
}

func sysTgkill(c *call) (int, error) {
	p, thread := c.find(c.int(0)), c.int(1)
	if p == nil || thread != p.pid && (p.traced == nil || !p.traced.hasThread(thread)) {
		return 0, syscall.ESRCH
	}
	return 0, c.signalAll([]*Process{p}, signalInfo{signal: syscall.Signal(c.int(2)), code: fromTgkill, thread: thread})
}

func sysTkill(c *call) (int, error) { return c.as(sysTgkill, uintptr(c.pid), c.args[0], c.args[1]) }

// signalAll signals the calling process last, since the signal may kill it.
func (c *call) signalAll(targets []*Process, info signalInfo) error {
	info.sender, info.uid = c.pid, c.config.User.UID
	if len(targets) == 0 {
		return syscall.ESRCH
	}
	targets = slices.DeleteFunc(targets, func(p *Process) bool { return info.uid != 0 && info.uid != p.config.User.UID })
	switch {
	case info.signal < 0 || info.signal > lastSignal:
		return syscall.EINVAL
	case len(targets) == 0:
		return syscall.EPERM
	case info.signal == syscall.SIGSTOP && len(c.processes) == 1:
		return c.unserved("to stop itself")
	}
	for _, p := range targets {
		if p != c.Process {
			p.post(info)
		}
	}
	if slices.Contains(targets, c.Process) {
		c.post(info)
	}
	if c.stopped || c.proc.Dead() {
		c.kernel.Yield()
	}
	return nil
}
