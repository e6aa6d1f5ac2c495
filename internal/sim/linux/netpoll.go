//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"time"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/kernel"
)

// The modes and results of package internal/poll.
const (
	modeRead, modeWrite = 'r', 'w'

	pollReady, pollClosing, pollTimeout = 0, 1, 2
)

// poller takes the place of the Go runtime's network poller for one descriptor,
// so that package os and package net wait without epoll. It implements abi.Poller.
type poller struct {
	process     *Process
	file        file
	closing     bool
	read, write pollWaiter
}

// pollWaiter is one direction of a poller. At most one task waits in it.
type pollWaiter struct {
	task *kernel.Task
	// The deadline, in true time and on the host's monotonic clock.
	deadline, until time.Duration
	// reported says that Wait has returned since the last Reset, and wakes is how often the file
	// had been woken by then. The real poller reports each change only once. So a caller that
	// waits again, as after MSG_PEEK, must wait until the file is woken once more.
	reported bool
	wakes    uint64
}

// Poll registers a descriptor. As with epoll, a file that is always ready is EPERM.
func (p *Process) Poll(fd int) (abi.Poller, syscall.Errno) {
	f, err := p.lookUp(fd)
	if err != nil {
		return nil, syscall.EBADF
	}
	if f.waiters(readable) == nil {
		return nil, syscall.EPERM
	}
	never := pollWaiter{deadline: kernel.Never}
	return &poller{process: p, file: f, read: never, write: never}, 0
}

func (p *poller) direction(mode int) (*pollWaiter, events) {
	if mode == modeRead {
		return &p.read, readable
	}
	return &p.write, writable
}

func (p *poller) check(w *pollWaiter) int {
	if p.closing {
		return pollClosing
	}
	if p.process.kernel.Now() >= w.deadline {
		due, early := p.process.clock.Rest(w.until)
		if !early {
			return pollTimeout
		}
		w.deadline = due
	}
	return pollReady
}

func (p *poller) Reset(mode int) int {
	w, _ := p.direction(mode)
	w.reported = false
	return p.check(w)
}

func (p *poller) Wait(mode int) int {
	k := p.process.kernel
	w, direction := p.direction(mode)
	waiters := p.file.waiters(direction)
	for stale := w.reported && w.wakes == waiters.Wakes(); ; stale = false {
		if result := p.check(w); result != pollReady {
			return result
		}
		if !stale && p.file.ready()&(direction|broken|hungUp) != 0 {
			w.reported, w.wakes = true, waiters.Wakes()
			return pollReady
		}
		if e, ok := p.file.(*epoll); ok {
			e.watchFiles(p.process)
		}
		k.Join(waiters)
		w.task = k.Current()
		k.ParkUntil(waitReason(direction), w.deadline)
		w.task = nil
	}
}

func waitReason(direction events) string {
	if direction == readable {
		return "a socket or pipe to have something to read"
	}
	return "a socket or pipe to take a write"
}

// SetDeadline takes the time that is left: zero for no deadline, and less for one
// that has passed.
func (p *poller) SetDeadline(d int64, mode int) {
	clock, due, until := p.process.clock, kernel.Never, kernel.Never
	if d != 0 {
		wait := min(max(time.Duration(d), 0), kernel.Never/2)
		due, until = clock.Due(wait), clock.Monotonic()+wait
	}
	if mode != modeWrite {
		p.read.setDeadline(due, until)
	}
	if mode != modeRead {
		p.write.setDeadline(due, until)
	}
}

func (w *pollWaiter) setDeadline(due, until time.Duration) {
	// A waiting task finds a later deadline when it wakes for the old one.
	if due < w.deadline {
		w.wake()
	}
	w.deadline, w.until = due, until
}

func (w *pollWaiter) wake() {
	if w.task != nil {
		w.task.Wake()
	}
}

func (p *poller) Unblock() {
	p.closing = true
	p.read.wake()
	p.write.wake()
}
