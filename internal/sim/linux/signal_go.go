//go:build linux && (amd64 || arm64)

package linux

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/race"
)

// This file has the signals of a Go program in the test binary.

// signalTable is what a process has asked of package os/signal. It implements
// abi.Signals.
type signalTable struct {
	handlers []signalHandler
	ignored  uint64
	// These signals no longer reach the Go runtime, after a raw rt_sigaction.
	kernelDefault, kernelIgnored uint64
}

type signalHandler struct {
	channel any
	set     uint64
	send    func(signal int)
}

func setOf(signals ...syscall.Signal) (set uint64) {
	for _, s := range signals {
		set |= 1 << (s - 1)
	}
	return set
}

// What the Go runtime does with a signal that the program has not asked for. It
// ignores all others.
var (
	killingSignals  = setOf(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	crashingSignals = setOf(syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS,
		syscall.SIGFPE, syscall.SIGSEGV, syscall.SIGSTKFLT, syscall.SIGSYS)
)

// harmlessSignals do nothing to a process by default. That includes the signals of job control,
// since no process here has a terminal.
var harmlessSignals = setOf(syscall.SIGCHLD, syscall.SIGCONT, syscall.SIGURG, syscall.SIGWINCH,
	syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

// Signals returns the process's handlers.
func (p *Process) Signals() abi.Signals { return &p.signals }

func (t *signalTable) Notify(channel any, set uint64, send func(signal int)) {
	race.Synchronize(t)
	t.ignored &^= set
	for i := range t.handlers {
		if h := &t.handlers[i]; h.channel == channel {
			h.set |= set
			return
		}
	}
	t.handlers = append(t.handlers, signalHandler{channel, set, send})
}

func (t *signalTable) Stop(channel any) {
	race.Synchronize(t)
	t.handlers = slices.DeleteFunc(t.handlers, func(h signalHandler) bool { return h.channel == channel })
}

// Reset leaves a signal ignored if it was, as Go's does.
func (t *signalTable) Reset(set uint64, ignore bool) {
	for i := range t.handlers {
		t.handlers[i].set &^= set
	}
	if ignore {
		t.ignored |= set
	}
}

func (t *signalTable) Ignored(set uint64) bool { return t.ignored&set != 0 }

// sendToGo has a signal arrive in a task of its own, so that a paused process gets it when
// it is resumed.
func (p *Process) sendToGo(signal syscall.Signal) {
	wanted := slices.ContainsFunc(p.signals.handlers, func(h signalHandler) bool { return h.set&setOf(signal) != 0 })
	if wanted || signal != syscall.SIGCHLD {
		p.proc.Go("signal", func() { p.deliver(signal) })
	}
}

func (p *Process) deliver(signal syscall.Signal) {
	// Package os/signal delivers under the lock that Notify and Stop take.
	race.Acquire(&p.signals)
	defer race.Release(&p.signals)
	set := setOf(signal)
	if t := &p.signals; (t.kernelDefault|t.kernelIgnored)&set != 0 {
		if t.kernelDefault&set&^harmlessSignals != 0 {
			p.die(signal)
		}
		return
	}
	handled := p.signals.Ignored(set)
	for _, h := range slices.Clone(p.signals.handlers) { // Sending may let another task change them.
		if h.set&set != 0 {
			handled = true
			h.send(int(signal))
		}
	}
	switch {
	case handled:
	case set&killingSignals != 0:
		p.die(signal)
	case set&crashingSignals != 0:
		p.crashGo(signal)
	}
}

// crashGo prints the goroutines' stacks and exits, as Go's runtime does.
func (p *Process) crashGo(signal syscall.Signal) {
	text := fmt.Appendf(nil, "%s: %v\n\n", unix.SignalName(signal), signal)
	if p.kernel.Native() {
		stacks := make([]byte, maxScratch)
		// The first goroutine is the one that delivers the signal.
		_, others, _ := bytes.Cut(stacks[:runtime.Stack(stacks, true)], []byte("\n\n"))
		text = append(text, others...)
	}
	p.Print(text)
	p.Exit(2)
}

// Print writes to the process's standard error.
func (p *Process) Print(text []byte) {
	c := &call{Process: p, number: syscall.SYS_WRITE}
	if f, err := c.lookUp(syscall.Stderr); err == nil {
		_, _ = c.writeTo(f, text) // There is nowhere to report a failure.
	}
}

// sysSigaction serves a Go program that removes the runtime's handler for a signal. Programs do
// that after shutting down, in order to die of the signal that they caught.
func sysSigaction(c *call) (int, error) {
	const sigDefault, sigIgnore, setSize = 0, 1, 8
	signal := syscall.Signal(c.int(0))
	switch {
	case signal < 1 || signal > lastSignal || c.args[3] != setSize:
		return 0, syscall.EINVAL
	case c.args[2] != 0:
		return 0, c.unserved("to read a signal's action")
	case c.args[1] == 0:
		return 0, nil
	case signal == syscall.SIGKILL || signal == syscall.SIGSTOP:
		return 0, syscall.EINVAL
	}
	switch t, set := &c.signals, setOf(signal); *required[uintptr](c, 1) {
	case sigDefault:
		t.kernelDefault, t.kernelIgnored = t.kernelDefault|set, t.kernelIgnored&^set
	case sigIgnore:
		t.kernelDefault, t.kernelIgnored = t.kernelDefault&^set, t.kernelIgnored|set
	default:
		return 0, c.unserved("to install a handler")
	}
	return 0, nil
}
