package kernel

import (
	"fmt"
	"time"
)

// As a rule computing takes no simulated time, which moves only when every task
// waits. A loop that polls for a timer would then never end, as it does on a real
// machine. So work beyond a free allowance in one instant is charged for, at about
// the speed of a slow processor.

const (
	// freeTurns is the scheduler's allowance in one instant. Once a run has used
	// it, time moves every busyTurns, until the next time that no task can run.
	freeTurns, busyTurns = 1 << 18, 1 << 12
	// freeIdleTurns takes its place when tasks wait, but only for timers that are
	// due at once. Then no task is overtaken by moving time.
	freeIdleTurns = 1 << 14
	turnCost      = 100 * time.Nanosecond

	// A task pays for chargedOps operations at a time.
	chargedOps = 1 << 10
	opCost     = 50 * time.Nanosecond
	// The cost doubles after each doublingOps in a row, so that spinning for an
	// hour takes seconds, while honest work is charged about what it would take.
	doublingOps = 20_000_000

	// freePolls is a task's allowance in plain mode. It is large because a task
	// may be holding a sync.Mutex, which no other could then take.
	freePolls, freeCostlyPolls = 1 << 20, 1 << 17
)

// passBusyTime charges for the turns of this instant, and fires the timers that
// come due, although tasks are runnable.
func (k *Kernel) passBusyTime() {
	k.now, k.tick, k.busyAt = k.After(time.Duration(k.tick)*turnCost), 0, busyTurns
	k.eventless += busyTurns
	switch limit := k.config.Limits.Events; {
	case k.events != k.busyEvents:
		k.busyEvents, k.eventless = k.events, 0
	case limit != 0 && k.eventless >= limit:
		k.failLivelock() // of timers that set each other, which is no event
	}
	if k.events >= k.nextCount {
		k.countEvents()
	}
	if !k.stopped {
		if len(k.polled) > 0 || k.cancelled.any.Load() {
			k.poll()
		}
		k.fireTimers()
	}
}

func (k *Kernel) failLivelock() {
	k.Fail(PropertyLivelock, fmt.Sprintf("for %d events there was always a task to run, and the test has not returned; "+
		"if that is honest work, use simtest.EventLimit", k.events-k.idleAt))
	k.wantStacks(k.runnable)
	for k.timers.next() <= k.now {
		t := k.timers.first()
		if k.timers.remove(t); t.task != nil {
			t.task.wantStack = true
		}
	}
}

// Poll marks a call that a loop might repeat until something changes, such as a
// look at the clock or at an empty queue.
func (k *Kernel) Poll() { k.Compute(1, freePolls) }

// PollAtCost is Poll for a call that takes as long as ops ordinary ones. It counts
// for little against the allowance, so that a burst of such calls is still free.
func (k *Kernel) PollAtCost(ops int64) {
	if t := k.current; t == nil || t.computedAt != k.now || t.ops < freePolls {
		ops = freePolls / freeCostlyPolls
	}
	k.Compute(ops, freePolls)
}

// Compute counts operations of the running task that do not wait. Past the free
// number in one instant, the task sleeps for the time that they take.
func (k *Kernel) Compute(ops, free int64) {
	t := k.current
	if t == nil || k.describing > 0 {
		return
	}
	if t.computedAt != k.now {
		t.computedAt, t.ops, t.unpaid = k.now, 0, 0
	}
	if t.ops += ops; t.ops > free {
		k.charge(t, ops)
	}
}

func (k *Kernel) charge(t *Task, ops int64) {
	if t.unpaid += ops; t.unpaid < chargedOps || k.announcer == t || k.outside.Load() {
		return
	}
	cost := time.Duration(t.unpaid) * opCost << min(t.ops/doublingOps, 24)
	t.unpaid = 0
	k.Sleep("a processor", cost)
	t.computedAt = k.now
}
