package linux

import (
	"fmt"
	"math/bits"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/ptrace"
	"github.com/dst/dst/internal/sim/world"
)

// This file delivers signals to an executable. The simulator keeps the actions and the pending
// signals, but only the real kernel knows each thread's mask. So the simulator sends each
// pending signal for real, which package ptrace calls ringing. The thread stops once its mask
// lets that signal in, and takeSignal then decides what happens.

// signalState is what all the threads of a process share about signals.
type signalState struct {
	actions [lastSignal + 1]ptrace.Action
	pending signalQueue
	// arrived is woken when a signal comes, for those that read signals or wait for them.
	arrived kernel.WaitList
	alarm   *intervalTimer
}

// signalQueue holds at most one of each signal.
type signalQueue struct {
	set   uint64
	infos [lastSignal + 1]signalInfo // by signal, for those in set
}

func (q *signalQueue) add(info signalInfo) {
	if q.set&setOf(info.signal) == 0 {
		q.set |= setOf(info.signal)
		q.infos[info.signal] = info
	}
}

// take removes the lowest signal of a set.
func (q *signalQueue) take(set uint64) (info signalInfo, found bool) {
	if q.set&set == 0 {
		return info, false
	}
	signal := lowest(q.set & set)
	q.set &^= setOf(signal)
	return q.infos[signal], true
}

func lowest(set uint64) syscall.Signal { return syscall.Signal(bits.TrailingZeros64(set) + 1) }

// The flags of an action.
const noChildStops, noChildWait, restartCalls, resetHandler = 1, 2, 0x1000_0000, 0x8000_0000

func (s *signalState) ignores(signal syscall.Signal) bool {
	handler := s.actions[signal].Handler
	return handler == ptrace.IgnoreHandler || handler == ptrace.DefaultHandler && harmlessSignals&setOf(signal) != 0
}

// acrossExec returns the state that a new program inherits, and the set of signals that it
// is to ignore. The handlers are forgotten, since they were the old program's code.
func (s *signalState) acrossExec() (next signalState, ignored uint64) {
	for signal, action := range s.actions {
		if action.Handler == ptrace.IgnoreHandler {
			next.actions[signal].Handler = ptrace.IgnoreHandler
			ignored |= setOf(syscall.Signal(signal))
		}
	}
	next.pending = s.pending
	return next, ignored
}

func (m *image) reapsChildren() bool {
	action := m.actions[syscall.SIGCHLD]
	return action.Handler == ptrace.IgnoreHandler || action.Flags&noChildWait != 0
}

func (m *image) send(info signalInfo) {
	const lastEndCode = 3
	target, queue := m.threads[0], &m.pending
	if i := slices.IndexFunc(m.threads, func(t *thread) bool { return t.id == info.thread }); i >= 0 {
		target, queue = m.threads[i], &m.threads[i].pending
	}
	switch {
	case info.signal == syscall.SIGCHLD && info.code > lastEndCode && m.actions[info.signal].Flags&noChildStops != 0:
		return
	case m.ignores(info.signal) && target.mask()&setOf(info.signal) == 0:
		return // If it were blocked it would be kept, since the program might yet read or handle it.
	}
	queue.add(info)
	m.arrived.WakeAll()
	for _, t := range m.threads {
		if t == target || queue == &m.pending {
			t.wake.WakeAll()
		}
	}
}

func (t *thread) mask() (mask uint64) {
	t.really(func() { mask = t.real.Mask() })
	return mask
}

func (t *thread) allPending() uint64 { return t.pending.set | t.image.pending.set }

// ring sends the pending signals for real. It is called before each run of the real thread.
func (t *thread) ring() {
	for set := t.allPending(); set != 0; set &= set - 1 {
		t.real.Ring(lowest(set))
	}
}

// interruption is the signal that must end the present call's wait, or zero.
func (t *thread) interruption() syscall.Signal {
	set := t.allPending()
	if t.hasWaitMask {
		set &^= t.waitMask
	} else if set != 0 {
		set &^= t.mask()
	}
	for ; set != 0; set &= set - 1 {
		if !t.image.ignores(lowest(set)) {
			return lowest(set)
		}
	}
	return 0
}

func (t *thread) interrupted() bool { return t.interruption() != 0 }

func (t *thread) signalled() *kernel.WaitList { return &t.wake }

func (t *thread) restarts() bool { return t.image.actions[t.interruption()].Flags&restartCalls != 0 }

func (t *thread) maskAt(c *call, address uintptr) {
	if mask := (*uint64)(c.borrow(address, 8)); mask != nil {
		t.waitMask, t.hasWaitMask = *mask, true
	}
}

// dequeue takes the lowest pending signal of a set, the thread's own first.
func (t *thread) dequeue(set uint64) (signalInfo, bool) {
	if info, found := t.pending.take(set); found {
		return info, true
	}
	return t.image.pending.take(set)
}

// takeSignal acts on a signal that the thread's mask lets in, unless another has taken it.
func (t *thread) takeSignal(signal syscall.Signal) {
	info, found := t.dequeue(setOf(signal))
	switch c := &t.call; {
	case !found || t.image.ignores(signal):
	case t.image.actions[signal].Handler != ptrace.DefaultHandler:
		t.handle(signal, new(info.encode()))
	case signal == syscall.SIGABRT && info.sender == c.pid:
		t.crash(signal)
	default:
		c.die(signal)
	}
}

// takeFault acts on a signal that the thread's own instruction has raised.
func (t *thread) takeFault(signal syscall.Signal) {
	if t.image.actions[signal].Handler > ptrace.IgnoreHandler {
		t.handle(signal, nil)
	} else {
		t.crash(signal)
	}
}

func (t *thread) handle(signal syscall.Signal, info *siginfo) {
	t.really(func() { t.real.Deliver(signal, info) })
	if action := &t.image.actions[signal]; action.Flags&resetHandler != 0 {
		*action = ptrace.Action{}
	}
}

// crash ends a process that has raised a fatal signal itself, as by a bad pointer or abort. In a
// boot's first process that counts as a panic. A child just dies, and its parent decides what
// follows.
func (t *thread) crash(signal syscall.Signal) {
	c := &t.call
	if !c.IsFirst() {
		c.die(signal)
		return
	}
	var place string
	t.really(func() { place = t.real.Place() })
	what := fmt.Sprintf("%s died of %s at %s", c.executable, unix.SignalName(signal), place)
	if !c.boot.Proc.OnPanic(what) {
		c.kernel.FailAt(kernel.PropertyPanic, what+world.LastOutput(c.boot.Host.Output.Lines()), place)
	}
}
