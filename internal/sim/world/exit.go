package world

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

// A supervisor takes this long to restart a process that has failed.
const minRestartDelay, maxRestartDelay = time.Millisecond, 500 * time.Millisecond

// signalled is the status of a boot that was ended by a signal or a power loss.
const signalled = -1

// Exit is how a boot ended. simtest.Exit has the same fields, and explains them.
type Exit struct {
	Status    int
	Err       error
	Panic     any
	Signal    syscall.Signal
	PowerLoss bool
}

func (e Exit) String() string {
	switch {
	case e.PowerLoss:
		return "power loss"
	case e.Signal != 0:
		return "signal: " + e.Signal.String()
	case e.Panic != nil:
		return kernel.RedactError(fmt.Sprint("panic: ", e.Panic))
	case e.Err != nil:
		return kernel.RedactError(e.Err.Error())
	}
	return fmt.Sprint("exit status ", e.Status)
}

// exits is what a host keeps about the ends of its boots.
type exits struct {
	last     Exit
	watchers []func(Exit)
	telling  []*kernel.Task // those that call the watchers
	// watched says that the test looks at the exits, and so judges them itself.
	watched bool

	// ran is set by a boot that ends in any way but a failure to start.
	ran bool
	// falseStarts counts the latest boots that failed to start although they met no fault.
	falseStarts int
	longestLife time.Duration
	// refusals counts the latest boots that failed to start, on a damaged disk or as an executable.
	refusals int
	// death is the first exit with no fault to blame, if any.
	death *death
}

// Age is how long ago the boot began.
func (b *Boot) Age() time.Duration { return b.Proc.Kernel.Now() - b.began.time }

// Return ends the boot as its function returns. As after Exit and Die, a task of
// the boot must then end without doing anything else.
func (b *Boot) Return(err error) {
	if err == nil {
		b.finish(Exit{})
	} else {
		b.finish(Exit{Status: 1, Err: err})
	}
}

// Exit ends the boot with a status. A Linux process keeps only the low byte of it.
func (b *Boot) Exit(status int) {
	if b.Signal != nil {
		status &= 0xff
	}
	b.finish(Exit{Status: status})
}

// Die ends the boot by a signal that it does not handle.
func (b *Boot) Die(signal syscall.Signal) { b.finish(Exit{Status: signalled, Signal: signal}) }

// panicked reports whether the panic is a crash that the test expects.
func (b *Boot) panicked(value any) bool {
	_, accidental := value.(runtime.Error)
	if (accidental || !b.crashesOnPurpose()) && len(b.Host.Damage) == 0 {
		return false
	}
	e := Exit{Status: 2, Panic: value}
	fmt.Fprintln(&b.Stderr, e)
	b.finish(e)
	return true
}

func (b *Boot) crashesOnPurpose() bool { return b.Host.RestartAfterIOErrors && b.metDiskError() }

// finish ends the boot, and decides what a supervisor would do about it.
func (b *Boot) finish(e Exit) {
	if b.Proc.Dead() {
		return
	}
	h, k := b.Host, b.Proc.Kernel
	why := "exit"
	switch {
	case b.stopping:
		why = "stopped"
		k.Arm(&h.restart, k.Now())
	case e.Status != 0 || b.crashesOnPurpose():
		k.Arm(&h.restart, k.After(h.restartDelay()))
	default:
		h.wanted = false
	}
	if e.Status != 0 {
		why += ": " + e.String()
	}
	h.end(e, why)
}

func (h *Host) kill(why string) { h.end(Exit{Status: signalled, Signal: syscall.SIGKILL}, why) }

func (h *Host) end(e Exit, why string) {
	b := h.Boot
	if b == nil {
		return
	}
	b.Stdout.flush()
	b.Stderr.flush()
	h.Boot = nil
	h.emit(kernel.KindDown, 0, why)
	h.exits.record(b, e)
	h.ended = append(h.ended, endedBoot{b.began.time, h.world.Kernel.Now(), e, h.Output.written})
	h.tellWatchers(e) // This comes first, since the caller may be in b, and a dead task can start no other.
	b.Proc.Kill()
	h.Down.WakeAll()
}

// OnExit has f called, in a task of the test's own host, each time a boot ends.
func (h *Host) OnExit(f func(Exit)) {
	race.Release(h) // The goroutines that f starts may use what the caller has set up.
	h.exits.watchers, h.exits.watched = append(h.exits.watchers, f), true
}

func (h *Host) tellWatchers(e Exit) {
	x := &h.exits
	x.telling = slices.DeleteFunc(x.telling, (*kernel.Task).Done)
	for _, f := range x.watchers {
		task := h.world.test.Proc.Go("OnExit", func() {
			h.world.untold--
			race.Acquire(h)
			f(e)
		})
		if !task.Done() {
			h.world.untold++
			x.telling = append(x.telling, task)
		}
	}
}

// AwaitEnd waits for the end of b, which may be nil, and for OnExit's functions.
func (h *Host) AwaitEnd(b *Boot, reason string) {
	k := h.world.Kernel
	for b != nil && h.Boot == b {
		k.Wait(&h.Down, reason)
	}
	// The caller may itself be one of OnExit's functions. It must not then wait for the
	// others, which may be waiting for it.
	if telling := slices.Clone(h.exits.telling); !slices.Contains(telling, k.Current()) {
		for _, t := range telling {
			for !t.Done() {
				k.Wait(t.Joiners(), "a function that was given to OnExit")
			}
		}
	}
}

// Wait waits for the end of the present boot, if any, and returns the last exit.
func (h *Host) Wait() Exit {
	h.exits.watched = true
	h.AwaitEnd(h.Boot, "a host to exit")
	return h.exits.last
}
