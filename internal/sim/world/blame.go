package world

import (
	"fmt"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// This file fails a run in which a host died although no fault explains it. A test that
// calls Wait judges that host's exits itself. It may do so at any time, so the verdict is
// given only when the test ends.

const (
	// longestStart is how long a host may take to start. An error that its function
	// returns later is no failure to start, but a request to be restarted.
	longestStart = time.Second
	// enoughFalseStarts is how many failures to start, in a row, show that a host is not
	// just waiting for a peer.
	enoughFalseStarts = 3
)

// death is an exit for which nothing but the program is to blame.
type death struct {
	message string
	stack   kernel.Stack
}

// circumstances is a snapshot of the counts of faults and failures. Comparing the one from
// the start of a boot with the present shows whether that boot has met a fault.
type circumstances struct {
	time                             time.Duration
	faultsBegun, active, failedBoots int
	diskErrors                       int64
}

func (h *Host) circumstances() circumstances {
	w := h.world
	return circumstances{w.Kernel.Now(), w.faultsBegun, len(w.active), w.failedBoots, h.disk.InjectedErrors()}
}

func (b *Boot) metFault() bool {
	return b.began.active > 0 || b.began.faultsBegun != b.Host.world.faultsBegun || b.metDiskError() || b.Proc.SiteFired
}

func (b *Boot) metDiskError() bool { return b.Host.disk.InjectedErrors() != b.began.diskErrors }

func (x *exits) record(b *Boot, e Exit) {
	x.last, x.longestLife = e, max(x.longestLife, b.Age())
	failed := e.Status != 0 && e.Status != signalled
	failedToStart := failed && (e.Err == nil || b.Age() < longestStart)
	x.refusals++
	if !failedToStart || len(b.Host.Damage) == 0 && (!b.Foreign || b.Age() >= longestStart) {
		x.refusals = 0
	}
	switch {
	case b.metFault() || b.stopping:
		x.falseStarts = 0
		x.ran = x.ran || !failedToStart && b.Age() > 0
	case failedToStart:
		x.falseStarts++
	default:
		x.ran = true
	}
	if !failed {
		return
	}
	if h := b.Host; e.Err == nil && x.death == nil && !x.watched && !h.world.disturbed() && !b.waitsForPeer() {
		x.death = &death{
			fmt.Sprintf("%s ended at %v with no fault to blame: %v%s", h.Name, kernel.RoundDown(h.world.Kernel.Now()), e, LastOutput(h.Output.Lines())),
			kernel.Stack{Host: h.Name, State: "exited", Frames: kernel.Callers()},
		}
	}
	b.Host.world.failedBoots++
}

// disturbed reports whether any host has had a fault or a signal so far. Even a fault that is
// over, or that struck another host, can explain an exit: it may have left a dead connection, a
// torn file or a peer that has forgotten something.
func (w *World) disturbed() bool { return w.Kernel.Faulted() || w.signalled }

// waitsForPeer reports whether a missing peer may explain why the boot gave up as it
// started: either a peer was not listening, or another boot has just failed.
func (b *Boot) waitsForPeer() bool {
	contacts := &b.Host.nic.Contacts
	if b.Age() < longestStart {
		return contacts.MissesPeer() || b.began.failedBoots != b.Host.world.failedBoots
	}
	return contacts.MissesPeer() && !contacts.Served
}

// neverRan reports whether h has died at every boot, and is likely to keep dying.
func (h *Host) neverRan() bool {
	x := &h.exits
	outlivedTheOthers := h.Boot != nil && h.Boot.Age() > x.longestLife
	return !x.ran && len(h.Damage) == 0 && x.falseStarts >= enoughFalseStarts && !outlivedTheOthers
}

// CheckExits is called as the test's function returns. It fails a run that would pass
// although a host died at every boot, or once with no fault to blame.
func (w *World) CheckExits() {
	// The test may have brought a host down in its last step.
	for w.untold > 0 && !w.Kernel.Stopped() {
		w.Kernel.Yield()
	}
	const advice = "\nIf that is intended, watch its exits with Host.OnExit."
	for _, h := range w.hosts {
		switch x := &h.exits; {
		case x.watched || w.Kernel.Stopped():
		case h.neverRan():
			w.Kernel.Fail(kernel.PropertyNeverRan, fmt.Sprintf("%s died at every boot, with no fault to blame: %v%s", h.Name, x.last, LastOutput(h.Output.Lines()))+advice)
		case x.death != nil:
			w.Kernel.FailAt(kernel.PropertyExit, x.death.message+advice, "", x.death.stack)
		}
	}
}

// HadItsTurn reports whether the host has taken a step. It also holds once time has
// passed without one, since only the test's own faults can then have kept it from running.
func (h *Host) HadItsTurn() bool { return h.stepped || h.world.Kernel.Now() > h.added }
