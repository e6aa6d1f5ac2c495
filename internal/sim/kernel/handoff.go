package kernel

import "runtime"

// In plain mode a task that waits takes the scheduler's turn itself, and
// switches straight to the next task. That halves the switches.

// seat is one iter.Pull, used as a place where one goroutine is parked. Calling
// its next or its yield, whichever is due, swaps the caller with that goroutine.
type seat struct {
	next    func() (struct{}, bool)
	yield   func(struct{}) bool
	entered bool // yield is due
	holder  *coroutine
}

// take gives c the seat of to, and returns it for the call that swaps them.
func (c *coroutine) take(to *coroutine) *seat {
	s := to.seat
	c.seat, s.holder, s.entered = s, c, !s.entered
	return s
}

// switchTo parks from, the caller, and returns when it is run again.
func (k *Kernel) switchTo(from, to *coroutine) {
	for ; to != nil; to, k.relay = k.relay, nil {
		if s := from.take(to); s.entered {
			s.next()
		} else {
			s.yield(struct{}{})
		}
	}
}

// successor ends t's step, and returns who runs next, or nil for t itself.
func (k *Kernel) successor(t *Task) *coroutine {
	k.current, k.ended = nil, t
	if !directHandOff {
		return &k.scheduler
	}
	var next *Task
	if len(k.runnable) == 1 && k.priority == nil && k.onlyPickIsDue(t) && k.runnable[0].canGoOn() {
		next, k.runnable, k.ended = k.runnable[0], k.runnable[:0], nil
		k.tick++
		k.emitStep(next)
	} else if next = k.takeTurn(t); next == nil {
		return &k.scheduler
	}
	if k.current, next.state = next, taskRunning; next == t {
		return nil
	}
	if next.co == nil {
		k.attach(next)
	}
	return next.co
}

func (t *Task) canGoOn() bool { return t.co != nil && !t.proc.paused && !t.proc.dead }

// takeTurn runs timers and invariants on t's stack, and keeps what they do from
// reaching t. It returns nil if the scheduler has to go on from there.
func (k *Kernel) takeTurn(t *Task) (next *Task) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if r := recover(); r != nil {
			k.schedulerPanicked(r)
			return
		}
		// A Goexit, as from a failed require. It goes on when t is unwound.
		k.failGoexit()
		k.switchTo(t.co, &k.scheduler)
	}()
	next = k.turn(true)
	returned = true
	// The watchdog knows a run's goroutines by their creator.
	if next != nil && next.co == nil && len(k.idle) == 0 {
		k.chosen, next = next, nil
	}
	return next
}

// die unwinds the task with Goexit, which no recover can stop.
func (t *Task) die() {
	if t.wantStack {
		t.proc.Kernel.addStack(t, "waiting for "+t.reason)
	}
	runtime.Goexit()
}

// release ends coroutines that have no task. One that is in the middle of a
// Goexit passes it on as it ends, so the work is done by a throwaway goroutine.
func (k *Kernel) release(coroutines []*coroutine) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		var self coroutine
		for _, c := range coroutines {
			defer func() {
				// An ending goroutine wakes whoever is in its own seat. Take
				// that seat, and have its holder take c's.
				holder := c.home.holder
				if holder != c {
					k.relay = c
				}
				k.switchTo(&self, holder)
			}()
		}
	}()
	<-done
}
