package simnet

import (
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// Errors as package net wraps them in an OpError.
var (
	errInUse          = os.NewSyscallError("bind", syscall.EADDRINUSE)
	errNotOurs        = os.NewSyscallError("bind", syscall.EADDRNOTAVAIL)
	errNoPort         = os.NewSyscallError("connect", syscall.EADDRNOTAVAIL)
	errUnreachable    = os.NewSyscallError("connect", syscall.EHOSTUNREACH)
	errNoDestination  = os.NewSyscallError("write", syscall.EDESTADDRREQ)
	errTooLong        = os.NewSyscallError("sendto", syscall.EMSGSIZE)
	errBadDestination = os.NewSyscallError("sendto", syscall.EINVAL)
	errNotConnected   = os.NewSyscallError("shutdown", syscall.ENOTCONN)
)

// handle is what streams, listeners and sockets have in common, as a file
// descriptor is: an owner, addresses, deadlines and the tasks blocked on it.
type handle struct {
	kernel           *kernel.Kernel
	process          *process
	closed           bool
	readers, writers waiters

	proto         protocol
	network       string // as the caller spelled it
	local, remote netip.AddrPort
}

// waiters are the tasks blocked in one direction, and their deadline in true time.
type waiters struct {
	kernel.WaitList
	deadline time.Duration
	until    time.Duration // the same, on the host's monotonic clock
}

func (p *process) newHandle(network string) handle {
	return handle{
		kernel: p.proc.Kernel, process: p, network: network,
		readers: waiters{deadline: kernel.Never}, writers: waiters{deadline: kernel.Never},
	}
}

func (h *handle) unusable() bool { return h.closed || h.process.dead() }

// check returns why a call may not go on. As in package net, a deadline that
// has passed fails even a call that would not have to wait.
func (h *handle) check(w *waiters) error {
	if h.unusable() {
		return net.ErrClosed
	}
	if h.kernel.Now() >= w.deadline {
		due, early := h.process.clock.Rest(w.until)
		if !early {
			return os.ErrDeadlineExceeded
		}
		w.deadline = due
	}
	return nil
}

func (h *handle) wait(w *waiters, reason string) {
	h.kernel.Join(&w.WaitList)
	h.kernel.ParkUntil(reason, w.deadline)
}

func (h *handle) wakeAll() {
	h.readers.WakeAll()
	h.writers.WakeAll()
}

func (h *handle) opError(op string, err error) error {
	return h.opErrorAt(op, h.proto.addr(h.remote), err)
}

func (h *handle) opErrorAt(op string, remote net.Addr, err error) error {
	return &net.OpError{Op: op, Net: h.network, Source: h.LocalAddr(), Addr: remote, Err: err}
}

// closeWith is Close for a handle that release closes.
func (h *handle) closeWith(release func()) error {
	if h.unusable() {
		return h.opError("close", net.ErrClosed)
	}
	release()
	return nil
}

func (h *handle) LocalAddr() net.Addr { return h.proto.addr(h.local) }

func (h *handle) RemoteAddr() net.Addr { return h.proto.addr(h.remote) }

func (h *handle) SetDeadline(t time.Time) error { return h.setDeadline(t, &h.readers, &h.writers) }

func (h *handle) SetReadDeadline(t time.Time) error { return h.setDeadline(t, &h.readers) }

func (h *handle) SetWriteDeadline(t time.Time) error { return h.setDeadline(t, &h.writers) }

func (h *handle) setDeadline(t time.Time, directions ...*waiters) error {
	if h.unusable() {
		return &net.OpError{Op: "set", Net: h.network, Addr: h.LocalAddr(), Err: net.ErrClosed}
	}
	clock, due, until := h.process.clock, kernel.Never, kernel.Never
	if !t.IsZero() {
		wait := max(t.Sub(clock.Now()), 0)
		due, until = clock.Due(wait), clock.Monotonic()+wait
	}
	for _, w := range directions {
		// A blocked call finds a later deadline when it wakes for the old one.
		if due < w.deadline {
			w.WakeAll()
		}
		w.deadline, w.until = due, until
	}
	return nil
}
