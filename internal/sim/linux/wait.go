//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// A signal interrupts an executable's call that is waiting. A Go program's calls just go on
// waiting, since Go would make them again anyway.

// errRestart is EINTR for a call that starts again if the handler has SA_RESTART.
const errRestart = syscall.Errno(512)

func (c *call) interrupted() bool { return c.thread != nil && c.thread.interrupted() }

func (c *call) maskAt(address uintptr) {
	if c.thread != nil {
		c.thread.maskAt(c, address)
	}
}

// park waits for the lists that the call has joined, for a signal, or until the deadline.
func (c *call) park(reason string, deadline time.Duration) {
	if c.thread != nil {
		c.kernel.Join(c.thread.signalled())
	}
	c.kernel.ParkUntil(reason, deadline)
}

// await waits until done says so, or for timeout on the host's clock, and reports which it
// was. Before each wait, join puts the call on the lists that may make it done.
func (c *call) await(timeout time.Duration, done func() bool, join func()) (bool, error) {
	if done() {
		return true, nil
	}
	timeout = min(timeout, kernel.Never/2)
	until := c.clock.Monotonic() + timeout
	for due, early := c.clock.Due(timeout), true; early; {
		if c.interrupted() {
			return false, syscall.EINTR
		}
		join()
		c.park(c.name(), due)
		if done() {
			return true, nil
		}
		if c.kernel.Now() >= due {
			due, early = c.clock.Rest(until)
		}
	}
	return false, nil
}
