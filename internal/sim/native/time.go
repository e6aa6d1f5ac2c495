package native

import (
	"time"
	"unsafe"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

func now() (wall, monotonic int64) {
	clock := currentProcess().clock
	return clock.Now().UnixNano(), int64(clock.Monotonic())
}

func sleep(d int64, pc uintptr) {
	if d <= 0 {
		switchPoint(nil, pc)
		return
	}
	mustBeAbleToWait()
	if b := currentBubble(); b != nil {
		b.sleep(time.Duration(d))
		return
	}
	p := currentProcess()
	p.clock.SleepFor("time.Sleep", p.lengthen(time.Duration(d)))
}

// A process was written for a real clock, on which no two readings in a row are equal. It
// may well divide by the time that some work took. So its clock moves on by a nanosecond
// whenever it would give a reading twice. A test that "detsim explore" runs may also check
// that time.Now is after a deadline whose timer has fired, so its clock moves at every
// reading. Other hosts keep the exact clock, which their tests may assert on.

// readClock precedes a reading of the clock that every run of the seed makes.
func (p *process) readClock() {
	if p.scope != abi.ScopeProcess {
		return
	}
	if p.watcher != nil || p.clock.Monotonic() == p.lastReading {
		p.clock.Tick(1)
	}
	p.lastReading = p.clock.Monotonic()
}

// freeBriefWaits is how many brief waits a process may make before they are lengthened.
const freeBriefWaits = 1 << 12

// timerSlack is how late Linux lets a sleeping thread wake, by default.
const timerSlack = 50 * time.Microsecond

// lengthen keeps a loop of brief waits from needing millions of events for each second. A
// process that spins on waits of under a microsecond has them rounded up to that.
//
// An explored test has every wait rounded up to whole microseconds, so that timers that were
// meant for the same instant still meet, despite the readings between them. Once it has
// made many that are shorter than timerSlack, they take that long.
func (p *process) lengthen(wait time.Duration) time.Duration {
	if wait <= 0 || wait >= farFuture || p.watcher == nil && !p.spinsOn(wait) {
		return wait
	}
	if p.watcher != nil && wait < timerSlack {
		p.briefWaits++
		if p.briefWaits > freeBriefWaits {
			return timerSlack
		}
	}
	return (wait + time.Microsecond - 1).Truncate(time.Microsecond)
}

func (p *process) spinsOn(wait time.Duration) bool {
	if wait >= time.Microsecond || p.scope != abi.ScopeProcess {
		return false
	}
	if sim.k.Now()-p.briefWaitAt > 10*time.Microsecond {
		p.briefWaits = 0
	}
	p.briefWaits, p.briefWaitAt = p.briefWaits+1, sim.k.Now()
	return p.briefWaits > freeBriefWaits
}

// timer is a time.Timer or time.Ticker, on the clock of the host that made it or, if it
// has a bubble, on that one's.
type timer struct {
	entry  kernel.Timer
	owner  *process
	bubble *bubble
	f      func(arg any, seq uintptr, delay int64)
	arg    any

	when, period time.Duration // on its clock; see now
	// dormant marks a timer that is pending, but not in the kernel's queue. Either it
	// is too far off ever to fire, or it is a ticker whose last tick is unread. Go
	// would drop that ticker's further ticks, so it is left unarmed until the next
	// receive. It then costs nothing, and does not hide a deadlock.
	dormant bool
}

// live reports whether t belongs to a live process of this run.
func (t *timer) live() bool { return t != nil && !t.owner.proc.Dead() }

func (t *timer) now() time.Duration {
	if t.bubble != nil {
		return t.bubble.now()
	}
	return t.owner.clock.Monotonic()
}

func setTimer(slot *unsafe.Pointer, in unsafe.Pointer, d, period int64, f func(any, uintptr, int64), arg any) bool {
	t := (*timer)(*slot)
	pending := stopTimer(*slot)
	if !t.live() {
		t = &timer{owner: currentProcess(), f: f, arg: arg}
		t.entry.Fire = t.fire
		*slot = unsafe.Pointer(t)
	}
	t.bubble, t.period = (*bubble)(in), time.Duration(period)
	race.Schedule(&t.entry)
	t.arm(time.Duration(d))
	if t.bubble != nil && d <= 0 && !pending { // Go does not wait for the bubble to be idle.
		t.fireEarly()
	}
	return pending
}

// farFuture stands in for durations that mean "never". How far the time package
// clamps those depends on when the real process started.
const farFuture = kernel.Never / 2

func (t *timer) arm(wait time.Duration) {
	if t.bubble != nil {
		t.when, t.dormant = t.bubble.arm(&t.entry, wait), false
		return
	}
	wait = min(wait, farFuture)
	t.when = t.now() + wait
	sim.k.Arm(&t.entry, t.owner.clock.Due(t.owner.lengthen(wait)))
	t.dormant = t.period == 0 && !t.entry.Armed()
}

func (t *timer) disarm() bool {
	if t.bubble != nil {
		return t.bubble.timers.Disarm(&t.entry)
	}
	return sim.k.Disarm(&t.entry)
}

func stopTimer(handle unsafe.Pointer) bool {
	t := (*timer)(handle)
	if !t.live() {
		return false
	}
	pending := t.disarm() || t.dormant
	t.dormant = false
	return pending
}

// pollTimer precedes a receive from a timer's channel. As in Go, a timer that is
// due fires then, however late it would otherwise have been.
func pollTimer(handle unsafe.Pointer) {
	switch t := (*timer)(handle); {
	case !t.live() || sim.k.Describing():
	case t.dormant && t.period > 0:
		t.armNextTick()
	case t.entry.Armed() && t.when <= t.now() && sim.k.Current() != nil:
		t.fireEarly()
	}
}

// fireEarly fires a timer that is due on the running task, ahead of its turn in the queue.
func (t *timer) fireEarly() {
	t.disarm()
	if t.bubble == nil {
		defer rt.UseBubble(rt.UseBubble(nil)) // It must not send the time of the task's bubble.
		race.Callback(&t.entry, t.entry.Fire)
		return
	}
	t.bubble.fire(&t.entry)
	if t.dormant { // The receive is about to take the unread tick.
		t.armNextTick()
	}
}

func (t *timer) delay() time.Duration { return max(0, t.now()-t.when) }

func (t *timer) armNextTick() { t.arm(t.period - t.delay()%t.period) }

func (t *timer) fire() {
	if !t.live() {
		return
	}
	if t.bubble == nil {
		if due, early := t.owner.clock.Rest(t.when); early {
			sim.k.Arm(&t.entry, due)
			return
		}
	}
	if t.period > 0 && t.arg != nil && rt.Unread(t.arg) {
		t.dormant = true
		return
	}
	sim.firing = t.owner
	t.f(t.arg, 0, int64(t.delay()))
	sim.firing = nil
	if t.period > 0 {
		t.armNextTick()
	}
}
